"""A trained alignment model: its expected counts, from which any text's parameters follow."""

import zipfile
from dataclasses import asdict, dataclass
from json import dumps, loads
from pathlib import Path

import numpy as np

from hybrid_mt.align.settings import AlignSettings
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import FORMAT_VERSION, atomic, check_format

_NOT_ARRAYS = "settings", "words"


@dataclass
class AlignmentModel:
    """Side 0 is the source. Arrays are shaped as in expectation.py."""

    settings: AlignSettings
    words: list[list[str]]  # by side
    frequencies: Array  # [side, word]
    pairs: Array  # [side, pair]
    pair_counts: Array
    null_counts: Array
    fertility_counts: Array
    jumps: Array
    distortion: Array

    def save(self, path: Path) -> None:
        header = {"format": FORMAT_VERSION, "settings": asdict(self.settings), "words": self.words}
        arrays = {name: value for name, value in vars(self).items() if name not in _NOT_ARRAYS}
        used = self.pair_counts.any(axis=1)
        arrays.update(pairs=self.pairs[:, used], pair_counts=self.pair_counts[used])
        with atomic(path) as temporary, temporary.open("wb") as file:
            np.savez(file, header=np.frombuffer(dumps(header).encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path) -> "AlignmentModel":
        try:
            with np.load(path) as stored:
                arrays = dict(stored)
            header = loads(arrays.pop("header").tobytes())
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise HybridMTError(f"{path} is not a model that `align --save` wrote.") from None
        check_format(header["format"], path)
        return cls(AlignSettings(**header["settings"]), header["words"], **arrays)
