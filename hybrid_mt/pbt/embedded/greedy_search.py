"""Greedy decoding: hill-climbing from the word-by-word translation (Germann et al. 2001).

Each round makes the one change that raises the score most: retranslate a phrase, swap two, merge
two that are neighbours in the source, or split one. Derivations are arrays of STEP.
"""

import numpy as np

from hybrid_mt.pbt.embedded.scoring import STEP, Scorer, score_derivation
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.hashing import ABSENT
from hybrid_mt.runtime.jit import inline, kernel


@kernel
def greedy_search(scorer: Scorer, spans: Array) -> Array:
    steps = np.empty(len(spans), STEP)
    for word in range(len(spans)):
        _set(steps, word, word, word + 1, scorer.first[spans[word, 0]])
    score = score_derivation(scorer, steps)
    while True:
        best, best_score = steps, score + 1e-6
        for neighbour in _neighbours(scorer, spans, steps):
            its_score = score_derivation(scorer, neighbour)
            if its_score > best_score:
                best, best_score = neighbour, its_score
        if best is steps:
            return steps
        steps, score = best, best_score


@kernel
def _neighbours(scorer: Scorer, spans: Array, steps: Array) -> list[Array]:
    found = []
    for index, step in enumerate(steps):
        start, end = step["start"], step["end"]
        for option in _options(scorer, spans, start, end):  # retranslate
            found.append(steps.copy())
            found[-1][index]["option"] = option
        for other in range(max(index - scorer.distortion_limit, 0), index):  # swap
            found.append(steps.copy())
            found[-1][index], found[-1][other] = steps[other], step
        for other in range(len(steps)):  # merge
            if steps[other]["start"] == end:
                for option in _options(scorer, spans, start, steps[other]["end"]):
                    merged = steps.copy()
                    _set(merged, index, start, steps[other]["end"], option)
                    found.append(merged[np.arange(len(steps)) != other])
        with_room = np.sort(np.append(np.arange(len(steps)), index))
        for middle in range(start + 1, end):  # split
            for left in _options(scorer, spans, start, middle):
                for right in _options(scorer, spans, middle, end):
                    found.append(steps[with_room])
                    _set(found[-1], index, start, middle, left)
                    _set(found[-1], index + 1, middle, end, right)
    return found


@inline
def _options(scorer: Scorer, spans: Array, start: int, end: int) -> range:
    if end - start > spans.shape[1] or spans[start, end - start - 1] == ABSENT:
        return range(np.int64(0))
    phrase = spans[start, end - start - 1]
    return range(scorer.first[phrase], scorer.first[phrase + 1])


@inline
def _set(steps: Array, index: int, start: int, end: int, option: int) -> None:
    steps[index]["start"], steps[index]["end"], steps[index]["option"] = start, end, option
