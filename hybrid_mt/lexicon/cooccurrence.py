"""Word translations from raw co-occurrence counts, with no seed words.

Two words are alike if they occur next to words that are themselves matched. The first guess needs
no matches: it compares each word's counts in sorted order. The idea is from Sida Wang, "Accessing
Higher Dimensions for Unsupervised Word Translation" (2023).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hybrid_mt.lexicon.csls import Neighbours, csls_neighbours, unit_rows
from hybrid_mt.lexicon.settings import CooccurrenceSettings, LexiconSettings
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.jit import kernel
from hybrid_mt.runtime.progress import progress
from hybrid_mt.text.corpus import Corpus

_FIRST_WORDS = 100
_ROUNDS, _ROUNDS_WHEN_LARGE, _LARGE = 15, 4, 1000
# Translations are about as frequent as each other. Per unit of difference in log frequency:
_FIRST_FREQUENCY_PENALTY, _FREQUENCY_PENALTY = 0.1, 0.015
_CLIP_PERCENT = 0.3


@dataclass(frozen=True)
class _Language:
    """Row and column 0 are the sentence boundary; word i is at i + 1."""

    counts: Array  # [right, left or either side; word; context], as square roots
    log_frequency: Array

    @classmethod
    def count(cls, corpus: Corpus, settings: CooccurrenceSettings) -> "_Language":
        frequency = np.append(len(corpus), corpus.counts()[: settings.words])
        words = max(int(np.count_nonzero(frequency[1:] >= settings.min_count)), 1) + 1
        counts = _count(corpus.rows, words, min(words, settings.anchors), settings.window)
        log_frequency = np.log(frequency[:words] / len(corpus.rows.values)).astype(np.float32)
        return cls(np.sqrt(counts, out=counts), log_frequency)

    def associations(self, words: int, contexts: int) -> list[Array]:
        return [_normalize(matrix[:words, :contexts].copy()) for matrix in self.counts]


def match_by_cooccurrence(
    source: Corpus, target: Corpus, settings: CooccurrenceSettings, lexicon: LexiconSettings
) -> tuple[Neighbours, Neighbours]:
    """Candidates for the frequent words of two corpora whose words are sorted by frequency."""
    languages = _Language.count(source, settings), _Language.count(target, settings)

    def neighbours(rows: list[Array], count: int, weight: float) -> tuple[Neighbours, Neighbours]:
        x, y = (
            language.log_frequency[: len(r)] for language, r in zip(languages, rows, strict=True)
        )
        return csls_neighbours(
            rows[0],
            rows[1],
            count,
            lexicon.neighbours,
            lambda start, end: weight * abs(x[start:end, None] - y),
        )

    anchors = max(language.counts.shape[2] for language in languages)
    size = min(_FIRST_WORDS, *(language.counts.shape[2] for language in languages))
    rows = [
        _join([np.sort(m, axis=1) for m in side.associations(size, size)]) for side in languages
    ]
    best = neighbours(rows, 1, _FIRST_FREQUENCY_PENALTY)
    schedule = list(_schedule(size, anchors))
    with progress("matching words", sum(rounds for _, rounds in schedule) + 1) as advance:
        for size, rounds in schedule:
            associations = [language.associations(size, size) for language in languages]
            for _ in range(rounds):
                best = neighbours(_by_matches(associations, best), 1, _FREQUENCY_PENALTY)
                advance(1)
        associations = [
            language.associations(settings.words + 1, anchors) for language in languages
        ]
        rows = _by_matches(associations, best)
        forward, backward = neighbours(rows, lexicon.candidates + 1, _FREQUENCY_PENALTY)
    return _without_boundary(forward), _without_boundary(backward)


def _schedule(size: int, largest: int) -> Iterator[tuple[int, int]]:
    """Vocabulary sizes, doubling, and the rounds of matching at each."""
    while True:
        yield size, _ROUNDS if size <= _LARGE else _ROUNDS_WHEN_LARGE
        if size >= largest:
            return
        size = min(2 * size, largest)


def _by_matches(
    associations: list[list[Array]], best: tuple[Neighbours, Neighbours]
) -> list[Array]:
    """Both languages' rows, with a column for each matched pair, so that they can be compared."""
    forward, backward = (side.words[:, 0] for side in best)
    columns = (
        np.concatenate([np.arange(len(forward)), backward]),
        np.concatenate([forward, np.arange(len(backward))]),
    )
    return [
        _join([matrix.take(its_columns, axis=1) for matrix in matrices])
        for matrices, its_columns in zip(associations, columns, strict=True)
    ]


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


def _without_boundary(found: Neighbours) -> Neighbours:
    """Drop the boundary's row, and from each list the boundary or else the last word."""
    words, scores = found.words[1:], found.scores[1:]
    keep = words != 0
    keep[keep.all(axis=1), -1] = False
    return Neighbours(words[keep].reshape(len(words), -1) - 1, scores[keep].reshape(len(words), -1))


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
