"""Cross-domain similarity local scaling (Conneau et al. 2017), a block of rows at a time.

CSLS(x, y) = 2 cos(x, y) - r(x) - r(y), where r is a word's mean similarity to its nearest words in
the other language. It marks down the hubs that are near to everything.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.jit import inline, loop
from hybrid_mt.runtime.parallel import spans

_BLOCK_ENTRIES = 1 << 24
_KEPT_ENTRIES = 1 << 28  # up to so many cosines are computed once instead of twice
_WORTH_A_GPU = 1 << 29
_STRETCH = 64  # scores that are ruled out together


class Neighbours(NamedTuple):
    """Each word's best words on the other side, the best first: [words, k]."""

    words: Array
    scores: Array

    @classmethod
    def empty(cls, words: int, k: int) -> "Neighbours":
        return cls(np.zeros((words, k), np.int32), np.full((words, k), -np.inf, np.float32))


Both = tuple[Neighbours, Neighbours]  # from the source, and from the target


def is_mutual(own: Neighbours, other: Neighbours) -> Array:
    """For each word of `own`, whether its best word chooses it in return."""
    return np.asarray(other.words[own.words[:, 0], 0] == np.arange(len(own.words)))


def both_ways(neighbours: Both, values: Sequence[Array]) -> sparse.csr_matrix:
    """[source, target]: a positive value for each pair that either direction lists."""
    forward, backward = (
        sparse.csr_matrix(
            (its.flatten(), own.words.flatten(), Ragged.of_matrix(own.words).offsets),
            (len(own.words), len(other.words)),
        )
        for its, own, other in zip(values, neighbours, neighbours[::-1], strict=True)
    )
    return forward.maximum(backward.T)


def unit_rows(matrix: Array) -> Array:
    """Scale rows to length 1, in place."""
    matrix /= np.maximum(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)), 1e-12)[:, None]
    return matrix


def csls_neighbours(
    source: Array,
    target: Array,
    count: int,
    density_neighbours: int = 10,
    penalty: Callable[[int, int], Array] | None = None,
) -> Both:
    """The `count` best words by CSLS in each direction, for vectors of length 1.

    `penalty(start, end)` is subtracted from the scores of those source words.
    """
    cosines = _Cosines(source, target)
    source_density, target_density = map(cosines.place, cosines.densities(density_neighbours))

    def scores() -> Iterator[Any]:
        for (start, end), block in zip(cosines.spans, cosines, strict=True):
            block *= 2
            block -= source_density[start:end, None]
            block -= target_density
            if penalty:
                block -= cosines.place(penalty(start, end))
            yield block

    return cosines.best(scores(), len(source), len(target), count)


def densities(source: Array, target: Array, neighbours: int) -> list[Array]:
    """The r of each word, on each side."""
    return _Cosines(source, target).densities(neighbours)


class _Cosines:
    """In blocks of rows, which stay on the GPU if there is one and the work is worth it."""

    def __init__(self, source: Array, target: Array) -> None:
        self.place: Callable[[Array], Any] = np.asarray
        self.best: Callable[[Iterator[Any], int, int, int], Both] = _best
        if len(source) * len(target) >= _WORTH_A_GPU and (device := _gpu()):
            from hybrid_mt.lexicon import on_device

            self.place = partial(on_device.place, device=device)
            self.best = lambda *x: _as_neighbours(on_device.best(*x))
        self._x, self._y = self.place(source), self.place(target)
        self.spans = spans(len(source), max(_BLOCK_ENTRIES // len(target), 1))
        small = len(source) * len(target) <= _KEPT_ENTRIES
        self._kept = list(self._computed()) if small else None

    def __iter__(self) -> Iterator[Any]:
        return iter(self._kept or self._computed())

    def densities(self, neighbours: int) -> list[Array]:
        nearest = self.best(iter(self), len(self._x), len(self._y), neighbours)
        return [side.scores.mean(axis=1) for side in nearest]

    def _computed(self) -> Iterator[Any]:
        return (self._x[start:end] @ self._y.T for start, end in self.spans)


def _gpu() -> str | None:
    import torch  # slow to import

    return "cuda" if torch.cuda.is_available() else None


def _as_neighbours(sides: list[tuple[Array, Array]]) -> Both:
    return Neighbours(*sides[0]), Neighbours(*sides[1])


def _best(blocks: Iterator[Array], rows: int, columns: int, k: int) -> Both:
    by_row, by_column = (
        Neighbours.empty(rows, min(k, columns)),
        Neighbours.empty(columns, min(k, rows)),
    )
    lowest_of_column = np.full(columns, -np.inf, np.float32)
    start = 0
    for block in blocks:
        _offer_block(block, start, by_row, by_column, lowest_of_column)
        start += len(block)
    return by_row, by_column


@loop
def _offer_block(
    block: Array, start: int, by_row: Neighbours, by_column: Neighbours, lowest_of_column: Array
) -> None:
    for row in range(start, start + len(block)):
        lowest: Any = np.float32(-np.inf)
        for first in range(0, block.shape[1], _STRETCH):
            scores = block[row - start, first : first + _STRETCH]
            if not _any_enters(scores, lowest, lowest_of_column[first : first + _STRETCH]):
                continue
            for column, score in enumerate(scores, first):
                if score > lowest:
                    lowest = _insert(by_row, row, column, score)
                if score > lowest_of_column[column]:
                    lowest_of_column[column] = _insert(by_column, column, row, score)


@inline
def _any_enters(scores: Array, lowest: float, lowest_of_column: Array) -> bool:
    """Few do. With no branch, this loop runs on vectors."""
    found = False
    for column in range(len(scores)):
        found |= (scores[column] > lowest) | (scores[column] > lowest_of_column[column])
    return found


@inline
def _insert(best: Neighbours, owner: int, word: int, score: float) -> float:
    """Put a word in its owner's sorted list, and return the lowest score in that list."""
    last = best.scores.shape[1] - 1
    slot = last
    while slot > 0 and best.scores[owner, slot - 1] < score:
        best.scores[owner, slot] = best.scores[owner, slot - 1]
        best.words[owner, slot] = best.words[owner, slot - 1]
        slot -= 1
    best.scores[owner, slot], best.words[owner, slot] = score, word
    return best.scores[owner, last]  # type: ignore[no-any-return]
