"""Reading settings from TOML files and `--set`, with errors of one sentence."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import tomlkit
from pydantic import ValidationError
from tomlkit.exceptions import TOMLKitError

from hybrid_mt.pipeline.settings import Settings
from hybrid_mt.runtime.errors import HybridMTError, unknown
from hybrid_mt.text.reading import read_lines

T = TypeVar("T")
Tree = dict[str, Any]


def read_toml(path: Path) -> Tree:
    try:
        return tomlkit.parse("\n".join(read_lines(path)) + "\n").unwrap()
    except TOMLKitError as error:
        raise HybridMTError(f"{path} is not valid TOML: {error}.") from None


def parse_overrides(assignments: Iterable[str]) -> Tree:
    """`section.key=value`, where the value is TOML or else plain text."""
    tree: Tree = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise HybridMTError(f"--set takes section.key=value, not '{assignment}'.")
        value: Any
        try:
            value = tomlkit.value(text.strip()).unwrap()
        except TOMLKitError:
            value = text.strip()
        for key in reversed(name.strip().split(".")):
            value = {key: value}
        tree = merged(tree, value)
    return tree


def merged(*trees: Mapping[str, Any]) -> Tree:
    """Later trees win, key by key."""
    result: Tree = {}
    for tree in trees:
        for key, value in tree.items():
            both_tables = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both_tables else value
    return result


def validated(tree: Tree) -> Settings:
    try:
        settings = Settings.model_validate(tree)
    except ValidationError as error:
        fault = error.errors()[0]
        location = [str(part) for part in fault["loc"]]
        if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            raise _unknown_setting(location, fault["input"]) from None
        problem = fault["msg"].removeprefix("Value error, ")
        name = ".".join(location[:2])
        raise HybridMTError(
            f"The setting {name} is wrong: {problem[0].lower()}{problem[1:]}."
        ) from None
    if len(set(settings.languages)) < 2:
        raise HybridMTError("The two languages need different codes.")
    for code in settings.prepare.letters.keys() - set(settings.languages):
        raise unknown("language in prepare.letters", code, settings.languages)
    if settings.pretrain.stream_tokens > settings.model.positions:
        raise HybridMTError("The setting pretrain.stream_tokens cannot exceed model.positions.")
    return settings


def overridden(section: str, settings: T, assignments: list[str]) -> T:
    """One section's settings with `--set` applied, for commands that have no workspace."""
    changes = parse_overrides(assignments)
    if stray := set(changes) - {section}:
        raise unknown("section for this command", stray.pop(), [section])
    tree = merged({"languages": ["a", "b"], section: vars(settings)}, changes)
    return cast(T, getattr(validated(tree), section))


def setting_names() -> list[str]:
    names = []
    for section, info in Settings.model_fields.items():
        inner = fields(info.default) if is_dataclass(info.default) else ()
        names += [f"{section}.{field.name}" for field in inner] or [section]
    return names


def _unknown_setting(location: list[str], value: object) -> HybridMTError:
    if len(location) > 1:
        siblings = [name for name in setting_names() if name.startswith(f"{location[0]}.")]
        return unknown("setting", ".".join(location), siblings)
    if isinstance(value, dict) and value:
        name = f"{location[0]}.{next(iter(value))}"
        return unknown("setting", name, [*Settings.model_fields], near=setting_names())
    return unknown("setting", location[0], Settings.model_fields)
