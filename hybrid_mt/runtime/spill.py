"""Data that is larger than memory: arrays that grow on disk, and records regrouped by a key."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import Array, map_array, offsets_of, save_arrays
from hybrid_mt.runtime.files import build_once

BUCKETS = 4096
Buckets = tuple[int, int]  # a range of them


class ArrayFile:
    """A `.npy` file that is written a part at a time, and never held or mapped whole."""

    def __init__(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path, self.length = folder / f"{name}.npy", 0
        self._path.write_bytes(b"")

    def write(self, part: Array, at: int | None = None) -> None:
        """By default at the end."""
        at = self.length if at is None else at
        self.length = max(self.length, at + len(part))
        header = {
            "descr": np.lib.format.dtype_to_descr(part.dtype),
            "fortran_order": False,
            "shape": (int(self.length), *part.shape[1:]),
        }
        with self._path.open("r+b") as file:
            np.lib.format.write_array_header_1_0(file, header)  # of one size for any length
            file.seek(file.tell() + int(at) * part[:1].nbytes)
            file.write(np.ascontiguousarray(part).data)


@dataclass(frozen=True)
class Shuffle:
    """Shards write records to buckets, and tasks read a range of buckets from all the shards."""

    folder: Path

    def write(self, shard: int, produce: Callable[[], tuple[Array, Array]]) -> None:
        """`produce` gives records and their buckets. It is not asked if an earlier try finished."""

        def save(folder: Path) -> None:
            records, buckets = produce()
            order = np.argsort(buckets.astype(np.int16), kind="stable")
            offsets = offsets_of(np.bincount(buckets, minlength=BUCKETS))
            save_arrays(folder, records=records.take(order, axis=0), offsets=offsets)

        build_once(self.folder / f"{shard:08}", save)

    def ranges(self, most_records: int, at_least: int) -> list[Buckets]:
        """Runs of buckets of like size. Only a single bucket can exceed `most_records`."""
        before = np.sum([map_array(shard, "offsets") for shard in self._shards()], axis=0)
        count = at_least * -(-before[-1] // (most_records * at_least))
        cuts = np.searchsorted(before, np.linspace(0, before[-1], count + 1)[1:-1])
        bounds = pairwise(np.unique([0, *cuts, BUCKETS]).tolist())
        return [(start, end) for start, end in bounds if before[end] > before[start]]

    def read(self, buckets: Buckets) -> Array:
        """Within a bucket, records are in the order of the shards and then as they were given."""
        parts = []
        for shard in self._shards():
            start, end = map_array(shard, "offsets")[list(buckets)]
            parts.append(map_array(shard, "records")[start:end].copy())
        return np.concatenate(parts)

    def _shards(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]" * 8))
