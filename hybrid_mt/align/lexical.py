"""Word translation probabilities from expected counts, with priors for little text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from hybrid_mt.align.settings import AlignSettings
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.hashing import number_keys, pair_keys
from hybrid_mt.runtime.parallel import cores, spans, thread_map
from hybrid_mt.text.corpus import add_words
from hybrid_mt.text.fields import Vocabulary
from hybrid_mt.text.spelling import beyond_chance, plain

LOWEST_PROBABILITY = 1e-12
_PRIOR = 0.01
_PRIOR_WORDS = 100
_CHANCE_SIMILARITY = 0.4


@dataclass(frozen=True)
class _View:
    """The words seen as classes: themselves, or their prefixes."""

    class_of_pair: Array | slice
    sides: Array  # [2, pairs of classes]
    shares: list[Array]  # by side and pair of words: p(word | its class)


class Estimator:
    """For a fixed list of word pairs. Side 0 is the source, and direction d explains side 1 - d."""

    def __init__(
        self,
        words: Sequence[list[str]],
        frequencies: Sequence[Array],
        pairs: Array,
        settings: AlignSettings,
        threads: int,
    ) -> None:
        self._settings, self._threads, self._pairs = settings, threads, pairs
        self._views = [_View(slice(None), pairs, [np.ones(1, np.float32)] * 2)]
        spelled = [[plain(word) for word in side] for side in words]
        self._views += thread_map(
            lambda n: _prefix_view(spelled, frequencies, pairs, n), settings.prefixes, threads
        )
        self._bonus = np.ones(1, np.float32)
        if settings.spelling:
            self._bonus = np.exp(settings.spelling * _similarity(spelled, pairs, threads))

    def first_guess(self) -> Array:
        return np.repeat(
            np.broadcast_to(self._bonus, self._pairs.shape[1])[:, None], 2, axis=1
        ) * np.float32(1e-4)

    def probabilities(self, counts: Array) -> Array:
        """[pairs, direction] from counts of the same shape."""
        columns = thread_map(lambda d: self._direction(counts[:, d], d), range(2), self._threads)
        return np.stack(list(columns), axis=1, dtype=np.float32)

    def _direction(self, counts: Array, direction: int) -> Array:
        total = np.zeros(len(counts), np.float32)
        for view in self._views:
            own = (
                counts
                if isinstance(view.class_of_pair, slice)
                else np.bincount(view.class_of_pair, counts)
            )
            given = view.sides[direction]
            totals = np.bincount(given, own)
            if self._settings.sparsity:
                from scipy.special import digamma  # slow to import

                own, totals = (
                    np.exp(digamma(own + _PRIOR)),
                    np.exp(digamma(totals + _PRIOR * _PRIOR_WORDS)),
                )
            estimate = (own / np.maximum(totals, LOWEST_PROBABILITY)[given]).astype(np.float32)
            total += estimate[view.class_of_pair] * view.shares[1 - direction]
        return np.asarray(np.maximum(total / len(self._views), LOWEST_PROBABILITY) * self._bonus)


def _prefix_view(
    words: Sequence[list[str]], frequencies: Sequence[Array], pairs: Array, length: int
) -> _View:
    classes = [add_words([word[:length] for word in side], Vocabulary()) for side in words]
    sides = np.stack([classes[0][pairs[0]], classes[1][pairs[1]]])
    class_of_pair, first = number_keys(pair_keys(sides[0], sides[1]))
    shares = [
        (count / np.maximum(np.bincount(its, count), 1)[its]).astype(np.float32)[side]
        for its, count, side in zip(classes, frequencies, pairs, strict=True)
    ]
    return _View(class_of_pair, sides[:, first], shares)


def _similarity(words: Sequence[list[str]], pairs: Array, threads: int) -> Array:
    source, target = (np.array(side, object) for side in words)
    similarity = np.empty(pairs.shape[1], np.float32)
    for start, end in spans(len(similarity), 1 << 20):
        left, right = source[pairs[0, start:end]].tolist(), target[pairs[1, start:end]].tolist()
        similarity[start:end] = cpdist(
            left, right, scorer=Indel.normalized_similarity, workers=cores(threads)
        )
    return beyond_chance(similarity, _CHANCE_SIMILARITY)
