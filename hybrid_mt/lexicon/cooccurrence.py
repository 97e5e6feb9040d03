"""Word translations from raw co-occurrence counts, with no seed words.

Two words are alike if they occur next to words that are themselves matched. The first guess needs
no matches: it compares each word's counts in sorted order. The idea is from Sida Wang, "Accessing
Higher Dimensions for Unsupervised Word Translation" (2023).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hybrid_mt.lexicon.csls import Both, csls_neighbours, unit_rows
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.jit import kernel
from hybrid_mt.runtime.progress import progress
from hybrid_mt.text.corpus import Corpus

_FIRST_WORDS = 100
_ROUNDS, _ROUNDS_WHEN_LARGE, _LARGE = 15, 4, 1000
# Translations are about as frequent as each other. Per unit of difference in log frequency:
_FIRST_FREQUENCY_PENALTY, _FREQUENCY_PENALTY = 0.1, 0.015
_CLIP_PERCENT = 0.3
_MANY_WORDS = 8000


Bonus = Callable[[int, int], Array]  # for the source words `start` to `end`, by target word


@dataclass(frozen=True)
class _Language:
    """Row and column 0 are the sentence boundary; word i is at i + 1."""

    counts: Array  # [right, left or either side; word; context], as square roots
    log_frequency: Array

    @classmethod
    def count(cls, corpus: Corpus, words: int, contexts: int, window: int) -> "_Language":
        frequency = np.append(len(corpus), corpus.counts()[:words])
        counts = _count(corpus.rows, words + 1, min(words + 1, contexts), window)
        log_frequency = np.log(frequency / len(corpus.rows.values)).astype(np.float32)
        return cls(np.sqrt(counts, out=counts), log_frequency)

    def associations(self, words: int | None, contexts: int | None) -> Iterator[Array]:
        return (_normalize(matrix[:words, :contexts].copy()) for matrix in self.counts)


class Matcher:
    """Compares the `words[i]` most frequent words of two corpora that are sorted by frequency."""

    def __init__(
        self, corpora: Sequence[Corpus], words: Sequence[int], contexts: int, window: int, k: int
    ) -> None:
        """The `contexts` most frequent words serve as contexts, and `k` is that of CSLS."""
        self._languages = [
            _Language.count(corpus, size, contexts, window)
            for corpus, size in zip(corpora, words, strict=True)
        ]
        self._k = k
        self.contexts = [language.counts.shape[2] for language in self._languages]

    def match_contexts(self, bonus: Bonus | None = None) -> list[Array]:
        """Each context's best context in the other language, from nothing."""
        size = min(_FIRST_WORDS, *self.contexts)
        rows = [
            _join([np.sort(matrix, axis=1) for matrix in side.associations(size, size)])
            for side in self._languages
        ]
        best = self._neighbours(rows, 1, _FIRST_FREQUENCY_PENALTY, bonus)
        schedule = list(_schedule(size, max(self.contexts)))
        with progress("matching words", sum(rounds for _, rounds in schedule)) as advance:
            for size, rounds in schedule:
                associations = [list(side.associations(size, size)) for side in self._languages]
                for _ in range(rounds):
                    columns = _matched_columns([side.words[:, 0] for side in best])
                    rows = list(map(_by_columns, associations, columns))
                    best = self._neighbours(rows, 1, _FREQUENCY_PENALTY, bonus)
                    advance(1)
        return [side.words[:, 0] for side in best]

    def match_words(self, matches: list[Array], count: int, bonus: Bonus | None = None) -> Both:
        """Each word's `count` best words, given the contexts' matches. Boundaries are left in."""
        words = max(side.counts.shape[1] for side in self._languages)
        # With much text the surest matches do as well as all, in a third of the time and memory.
        columns = _matched_columns(matches, only_mutual=words > _MANY_WORDS)
        rows = [
            _by_columns(side.associations(None, None), its)
            for side, its in zip(self._languages, columns, strict=True)
        ]
        return self._neighbours(rows, count, _FREQUENCY_PENALTY, bonus)

    def _neighbours(
        self, rows: list[Array], count: int, weight: float, bonus: Bonus | None = None
    ) -> Both:
        x, y = (side.log_frequency[: len(r)] for side, r in zip(self._languages, rows, strict=True))

        def penalty(start: int, end: int) -> Array:
            difference: Array = weight * abs(x[start:end, None] - y)
            return difference - bonus(start, end)[:, : len(y)] if bonus else difference

        return csls_neighbours(rows[0], rows[1], count, self._k, penalty)


def _schedule(size: int, largest: int) -> Iterator[tuple[int, int]]:
    """Vocabulary sizes, doubling, and the rounds of matching at each."""
    while True:
        yield size, _ROUNDS if size <= _LARGE else _ROUNDS_WHEN_LARGE
        if size >= largest:
            return
        size = min(2 * size, largest)


def _matched_columns(matches: list[Array], only_mutual: bool = False) -> tuple[Array, Array]:
    """Each language's context for each matched pair. With those columns, rows can be compared."""
    forward, backward = matches
    if only_mutual:
        mutual = np.flatnonzero(backward[forward] == np.arange(len(forward)))
        return mutual, forward[mutual]
    return (
        np.concatenate([np.arange(len(forward)), backward]),
        np.concatenate([forward, np.arange(len(backward))]),
    )


def _by_columns(associations: Iterable[Array], columns: Array) -> Array:
    return _join([matrix.take(columns, axis=1) for matrix in associations])


def _join(matrices: list[Array]) -> Array:
    return unit_rows(_normalize(np.hstack(matrices)))


def _normalize(matrix: Array) -> Array:
    """In place. Clipping keeps a few very strong collocations from deciding everything."""
    matrix = unit_rows(matrix)
    matrix -= matrix.mean(axis=0)
    matrix = unit_rows(matrix)
    sample = matrix[:: max(len(matrix) // 128, 1)]
    low, high = np.percentile(sample, [_CLIP_PERCENT, 100 - _CLIP_PERCENT]).astype(np.float32)
    return np.clip(matrix, low, high, out=matrix)


@kernel
def _count(sentences: Ragged, words: int, contexts: int, window: int) -> Array:
    """Right and left contexts weighted by 1 / distance, and both sides unweighted."""
    counts = np.zeros((3, words, contexts), np.float32)
    for row in range(len(sentences.offsets) - 1):
        start, end = sentences.offsets[row], sentences.offsets[row + 1]
        for position in range(start - 1, end):
            left = sentences.values[position] + 1 if position >= start else 0
            for other in range(position + 1, min(position + window, end) + 1):
                right = sentences.values[other] + 1 if other < end else 0
                if left < words and right < contexts:
                    counts[0, left, right] += 1 / (other - position)
                    counts[2, left, right] += 1
                if right < words and left < contexts:
                    counts[1, right, left] += 1 / (other - position)
                    counts[2, right, left] += 1
    return counts
