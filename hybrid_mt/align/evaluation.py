"""Alignment error rate (Och and Ney 2003) against sure and possible links."""

import re
from pathlib import Path
from typing import NamedTuple

from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.reading import place, read_lines

Link = tuple[int, int, int]  # the line, the source position, the target position


class Gold(NamedTuple):
    lines: int
    sure: set[Link]
    possible: set[Link]  # includes the sure ones


class Quality(NamedTuple):
    aer: float
    precision: float
    recall: float


def read_gold(path: Path) -> Gold:
    """`i-j` is a sure link, and `i?j` or `ipj` a possible one."""
    sure, possible, lines = set(), set(), 0
    for lines, line in enumerate(read_lines(path), 1):
        for field in line.split():
            match = re.fullmatch(r"([0-9]+)([-?p])([0-9]+)", field)
            if not match:
                raise HybridMTError(f"{place(path, lines)}: '{field}' is not a link such as 3-4.")
            possible.add(link := (lines - 1, int(match[1]), int(match[3])))
            if match[2] == "-":
                sure.add(link)
    if not sure:
        raise HybridMTError(f"{path} has no sure links.")
    return Gold(max(line for line, _, _ in possible) + 1, sure, possible)


def quality(links: Ragged, gold: Gold) -> Quality:
    """Of the first lines, as many as the gold standard has."""
    if links.size < gold.lines:
        raise HybridMTError(f"The gold links are for {gold.lines:,} lines, not {links.size:,}.")
    rows = enumerate(links.slice(0, gold.lines).lists())
    found = {(line, source, target) for line, row in rows for source, target in row}
    sure, possible = len(found & gold.sure), len(found & gold.possible)
    error = 1 - (sure + possible) / (len(found) + len(gold.sure))
    return Quality(error, possible / max(len(found), 1), sure / len(gold.sure))
