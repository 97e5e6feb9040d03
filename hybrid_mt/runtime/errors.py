"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class HybridMTError(Exception):
    """A fault in the input, the settings or the machine, told in one sentence."""


def unknown(kind: str, name: str, valid: Iterable[str], near: Iterable[str] = ()) -> HybridMTError:
    """An error that suggests the closest of `valid` and `near`, or else lists `valid`."""
    choices = list(valid)
    nearest = get_close_matches(name, [*choices, *near], n=1, cutoff=0.8)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}."
    return HybridMTError(f"There is no {kind} '{name}'; {hint}")
