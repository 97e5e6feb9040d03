"""Combining the links of the two directions (Koehn, Och and Marcu 2003), as Moses' symal does."""

import numpy as np

from hybrid_mt.align.settings import Combination
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.jit import kernel

_FORWARD, _REVERSE, _BOTH, _CHOSEN = 1, 2, 3, 4
_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))
_INTERSECTION, _GROW, _FINAL_AND, _FINAL, _UNION = range(5)
_LEVELS = {
    "intersection": _INTERSECTION,
    "grow-diag": _GROW,
    "grow-diag-final-and": _FINAL_AND,
    "grow-diag-final": _FINAL,
    "union": _UNION,
}


def symmetrize(forward: Ragged, reverse: Ragged, method: Combination) -> Ragged:
    """Both inputs are source-target links; `forward` has at most one for each target word."""
    if forward.size != reverse.size:
        raise HybridMTError(f"The alignments have {forward.size:,} and {reverse.size:,} lines.")
    if method in ("forward", "reverse"):
        chosen = forward if method == "forward" else reverse
        return symmetrize(chosen, chosen, "union")  # sorts them
    links, lengths = _combine(forward, reverse, _LEVELS[method])
    return Ragged(links, offsets_of(lengths))


@kernel
def _combine(forward: Ragged, reverse: Ragged, level: int) -> tuple[Array, Array]:
    links = np.empty((len(forward.values) + len(reverse.values), 2), np.int32)
    lengths = np.zeros(len(forward.offsets) - 1, np.int64)
    count = 0
    for row in range(len(lengths)):
        one = forward.values[forward.offsets[row] : forward.offsets[row + 1]]
        other = reverse.values[reverse.offsets[row] : reverse.offsets[row + 1]]
        sources = targets = 0
        for side in (one, other):
            for link in side:
                sources, targets = max(sources, link[0] + 1), max(targets, link[1] + 1)
        grid = np.zeros((targets + 2, sources + 2), np.uint8)  # with an empty border
        for side, mark in ((one, _FORWARD), (other, _REVERSE)):
            for link in side:
                grid[link[1] + 1, link[0] + 1] |= mark
        _choose(grid, level)
        for source in range(sources):
            for target in range(targets):
                if grid[target + 1, source + 1] & _CHOSEN:
                    links[count, 0], links[count, 1] = source, target
                    count += 1
                    lengths[row] += 1
    return links[:count], lengths


@kernel
def _choose(grid: Array, level: int) -> None:
    rows, columns = np.nonzero(grid)
    row_used, column_used = np.zeros(grid.shape[0], np.bool_), np.zeros(grid.shape[1], np.bool_)

    def choose(row: int, column: int) -> None:
        grid[row, column] |= _CHOSEN
        row_used[row] = column_used[column] = True

    for index in range(len(rows)):
        if grid[rows[index], columns[index]] == _BOTH or level == _UNION:
            choose(rows[index], columns[index])
    grown = level >= _GROW
    while grown:
        grown = False
        for index in range(len(rows)):
            if grid[rows[index], columns[index]] & _CHOSEN:
                for down, right in _NEIGHBOURS:
                    row, column = rows[index] + down, columns[index] + right
                    if grid[row, column] and not (row_used[row] and column_used[column]):
                        choose(row, column)
                        grown = True
    if level >= _FINAL_AND:
        for direction in (_FORWARD, _REVERSE):
            for index in range(len(rows)):
                row, column = rows[index], columns[index]
                used = int(row_used[row]) + int(column_used[column])
                if grid[row, column] == direction and used < (1 if level == _FINAL_AND else 2):
                    choose(row, column)
