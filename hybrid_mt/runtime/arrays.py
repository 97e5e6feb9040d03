"""Rows of unequal length in two flat arrays, and arrays mapped from disk."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def save_arrays(folder: Path, **arrays: Array) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def map_array(folder: Path, name: str) -> Array:
    # Copy-on-write rather than read-only, which Numba would treat as another type to compile for.
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


class Ragged(NamedTuple):
    """Row i is `values[offsets[i]:offsets[i + 1]]`. Compiled code takes it as it is."""

    values: Array
    offsets: Array

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        offsets = offsets_of([len(row) for row in rows])
        return cls(np.fromiter(chain.from_iterable(rows), np.int32, offsets[-1]), offsets)

    @classmethod
    def of_matrix(cls, matrix: Array) -> "Ragged":
        return cls(matrix.ravel(), np.arange(len(matrix) + 1) * matrix.shape[1])

    @classmethod
    def ranges(cls, starts: Array, lengths: Array) -> "Ragged":
        """The rows `range(start, start + length)`."""
        offsets = offsets_of(lengths)
        return cls(np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]), offsets)

    @classmethod
    def gather(cls, values: Array, starts: Array, lengths: Array) -> "Ragged":
        """The rows `values[start:start + length]`."""
        positions, offsets = cls.ranges(starts, lengths)
        return cls(values.take(positions, axis=0), offsets)

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> "Ragged":
        if not parts:
            return cls.of([])
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    @classmethod
    def load(cls, folder: Path, name: str) -> "Ragged":
        return cls(map_array(folder, name), map_array(folder, f"{name}-offsets"))

    def save(self, folder: Path, name: str) -> None:
        save_arrays(folder, **{name: self.values, f"{name}-offsets": self.offsets})

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @property
    def row_of_value(self) -> Array:
        return np.repeat(np.arange(self.size), self.lengths)

    def sums(self) -> Array:
        """The sum of each row, which is zero for an empty one."""
        sums = np.zeros((self.size, *self.values.shape[1:]))
        filled = self.lengths > 0
        sums[filled] = np.add.reduceat(self.values, self.offsets[:-1][filled], dtype=float)
        return sums

    def row(self, index: int) -> Array:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def lists(self) -> Iterator[list[Any]]:
        values = self.values.tolist()
        return (values[start:end] for start, end in pairwise(self.offsets.tolist()))

    def slice(self, start: int, end: int) -> "Ragged":
        offsets = self.offsets[start : end + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: Array) -> "Ragged":
        starts = self.offsets[rows]
        return Ragged.gather(self.values, starts, self.offsets[rows + 1] - starts)

    def replace_each(self, ids: "Ragged") -> "Ragged":
        """Take the values as row numbers, and put those rows of `ids` in their places."""
        expanded = ids.take(self.values)
        return Ragged(expanded.values, expanded.offsets[self.offsets])
