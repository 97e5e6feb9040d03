"""Translation probabilities that respect how often words occur.

A nearest-neighbour lexicon must turn every article into something, and picks a frequent noun. Here
a word's occurrences are shared out among its candidates, none of which can take more than its own
occurrences (optimal transport, by Sinkhorn's scaling). What is left over has no counterpart.
"""

import numpy as np

from hybrid_mt.lexicon.csls import Both, Neighbours, both_ways, is_mutual
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.lexicon.settings import CooccurrenceSettings
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.text.corpus import Corpus

_ROUNDS = 200
_CALIBRATION_PAIRS = 200
# A pair this far below the typical good pair's CSLS score is as good as no pair.
_MARGIN = 0.1
_LOWEST_PROBABILITY = 1e-12
_LEAST_SILENCE = 0.2


def balanced_lexicons(
    corpora: tuple[Corpus, Corpus],
    neighbours: Both,
    settings: CooccurrenceSettings,
) -> tuple[Lexicon, Lexicon]:
    """Both directions' lexicons, scored with p(source | target) and p(target | source)."""
    forward, backward = neighbours
    counts = [
        c.counts()[: len(n.words)].astype(float) for c, n in zip(corpora, neighbours, strict=True)
    ]
    # Frequent words that choose each other give the corpora's relative size and a typical score.
    partner = forward.words[:, 0]
    good = np.flatnonzero(is_mutual(forward, backward))
    good = good[:_CALIBRATION_PAIRS] if len(good) else np.arange(len(partner))
    counts[1] *= np.median(counts[0][good] / counts[1][partner[good]])
    neutral = float(np.median(forward.scores[good, 0])) - _MARGIN

    def affinities(found: Neighbours, own: Array, other: Array) -> Array:
        scaled = np.exp(settings.sharpness * (found.scores.astype(float) - neutral))
        return np.asarray(scaled * np.sqrt(own[:, None] * other[found.words]))

    affinity = affinities(forward, *counts), affinities(backward, *counts[::-1])
    pairs = both_ways(neighbours, affinity)
    # The pair (s, t) gets silent[0][s] * pairs[s, t] * silent[1][t] occurrences.
    silent = [np.ones(len(counts[0])), np.ones(len(counts[1]))]
    for _ in range(_ROUNDS):
        silent[0] = counts[0] / (counts[0] + pairs @ silent[1])
        silent[1] = counts[1] / (counts[1] + pairs.T @ silent[0])

    def lexicon(own: int, other: int) -> Lexicon:
        words = neighbours[own].words
        shared = silent[own][:, None] * affinity[own] * silent[other][words]
        order = np.argsort(-shared, axis=1, kind="stable")
        words, shared = np.take_along_axis(words, order, 1), np.take_along_axis(shared, order, 1)
        scores = np.stack([shared / counts[other][words], shared / counts[own][:, None]], axis=2)
        # A word with a mutual partner can be silent only as often as it outnumbers that partner.
        partner = neighbours[own].words[:, 0]
        mutual = is_mutual(neighbours[own], neighbours[other])
        left = np.minimum(silent[own], 1 - mutual * counts[other][partner] / counts[own])
        # Rarer words also have leftovers, but because their translation was not found.
        frequency = corpora[own].counts()[: len(words)] / len(corpora[own].rows.values)
        may_be_silent = (frequency >= settings.silent_frequency) & (left >= _LEAST_SILENCE)
        return Lexicon(
            corpora[own].words[: len(words)],
            corpora[other].words[: len(counts[other])],
            Ragged.of_matrix(words),
            np.maximum(scores.reshape(-1, 2), _LOWEST_PROBABILITY).astype(np.float32),
            np.where(may_be_silent, left, 0).astype(np.float32),
        )

    return lexicon(0, 1), lexicon(1, 0)
