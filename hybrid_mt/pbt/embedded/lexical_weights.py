"""Word translation probabilities from links, for the lexical weights of phrase pairs.

A pair's weight is the product over its words of the mean of w(word | other word) over their links.
A consistent pair holds all the links of its words, so a word's factor is the same in every pair
that it is part of. An unlinked word counts as linked to NULL.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hybrid_mt.pbt.embedded.extraction import Shard
from hybrid_mt.runtime.arrays import Array, map_array, save_arrays
from hybrid_mt.runtime.hashing import pair_keys


class LinkCounts(NamedTuple):
    """Words are counted from 1, and 0 is NULL."""

    keys: Array  # pairs of a source and a target word, sorted
    counts: Array
    source_totals: Array
    target_totals: Array

    @classmethod
    def of(cls, shards: Iterable[tuple[Array, Array]]) -> "LinkCounts":
        """From the results of `count_links`."""
        parts = [(np.zeros(0, np.int64), np.zeros(0))]
        for part in shards:
            parts.append(part)
            if sum(len(keys) for keys, _ in parts) > 2 * len(parts[0][0]) + (1 << 20):
                parts = [_merged(parts)]
        keys, counts = _merged(parts)
        return cls(keys, counts, *(np.bincount(x, counts) for x in (keys >> 32, keys & 0xFFFFFFFF)))

    @classmethod
    def load(cls, folder: Path) -> "LinkCounts":
        return cls(*(map_array(folder, name) for name in cls._fields))

    def save(self, folder: Path) -> None:
        save_arrays(folder, **self._asdict())

    def log_factors(self, shard: Shard) -> list[Array]:
        """For the source and for the target, by token."""
        positions, words = _with_null_links(shard)
        distinct, pair = np.unique(pair_keys(*words), return_inverse=True)
        joint = self.counts[np.searchsorted(self.keys, distinct)][pair]
        factors = []
        for own, given, totals in ((0, 1, self.target_totals), (1, 0, self.source_totals)):
            # Moses writes these probabilities with 7 decimals before it uses them.
            written = np.maximum((joint / totals[words[given]]).round(7), 1e-7)
            sums, links = (np.bincount(positions[own], x)[1:] for x in (written, None))
            factors.append(np.log(sums / links))
        return factors


def count_links(shard: Shard) -> tuple[Array, Array]:
    return np.unique(pair_keys(*_with_null_links(shard)[1]), return_counts=True)


def _with_null_links(shard: Shard) -> tuple[Array, tuple[Array, Array]]:
    """Each link's two positions and two words, all counted from 1."""
    sides, links = (shard.source.values, shard.target.values), [shard.links.T + 1]
    for side, words in enumerate(sides):
        unlinked = np.flatnonzero(np.bincount(shard.links[:, side], minlength=len(words)) == 0)
        links.append(np.zeros((2, len(unlinked)), np.int64))
        links[-1][side] = unlinked + 1
    positions = np.hstack(links)
    source, target = (np.append(0, x + 1)[at] for x, at in zip(sides, positions, strict=True))
    return positions, (source, target)


def _merged(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    keys, counts = map(np.concatenate, zip(*parts, strict=True))
    distinct, number = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(number, counts)
