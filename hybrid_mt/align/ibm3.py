"""IBM Model 3 (Brown et al. 1993): fertility, NULL insertion and distortion.

    p(words, links) = C(J - f0, f0) p1^f0 (1 - p1)^(J - 2 f0)
                      * product over i of n(f_i | given word i) f_i!
                      * product over j of t(word j | its given word) d(j | i, I, J)

where f_i is the number of words linked to i and f0 those linked to NULL. Distortion depends on the
distance from the diagonal. The sum over all alignments is intractable, so counts come from the
neighbours of a local optimum. Arrays are as in ibm2.py.
"""

import math

import numpy as np

from hybrid_mt.align.hmm import count_choices, jump_index
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.jit import inline, kernel

FERTILITIES = 8  # higher ones share the last one's probability, falling steeply
_IMPOSSIBLE = -1e4


@kernel
def diagonal(words: int, given: int) -> Array:
    return ((np.arange(given) + 0.5) * words / given).astype(np.int64)


@kernel
def log_factors(
    emission: Array, distortion: Array, fertility: Array, p1: float
) -> tuple[Array, Array, Array]:
    """The model's terms as logarithms by [j, i] and by [i, fertility]; and d as [i, j]."""
    words, given = emission.shape[0], emission.shape[1] - 1
    by_link, by_count = np.log(emission), np.full((given + 1, words + 2), _IMPOSSIBLE)
    table = np.empty((given, words))
    for i, origin in enumerate(diagonal(words, given)):
        for j in range(words):
            table[i, j] = distortion[jump_index(j - origin)]
        table[i] /= table[i].sum()
        by_link[:, i] += np.log(table[i])
        for f in range(words + 1):
            listed = min(f, FERTILITIES - 1)
            by_count[i, f] = (
                math.log(fertility[i, listed]) + math.lgamma(listed + 1) - 5 * (f - listed)
            )
    for f in range(words + 1):
        real = words - f
        if f > real:
            by_count[given, f] *= f - real
        else:
            ways = math.lgamma(real + 1) - math.lgamma(f + 1) - math.lgamma(real - f + 1)
            by_count[given, f] = ways + f * math.log(p1) + (real - f) * math.log(1 - p1)
    return by_link, by_count, table


@inline
def _move_gain(by_link: Array, by_count: Array, links: Array, f: Array, j: int, i: int) -> float:
    old = links[j]
    leaving = by_count[old, f[old] - 1] - by_count[old, f[old]] - by_link[j, old]
    return leaving + by_count[i, f[i] + 1] - by_count[i, f[i]] + by_link[j, i]  # type: ignore[no-any-return]


@inline
def _swap_gain(by_link: Array, links: Array, j: int, k: int) -> float:
    return by_link[j, links[k]] + by_link[k, links[j]] - by_link[j, links[j]] - by_link[k, links[k]]  # type: ignore[no-any-return]


@kernel
def climb(by_link: Array, by_count: Array, links: Array) -> Array:
    """Make the best move or swap for as long as one helps. Returns the fertilities."""
    words, columns = by_link.shape
    while True:
        f = np.bincount(links, minlength=columns)
        best, first, second, new = 1e-9, -1, -1, -1
        for j in range(words):
            for i in range(columns):
                gain = _move_gain(by_link, by_count, links, f, j, i)
                if i != links[j] and gain > best:
                    best, first, second, new = gain, j, j, i
            for k in range(j):
                gain = _swap_gain(by_link, links, j, k)
                if gain > best:
                    best, first, second, new = gain, j, k, links[k]
        if first < 0:
            return f
        links[second] = links[first]
        links[first] = new


@kernel
def neighbourhood(
    emission: Array,
    distortion: Array,
    fertility: Array,
    p1: float,
    links: Array,
    posterior: Array,
    distortion_counts: Array,
) -> tuple[float, Array]:
    """Improve `links`; returns the neighbourhood's log probability and [I, FERTILITIES] counts."""
    words, given = emission.shape[0], emission.shape[1] - 1
    by_link, by_count, table = log_factors(emission, distortion, fertility, p1)
    f = climb(by_link, by_count, links)
    # Each neighbour's weight is relative to the optimum, and is added where it differs from it.
    posterior[:] = 0
    fewer, more = np.zeros(given + 1), np.zeros(given + 1)
    total, score = 1.0, 0.0
    for j in range(words):
        for i in range(given + 1):
            if i != links[j]:
                weight = math.exp(_move_gain(by_link, by_count, links, f, j, i))
                posterior[j, i] += weight
                fewer[links[j]] += weight
                more[i] += weight
                total += weight
        for k in range(j):
            if links[j] != links[k]:
                weight = math.exp(_swap_gain(by_link, links, j, k))
                posterior[j, links[k]] += weight
                posterior[k, links[j]] += weight
                total += weight
    for j in range(words):
        posterior[j] /= total
        posterior[j, links[j]] = 1 - posterior[j].sum()
        score += by_link[j, links[j]]
    counts = np.zeros((given + 1, FERTILITIES))
    for i in range(given + 1):
        score += by_count[i, f[i]]
        for change, weight in ((-1, fewer[i]), (1, more[i]), (0, total - fewer[i] - more[i])):
            counts[i, min(max(f[i] + change, 0), FERTILITIES - 1)] += weight / total
    count_choices(posterior[:, :given].T.copy(), table, diagonal(words, given), distortion_counts)
    return score + math.log(total), counts[:given]
