"""One pass over sentence pairs, in both directions at once: expected counts, or links."""

from typing import NamedTuple

import numpy as np

from hybrid_mt.align.cells import Grids
from hybrid_mt.align.hmm import JUMPS, forward_backward, viterbi
from hybrid_mt.align.ibm2 import diagonal_posteriors
from hybrid_mt.align.ibm3 import FERTILITIES, neighbourhood
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.jit import kernel

IBM1, IBM2, HMM, IBM3 = range(4)
# Counts are added as integers, in this unit, so that the number of threads cannot change them.
UNIT = float(1 << 30)


class Parameters(NamedTuple):
    """Direction 0 explains the target by the source, and direction 1 the source by the target."""

    translation: Array  # [pair of words, direction]
    from_null: Array  # [direction, word explained]
    jumps: Array  # [direction, JUMPS]
    distortion: Array  # [direction, JUMPS]
    fertility: Array  # [direction, given word, FERTILITIES]
    insertion: Array  # [direction]: Model 3's p1
    tension: float
    null: float


class Counts(NamedTuple):
    """Shaped like the parameters, with [made, expected] for each jump."""

    translation: Array
    from_null: Array
    jumps: Array
    fertility: Array
    likelihood: Array

    @classmethod
    def zeros(cls, parameters: Parameters) -> "Counts":
        p = parameters
        shapes = p.translation.shape, p.from_null.shape, (2, 2, JUMPS), p.fertility.shape
        return cls._make([*(np.zeros(shape, np.int64) for shape in shapes), np.zeros(2)])


@kernel
def _sentence(
    grids: Grids, p: Parameters, row: int
) -> tuple[tuple[Array, Array], tuple[Array, Array], Array]:
    """Its two sides, each direction's emission probabilities, and its cells."""
    source = grids.source.values[grids.source.offsets[row] : grids.source.offsets[row + 1]]
    target = grids.target.values[grids.target.offsets[row] : grids.target.offsets[row + 1]]
    cells = grids.cells.values[grids.cells.offsets[row] : grids.cells.offsets[row + 1]]
    rows, columns, translation = len(source), len(target), p.translation
    forward, reverse = np.empty((columns, rows + 1)), np.empty((rows, columns + 1))
    for i in range(rows):
        for j in range(columns):
            pair = cells[i * columns + j]
            forward[j, i], reverse[i, j] = translation[pair, 0], translation[pair, 1]
        reverse[i, columns] = p.from_null[1, source[i]]
    for j in range(columns):
        forward[j, rows] = p.from_null[0, target[j]]
    return (source, target), (forward, reverse), cells


@kernel
def _infer(
    model: int, p: Parameters, d: int, given: Array, emission: Array, counts: Counts
) -> tuple[Array, Array]:
    """One direction's posteriors, and Model 3's best links. Adds all but the lexical counts."""
    posterior, links = np.empty_like(emission), np.empty(0, np.int64)
    if model <= IBM2:
        tension, null = (p.tension, p.null) if model == IBM2 else (0.0, 1 / (len(given) + 1))
        counts.likelihood[d] += diagonal_posteriors(emission, tension, null, posterior)
        return posterior, links
    jumps = np.zeros((2, JUMPS))
    if model == HMM:
        counts.likelihood[d] += forward_backward(emission, p.jumps[d], p.null, posterior, jumps)
    else:
        links = viterbi(emission, p.jumps[d], p.null)
        likelihood, fertilities = neighbourhood(
            emission,
            p.distortion[d],
            p.fertility[d][given],
            p.insertion[d],
            links,
            posterior,
            jumps,
        )
        counts.likelihood[d] += likelihood
        for i, word in enumerate(given):
            for f in range(FERTILITIES):
                counts.fertility[d, word, f] += int(UNIT * fertilities[i, f])
    for kind in range(2):
        for jump in range(JUMPS):
            counts.jumps[d, kind, jump] += int(UNIT * jumps[kind, jump])
    return posterior, links


@kernel
def add_counts(
    model: int, grids: Grids, p: Parameters, rows: Array, agreement: bool, counts: Counts
) -> None:
    """With `agreement`, a link counts as the product of its posteriors (Liang et al. 2006)."""
    translation = counts.translation
    for row in rows:
        (source, target), emission, cells = _sentence(grids, p, row)
        forward = _infer(model, p, 0, source, emission[0], counts)[0]
        reverse = _infer(model, p, 1, target, emission[1], counts)[0]
        for i in range(len(source)):
            for j in range(len(target)):
                one, other = forward[j, i], reverse[i, j]
                if agreement:
                    one = other = one * other
                pair = cells[i * len(target) + j]
                translation[pair, 0] += int(UNIT * one)
                translation[pair, 1] += int(UNIT * other)
            counts.from_null[1, source[i]] += int(UNIT * reverse[i, len(target)])
        for j in range(len(target)):
            counts.from_null[0, target[j]] += int(UNIT * forward[j, len(source)])


@kernel
def find_links(
    model: int, grids: Grids, p: Parameters, rows: Array, threshold: float, counts: Counts
) -> Array:
    """[links, 4]: the kind, row, source position and target position.

    With a threshold, the links whose mean posterior reaches it, as kind 0. Without, each
    direction's best links, with the direction as their kind.
    """
    links = [(0, 0, 0, 0)]  # Numba cannot make an array of an empty list
    for row in rows:
        (source, target), emission, _ = _sentence(grids, p, row)
        forward, forward_links = _infer(model, p, 0, source, emission[0], counts)
        reverse, reverse_links = _infer(model, p, 1, target, emission[1], counts)
        if threshold:
            for i in range(len(source)):
                for j in range(len(target)):
                    if forward[j, i] + reverse[i, j] >= 2 * threshold:
                        links.append((0, row, i, j))
            continue
        for d, posterior, best in ((0, forward, forward_links), (1, reverse, reverse_links)):
            if model == HMM:
                best = viterbi(emission[d], p.jumps[d], p.null)
            for j in range(len(posterior)):
                i = best[j] if model >= HMM else posterior[j].argmax()
                if i < posterior.shape[1] - 1:
                    links.append((0, row, i, j) if d == 0 else (1, row, j, i))
    return np.array(links)[1:]
