"""The model score as every search sees it, one phrase at a time."""

from typing import NamedTuple

import numpy as np

from hybrid_mt.lm.ngrams import END
from hybrid_mt.lm.query import NO_CONTEXT, Automaton, advance, start_state
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.jit import inline, loop

OPTION = np.dtype(
    [
        ("score", np.float32),  # the weighted features that need no context
        ("estimate", np.float32),  # with the language model's score of the phrase on its own
        ("first_word", np.int32),
        ("end_word", np.int32),
    ]
)
# What the language model does in a phrase on its own. Once it is in the same state with context as
# without, the rest of the phrase need not be looked up again.
WORD = np.dtype([("id", np.int32), ("state", np.int32), ("rest", np.float32)])
# A derivation is a list of steps: translate source words `start` to `end` with `option`.
STEP = np.dtype([("start", np.int32), ("end", np.int32), ("option", np.int32)])


class Scorer(NamedTuple):
    """Source phrase i has the options `first[i]` to `first[i + 1]`, by falling estimate."""

    first: Array
    options: Array  # of OPTION
    words: Array  # of WORD
    lm: Automaton
    lm_weight: float
    distortion_weight: float
    distortion_limit: int


@loop
def score_without_context(lm: Automaton, options: Array, words: Array, lm_weight: float) -> None:
    """Fill in the options' `estimate`, and the words' `state` and `rest`."""
    for option in options:
        state, total = NO_CONTEXT, 0.0
        for word in words[option["first_word"] : option["end_word"]]:
            score, state = advance(lm, state, word["id"])
            total += score
            word["state"], word["rest"] = state, -total
        for word in words[option["first_word"] : option["end_word"]]:
            word["rest"] += total
        option["estimate"] = option["score"] + lm_weight * total


@inline
def append_option(scorer: Scorer, state: int, option: int) -> tuple[float, int]:
    """The score of an option after a language-model state, and the state that follows."""
    chosen = scorer.options[option]
    total = 0.0
    for position in range(chosen["first_word"], chosen["end_word"]):
        word = scorer.words[position]
        score, state = advance(scorer.lm, state, word["id"])
        total += score
        if state == word["state"]:
            total += word["rest"]
            state = scorer.words[chosen["end_word"] - 1]["state"]
            break
    return chosen["score"] + scorer.lm_weight * total, state


@inline
def end_sentence(scorer: Scorer, state: int) -> float:
    return scorer.lm_weight * advance(scorer.lm, state, END)[0]


@inline
def jump(scorer: Scorer, previous_end: int, start: int) -> float:
    return -scorer.distortion_weight * abs(start - previous_end)


@inline
def may_translate(scorer: Scorer, first_gap: int, previous_end: int, start: int, end: int) -> bool:
    """Moses' rule: neither this jump nor the one back to the first gap may exceed the limit."""
    limit = scorer.distortion_limit
    return abs(start - previous_end) <= limit and (start == first_gap or end - first_gap <= limit)


@loop
def first_violation(scorer: Scorer, steps: Array) -> int:
    """The first step that breaks the distortion limit, or the number of steps."""
    first_gap = previous_end = 0
    for index in range(len(steps)):
        start, end = steps[index]["start"], steps[index]["end"]
        if not may_translate(scorer, first_gap, previous_end, start, end):
            return index
        previous_end, gap_closed = end, start == first_gap
        while gap_closed:  # move the gap past everything that is translated behind it
            gap_closed = False
            for done in steps[: index + 1]:
                if done["start"] == first_gap:
                    first_gap, gap_closed = done["end"], True
    return len(steps)


@loop
def score_derivation(scorer: Scorer, steps: Array) -> float:
    if first_violation(scorer, steps) < len(steps):
        return -np.inf
    state, previous_end, total = start_state(scorer.lm), 0, 0.0
    for step in steps:
        gain, state = append_option(scorer, state, step["option"])
        total += gain + jump(scorer, previous_end, step["start"])
        previous_end = step["end"]
    return total + end_sentence(scorer, state)
