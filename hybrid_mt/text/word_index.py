"""Finding words in a long list. A dictionary would take longer to make than a line to translate."""

from collections.abc import Sequence

import numpy as np

from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.hashing import ABSENT, find_hashes, hash_rows
from hybrid_mt.text.writing import spellings


class WordIndex:
    def __init__(self, words: Sequence[str]) -> None:
        hashes = hash_rows(spellings(words))
        self._order = np.argsort(hashes).astype(np.int32)
        self._hashes = hashes[self._order]

    def ids(self, words: Sequence[str], default: int = ABSENT) -> Array:
        if not len(self._order):
            return np.full(len(words), default, np.int32)
        places = find_hashes(self._hashes, hash_rows(spellings(words)))
        return np.where(places == ABSENT, np.int32(default), self._order[places])
