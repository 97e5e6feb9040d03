"""The HMM alignment model (Vogel et al. 1996), with NULL states as in Och and Ney (2003).

Between words the model is at a place p from 0 to I: just after the given word that it last used.
It links the next word to NULL and stays, or it jumps to a given word i with a probability that
depends on i - p. Arrays are as in ibm2.py.
"""

import math

import numpy as np

from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.jit import inline, kernel

LONGEST_JUMP = 15  # longer ones count as this one
JUMPS = 2 * LONGEST_JUMP + 1


@inline
def jump_index(distance: int) -> int:
    return min(max(distance, -LONGEST_JUMP), LONGEST_JUMP) + LONGEST_JUMP


@kernel
def transitions(jumps: Array, given: int, null: float) -> Array:
    """[place, i]: the probability of going on to given word i."""
    table = np.empty((given + 1, given))
    for place in range(given + 1):
        total = 0.0
        for i in range(given):
            table[place, i] = jumps[jump_index(i - place)]
            total += table[place, i]
        for i in range(given):
            table[place, i] *= (1 - null) / total
    return table


@kernel
def forward_backward(
    emission: Array, jumps: Array, null: float, posterior: Array, counts: Array
) -> float:
    """Also adds to `counts`, [2, JUMPS]: how often each jump was made, and was expected."""
    words, given = emission.shape[0], emission.shape[1] - 1
    table = transitions(jumps, given, null)
    before = np.zeros((words + 1, given + 1))  # p(place | the words before j)
    before[0, 0] = 1
    scale = np.empty(words)
    for j in range(words):
        arriving = before[j + 1, 1:]
        for place in range(given + 1):
            for i in range(given):
                arriving[i] += before[j, place] * table[place, i]
        total = null * emission[j, given]
        for i in range(given):
            posterior[j, i] = arriving[i] = arriving[i] * emission[j, i]
            total += arriving[i]
        scale[j] = 1 / total
        for place in range(given + 1):
            before[j + 1, place] += before[j, place] * null * emission[j, given]
            before[j + 1, place] *= scale[j]

    after = np.ones(given + 1)  # p(the words after j | place), scaled likewise
    reward, made = np.empty(given), np.zeros((given + 1, given))
    by_word = table.T.copy()
    for j in range(words - 1, -1, -1):
        for i in range(given):
            posterior[j, i] *= after[i + 1] * scale[j]
            reward[i] = emission[j, i] * after[i + 1] * scale[j]
        posterior[j, given] = 0
        for place in range(given + 1):
            after[place] *= null * emission[j, given] * scale[j]
            posterior[j, given] += before[j, place] * after[place]
            for i in range(given):
                made[place, i] += before[j, place] * reward[i]
        for i in range(given):
            for place in range(given + 1):
                after[place] += by_word[i, place] * reward[i]
    count_choices(made * table, table, np.arange(given + 1), counts)
    return -np.log(scale).sum()  # type: ignore[no-any-return]


@kernel
def count_choices(made: Array, table: Array, origins: Array, counts: Array) -> None:
    """Count the choices of a column in each row, by its distance from the row's origin.

    Rows offer different distances, so relative frequencies would be biased. Multiplying each
    weight by made / expected is a step that cannot lower the likelihood (Hunter 2004).
    """
    for row in range(len(made)):
        rate = made[row].sum() / table[row].sum()
        for column in range(made.shape[1]):
            index = jump_index(column - origins[row])
            counts[0, index] += made[row, column]
            counts[1, index] += rate * table[row, column]


@kernel
def viterbi(emission: Array, jumps: Array, null: float) -> Array:
    """The most probable given word of each word; I stands for NULL."""
    words, given = emission.shape[0], emission.shape[1] - 1
    table = np.log(transitions(jumps, given, null))
    best = np.full(given + 1, -np.inf)
    best[0] = 0
    came_from = np.full((words, given + 1), -1)  # -1: stayed, by way of NULL
    for j in range(words):
        previous, best = best, best + math.log(null * emission[j, given])
        for i in range(given):
            emitted = math.log(emission[j, i])
            for place in range(given + 1):
                score = previous[place] + table[place, i] + emitted
                if score > best[i + 1]:
                    best[i + 1], came_from[j, i + 1] = score, place
    links, place = np.full(words, given), int(best.argmax())
    for j in range(words - 1, -1, -1):
        if came_from[j, place] >= 0:
            links[j], place = place - 1, came_from[j, place]
    return links
