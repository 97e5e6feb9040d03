"""Upper bounds for exact search, by Lagrangian relaxation (Chang and Collins 2011).

A relaxed path translates as many words as the sentence has, but may repeat some and skip others.
Each word has a price that a path pays for translating it, and all prices are paid back at the end.
A true derivation's score is unchanged by that, so the best relaxed path bounds it for any prices.
"""

import numpy as np

from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.hashing import ABSENT
from hybrid_mt.runtime.jit import inline, kernel

_ROUNDS, _SHRINK = 60, 0.7


def arc_bounds(arcs: Array, words: int) -> Array:
    """For each arc, a score that no derivation with that arc exceeds."""
    # A word starts at its best score, or paths would skip the costly ones, such as unknown words.
    prices, single = np.full(words, -np.inf), arcs[arcs["end"] - arcs["start"] == 1]
    np.maximum.at(prices, single["start"], single["gain"])
    step = float(np.ptp(np.percentile(_priced(arcs, prices), [60, 90]))) / 2
    best, lowest, last = prices, np.inf, np.inf
    for _ in range(_ROUNDS):
        gains = _priced(arcs, prices)
        rest, choice = _best_endings(arcs, gains, words)
        bound, excess = rest[0, 0] + prices.sum(), _times_translated(arcs, choice, words) - 1
        if bound < lowest:
            best, lowest = prices, bound
        if not excess.any():
            break
        step, last = step * (_SHRINK if bound > last else 1), bound
        prices = prices + step * excess
    gains = _priced(arcs, best)
    return np.asarray(_best_through(arcs, gains, _best_endings(arcs, gains, words)[0]) + best.sum())


def _priced(arcs: Array, prices: Array) -> Array:
    before = np.append(0, np.cumsum(prices))
    return np.asarray(arcs["gain"] - before[arcs["end"]] + before[arcs["start"]])


def _times_translated(arcs: Array, choice: Array, words: int) -> Array:
    times, node = np.zeros(words, int), 0
    while times.sum() < words:
        arc = arcs[choice[times.sum(), node]]
        times[arc["start"] : arc["end"]] += 1
        node = arc["head"]
    return times


@kernel
def _best_endings(arcs: Array, gains: Array, words: int) -> tuple[Array, Array]:
    """[words translated, node]: the best score from there to the end, and its first arc."""
    rest = np.full((words + 1, arcs["tail"].max() + 1), -np.inf)
    choice = np.zeros(rest.shape, np.int64)
    for done in range(words, -1, -1):
        for index, arc in enumerate(arcs):
            score = gains[index] + _rest_after(arc, done, rest)
            if score > rest[done, arc["tail"]]:
                rest[done, arc["tail"]], choice[done, arc["tail"]] = score, index
    return rest, choice


@kernel
def _best_through(arcs: Array, gains: Array, rest: Array) -> Array:
    so_far, through = np.full(rest.shape, -np.inf), np.full(len(arcs), -np.inf)
    so_far[0, 0] = 0
    for done in range(len(rest)):
        for index, arc in enumerate(arcs):
            score, reached = (
                so_far[done, arc["tail"]] + gains[index],
                done + arc["end"] - arc["start"],
            )
            through[index] = max(through[index], score + _rest_after(arc, done, rest))
            if arc["head"] != ABSENT and reached < len(rest):
                so_far[reached, arc["head"]] = max(so_far[reached, arc["head"]], score)
    return through


@inline
def _rest_after(arc: Array, done: int, rest: Array) -> float:
    reached = done + arc["end"] - arc["start"]
    if arc["head"] == ABSENT:
        return 0.0 if done == len(rest) - 1 else -np.inf
    return rest[reached, arc["head"]] if reached < len(rest) else -np.inf
