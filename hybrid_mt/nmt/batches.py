"""Batches by token count. Batch i depends only on i and the seed, so a run can resume anywhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.text.symbols import END, PAD


class Pairs(NamedTuple):
    source: Ragged
    target: Ragged
    source_languages: Array  # by row: 0 or 1
    target_languages: Array

    def take(self, rows: Array) -> "Pairs":
        source, target = self.source.take(rows), self.target.take(rows)
        return Pairs(source, target, self.source_languages[rows], self.target_languages[rows])


def padded(sentences: Ragged, device: torch.device) -> Tensor:
    """[B, longest + 1]: each sentence with END, and then PAD."""
    lengths = sentences.lengths
    tokens = np.full((sentences.size, lengths.max() + 1), PAD, np.int64)
    tokens[np.arange(tokens.shape[1]) < lengths[:, None]] = sentences.values
    tokens[np.arange(sentences.size), lengths] = END
    return torch.from_numpy(tokens).to(device)


def cut_batches(sorted_lengths: Array, tokens: int) -> list[int]:
    """Where batches start and end, so that none exceeds `tokens` with its padding and ENDs."""
    bounds = [0]
    while bounds[-1] < len(sorted_lengths):
        ahead = sorted_lengths[bounds[-1] : bounds[-1] + tokens] + 1
        fitting = np.count_nonzero(ahead * np.arange(1, len(ahead) + 1) <= tokens)
        bounds.append(bounds[-1] + max(int(fitting), 1))
    return bounds


class BatchStream:
    """Endless batches of similar length from several parts, each of which is used equally often.

    The parts' sources may be their targets, for objectives that make their own sources.
    """

    def __init__(self, parts: Sequence[Pairs], tokens: int, longest: int, seed: int) -> None:
        self._seed, self._parts = seed, parts
        lengths = [np.maximum(part.source.lengths, part.target.lengths) for part in parts]
        usable = [np.flatnonzero(length < longest) for length in lengths]
        largest = max(map(len, usable))
        rows = [np.resize(its_rows, largest if len(its_rows) else 0) for its_rows in usable]
        self._part = np.repeat(np.arange(len(parts), dtype=np.int8), [len(r) for r in rows])
        self._row = np.concatenate(rows)
        self._length = np.concatenate([n[r] for n, r in zip(lengths, rows, strict=True)])
        self._bounds = cut_batches(np.sort(self._length), tokens)
        self._epoch = -1

    def __len__(self) -> int:
        """Batches in an epoch."""
        return len(self._bounds) - 1

    def __getitem__(self, index: int) -> Pairs:
        epoch, position = divmod(index, len(self))
        if epoch != self._epoch:
            random = np.random.default_rng([self._seed, epoch])
            self._order = np.argsort(self._length + random.random(len(self._length)))
            self._epoch, self._batches = epoch, random.permutation(len(self))
        batch = self._batches[position]
        chosen = self._order[self._bounds[batch] : self._bounds[batch + 1]]
        part, row = self._part[chosen], self._row[chosen]
        source, target, *languages = zip(
            *(pairs.take(row[part == i]) for i, pairs in enumerate(self._parts)), strict=True
        )
        return Pairs(
            Ragged.concatenate(source), Ragged.concatenate(target), *map(np.concatenate, languages)
        )
