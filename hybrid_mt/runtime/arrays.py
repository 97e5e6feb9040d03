"""Rows of unequal length in two flat arrays, and arrays mapped from disk."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SHARD_VALUES = 1 << 22  # work on a whole corpus takes this many of its tokens at a time
_MOST_BYTES_IN_MEMORY = 1 << 27


def save_arrays(folder: Path, **arrays: Array) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def map_array(folder: Path, name: str) -> Array:
    # Copy-on-write rather than read-only, which Numba would treat as another type to compile for.
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))


def joined(parts: Iterable[Array]) -> Array:
    """Like `np.concatenate`, but a large result is mapped from a temporary file."""
    held, size, remaining = [], 0, iter(parts)
    for part in remaining:
        held.append(part)
        size += part.nbytes
        if size > _MOST_BYTES_IN_MEMORY:
            break
    else:
        return np.concatenate(held)
    with tempfile.TemporaryFile() as file:
        for each in chain(held, remaining):
            file.write(np.ascontiguousarray(each, part.dtype).data)
        file.flush()
        return np.asarray(np.memmap(file, part.dtype, "c")).reshape(-1, *part.shape[1:])


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def shards_of(offsets: Array, values: int = SHARD_VALUES) -> list[tuple[int, int]]:
    """Runs of rows with about that many values each; at least one run."""
    rows, cuts = len(offsets) - 1, np.searchsorted(offsets, np.arange(values, offsets[-1], values))
    return list(pairwise([0, *dict.fromkeys(cuts[cuts < rows].tolist()), rows]))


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
    def concatenate(cls, parts: Iterable["Ragged"]) -> "Ragged":
        lengths = []

        def values() -> Iterator[Array]:
            for part in parts:
                lengths.append(part.lengths)
                yield part.values
            if not lengths:
                lengths.append(np.zeros(0, np.int64))
                yield np.zeros(0, np.int32)

        return cls(joined(values()), offsets_of(np.concatenate(lengths)))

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

    def shards(self, values: int = SHARD_VALUES) -> list[tuple[int, int]]:
        return shards_of(self.offsets, values)

    def take(self, rows: Array) -> "Ragged":
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        if lengths.sum() <= SHARD_VALUES:
            return Ragged.gather(self.values, starts, lengths)
        shards = shards_of(offsets_of(lengths))
        return Ragged.concatenate(
            Ragged.gather(self.values, starts[start:end], lengths[start:end])
            for start, end in shards
        )

    def replace_each(self, ids: "Ragged") -> "Ragged":
        """Take the values as row numbers, and put those rows of `ids` in their places."""

        def replaced(part: Ragged) -> Ragged:
            expanded = ids.take(part.values)
            return Ragged(expanded.values, expanded.offsets[part.offsets])

        return Ragged.concatenate(replaced(self.slice(*shard)) for shard in self.shards())
