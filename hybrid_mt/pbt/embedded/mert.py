"""Minimum error rate training on given n-best lists (Och 2003)."""

from typing import NamedTuple

import numpy as np

from hybrid_mt.pbt.pool import Pool
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.jit import kernel
from hybrid_mt.runtime.parallel import thread_map
from hybrid_mt.scoring.bleu import bleu

_LEAST_GAIN = 1e-3  # in BLEU points
_MOST_PASSES = 30
_PAST_THE_LAST_CHANGE = 0.1


class Lists(NamedTuple):
    first: Array  # sentence i has the candidates first[i] to first[i + 1]
    features: Array  # [features, candidates]
    # Each feature's candidates and values, sorted by value within each sentence. Searching along
    # one weight at a time then needs no sorting.
    by_slope: Array
    slopes: Array
    statistics: Array

    @classmethod
    def of(cls, first: Array, features: Array, statistics: Array) -> "Lists":
        columns = np.ascontiguousarray(features.T, np.float32)
        by_slope = np.stack([_sort_within(first, column) for column in columns])
        return cls(first, columns, by_slope, np.take_along_axis(columns, by_slope, 1), statistics)


def optimize(pool: Pool, weights: Array, restarts: int, seed: int, threads: int = 0) -> Array:
    """The best weights found by climbing from `weights` and from random points."""
    lists = Lists.of(pool.candidates.first, pool.candidates.features, pool.statistics)
    starts = [weights, *np.random.default_rng(seed).uniform(0, 1, (restarts, len(weights)))]
    climbed = thread_map(lambda start: _climb(lists, start), starts, threads)
    return max(climbed, key=lambda result: result[0])[1]


def _climb(lists: Lists, start: Array) -> tuple[float, Array]:
    weights, best = _normalized(start), -1.0
    for _ in range(_MOST_PASSES):
        before = best
        scores = np.einsum("f,fc->c", weights.astype(np.float32), lists.features)
        for feature in range(len(weights)):
            step, reached = line_search(lists, scores, feature)
            if reached > best + _LEAST_GAIN:
                weights[feature] += step
                scores += np.float32(step) * lists.features[feature]
                best = reached
        weights = _normalized(weights)
        if best == before:
            break
    return best, weights


def _normalized(weights: Array) -> Array:
    return np.asarray(weights / max(np.abs(weights).sum(), 1e-12))


@kernel
def line_search(lists: Lists, scores: Array, feature: int) -> tuple[float, float]:
    """The change to one weight that gives the highest BLEU, and that BLEU.

    Along the line, a candidate's score is `score + step * slope`. BLEU changes only where another
    candidate takes over the upper envelope of its sentence's lines.
    """
    steps = np.empty(len(scores))
    winners = np.empty(len(scores), np.int32)
    totals = np.zeros(lists.statistics.shape[1], np.int64)
    size = 0
    for sentence in range(len(lists.first) - 1):
        bottom = size
        top_slope = top_score = 0.0
        for rank in range(lists.first[sentence], lists.first[sentence + 1]):
            candidate, slope = lists.by_slope[feature, rank], float(lists.slopes[feature, rank])
            score, step = float(scores[candidate]), -np.inf
            if size > bottom and slope == top_slope and score <= top_score:
                continue
            while size > bottom:
                if slope > top_slope:
                    step = (top_score - score) / (slope - top_slope)
                    if step > steps[size - 1]:
                        break
                size, step = size - 1, -np.inf
                if size > bottom:
                    top_slope = lists.features[feature, winners[size - 1]]
                    top_score = scores[winners[size - 1]]
            steps[size], winners[size], top_slope, top_score = step, candidate, slope, score
            size += 1
        for column in range(len(totals)):
            totals[column] += lists.statistics[winners[bottom], column]

    best_step, best, low = 0.0, -1.0, -np.inf
    for change in np.argsort(steps[:size])[len(lists.first) - 1 :]:
        if steps[change] - low > 1e-6:  # narrower intervals are rounding errors
            best_step, best = _better(best_step, best, low, steps[change], bleu(totals))
        low = steps[change]
        for column in range(len(totals)):
            totals[column] += lists.statistics[winners[change], column]
            totals[column] -= lists.statistics[winners[change - 1], column]
    return _better(best_step, best, low, np.inf, bleu(totals))


@kernel
def _better(
    step: float, best: float, low: float, high: float, reached: float
) -> tuple[float, float]:
    """The best (step, BLEU) so far, given the BLEU between `low` and `high`."""
    if reached < best or (reached == best and not low < 0 < high):
        return step, best
    if np.isinf(low) or np.isinf(high):
        return min(max(0.0, low + _PAST_THE_LAST_CHANGE), high - _PAST_THE_LAST_CHANGE), reached
    return (low + high) / 2, reached


def _sort_within(first: Array, values: Array) -> Array:
    sentence = np.repeat(np.arange(len(first) - 1), np.diff(first))
    # As integers, floats sort in the same order once the negative ones have their bits flipped.
    bits = (values + np.float32(0)).view(np.int32)
    ordered = np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)
    return np.argsort((sentence << 33) + ordered).astype(np.int32)
