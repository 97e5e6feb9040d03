"""A language model as an automaton for the decoder.

A state is one integer: the longest end of the words so far that the model can still use. Two
histories with the same state score every continuation alike, which is what recombination needs.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hybrid_mt.lm.ngrams import END, START, UNKNOWN, NGrams, Order
from hybrid_mt.runtime.arrays import Array, Ragged, map_array, offsets_of, save_arrays
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.hashing import ABSENT
from hybrid_mt.runtime.jit import inline, kernel, loop
from hybrid_mt.text.corpus import Corpus, load_words, save_words
from hybrid_mt.text.word_index import WordIndex

NO_CONTEXT = 0
LN_10 = math.log(10)

ARC = np.dtype([("word", np.int32), ("score", np.float32), ("state", np.int32)])
# A state's arcs are a small hash table that ends where the next state's begins. `followers` has a
# bit for each of their words (a Bloom filter), which saves most look-ups that would find nothing.
STATE = np.dtype(
    [("followers", np.uint32), ("first", np.uint32), ("backoff", np.float32), ("shorter", np.int32)]
)
_SCANNED_WHOLE = 4  # so few arcs need no free slots between them


class Automaton(NamedTuple):
    """Scores are natural logarithms, as in Moses."""

    unigrams: Array  # of ARC, by word
    arcs: Array  # of ARC
    states: Array  # of STATE, with one more that marks the end of the arcs


def slots_for(arcs: Array) -> Array:
    return np.where(arcs > _SCANNED_WHOLE, arcs + arcs // 2, arcs)


@inline
def _find(model: Automaton, state: int, word: int) -> int:
    """The slot of the state's arc for a word, or else a free one, or else any."""
    first: Any = np.int64(model.states[state]["first"])
    end = np.int64(model.states[state + 1]["first"])
    slot = first + ((word * 0x9E3779B1 & 0xFFFFFFFF) * (end - first) >> 32)
    for _ in range(end - first - 1):
        if model.arcs[slot]["word"] == word or model.arcs[slot]["word"] == ABSENT:
            break
        slot = slot + 1 if slot + 1 < end else first
    return slot  # type: ignore[no-any-return]


@inline
def add_arc(model: Automaton, state: int, word: int, score: float, next_state: int) -> None:
    arc = model.arcs[_find(model, state, word)]
    arc["word"], arc["score"], arc["state"] = word, score, next_state
    model.states[state]["followers"] |= 1 << (word & 31)


@inline
def advance(model: Automaton, state: int, word: int) -> tuple[float, int]:
    """log p(word | state), and the state after the word."""
    score = 0.0
    while state != NO_CONTEXT:
        if model.states[state]["followers"] >> (word & 31) & 1:
            arc = model.arcs[_find(model, state, word)]
            if arc["word"] == word:
                return score + arc["score"], arc["state"]
        score += model.states[state]["backoff"]
        state = model.states[state]["shorter"]
    return score + model.unigrams[word]["score"], model.unigrams[word]["state"]


def without_arcs(unigrams: int, arcs_by_state: Array) -> Automaton:
    """With room for so many."""
    first = offsets_of(slots_for(arcs_by_state))
    check_size(len(first), int(first[-1]))
    model = Automaton(
        np.zeros(unigrams, ARC), np.zeros(first[-1], ARC), np.zeros(len(first), STATE)
    )
    model.arcs["word"], model.states["first"] = ABSENT, first
    return model


def check_size(states: int, slots: int) -> None:
    if states >= 2**31 or slots >= 2**32:
        raise HybridMTError(
            "The embedded language model takes about 2 billion n-grams; use a lower order, less "
            "text or `--engine moses`."
        )


def map_automaton(folder: Path) -> Automaton:
    return Automaton(*(map_array(folder, name) for name in Automaton._fields))


@inline
def start_state(model: Automaton) -> int:
    return model.unigrams[START]["state"]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class LanguageModel:
    words: list[str]
    automaton: Automaton
    order: int

    @classmethod
    def of(cls, ngrams: NGrams) -> "LanguageModel":
        return cls(ngrams.words, _compile(ngrams.orders), len(ngrams.orders))

    @classmethod
    def load(cls, folder: Path) -> "LanguageModel":
        words = load_words(folder / "words.txt")
        return cls(words, map_automaton(folder), int(map_array(folder, "order")[0]))

    def save(self, folder: Path) -> None:
        save_arrays(folder, order=np.array([self.order]), **self.automaton._asdict())
        save_words(folder / "words.txt", self.words)

    def ids(self, words: list[str]) -> Array:
        return self._index.ids(words, UNKNOWN)

    def score(self, corpus: Corpus) -> Array:
        """The natural logarithm of each sentence's probability."""
        return score_sentences(self.automaton, corpus.renumbered(self.ids(corpus.words)))

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.words)


@kernel
def score_sentences(model: Automaton, sentences: Ragged) -> Array:
    scores = np.zeros(len(sentences.offsets) - 1)
    for row in range(len(scores)):
        state = start_state(model)
        for word in sentences.values[sentences.offsets[row] : sentences.offsets[row + 1]]:
            score, state = advance(model, state, word)
            scores[row] += score
        scores[row] += advance(model, state, END)[0]
    return scores


def _compile(orders: list[Order]) -> Automaton:
    # An n-gram is a state if a longer one extends it, or if leaving it costs something.
    is_state = [order.backoff != 0 for order in orders[:-1]]
    for flags, longer in zip(is_state, orders[1:], strict=True):
        flags[longer.context] = True
    is_state.append(np.zeros(len(orders[-1].word), np.bool_))
    first_state = 1 + offsets_of([int(flags.sum()) for flags in is_state])

    by_state = [
        np.bincount(longer.context, minlength=len(flags))[flags]
        for flags, longer in zip(is_state, orders[1:], strict=False)
    ]
    model = without_arcs(len(orders[0].word), np.concatenate([[0], *by_state]))
    state_of = np.array([NO_CONTEXT])
    for order, flags, first in zip(orders, is_state, first_state, strict=False):
        context_state = state_of[order.context]
        state_of = np.where(flags, first + np.cumsum(flags) - 1, ABSENT)
        _add_order(model, order, context_state, state_of)
    return model


@loop
def _add_order(model: Automaton, order: Order, context_state: Array, own_state: Array) -> None:
    for ngram, word in enumerate(order.word):
        context, state, score = context_state[ngram], NO_CONTEXT, order.probability[ngram] * LN_10
        if context != NO_CONTEXT:
            state = advance(model, model.states[context]["shorter"], word)[1]
        if own_state[ngram] != ABSENT:
            model.states[own_state[ngram]]["backoff"] = order.backoff[ngram] * LN_10
            model.states[own_state[ngram]]["shorter"] = state
            state = own_state[ngram]
        if context == NO_CONTEXT:
            model.unigrams[word]["score"], model.unigrams[word]["state"] = score, state
        else:
            add_arc(model, context, word, score, state)
