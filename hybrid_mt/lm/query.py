"""A language model as an automaton for the decoder.

A state is one integer: the longest end of the words so far that the model can still use. Two
histories with the same state score every continuation alike, which is what recombination needs.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hybrid_mt.lm.ngrams import END, START, UNKNOWN, NGrams, Order
from hybrid_mt.runtime.arrays import Array, Ragged, map_array, offsets_of, save_arrays
from hybrid_mt.runtime.hashing import ABSENT, home_slot, table_size
from hybrid_mt.runtime.jit import inline, kernel, loop
from hybrid_mt.text.corpus import Corpus, load_words, look_up, save_words, vocabulary_of
from hybrid_mt.text.fields import Vocabulary

NO_CONTEXT = 0
_LN_10 = math.log(10)

_ARC = np.dtype([("key", np.int64), ("score", np.float32), ("state", np.int32)])
# `followers` has a bit for each word that extends the state (a Bloom filter), which saves most of
# the look-ups that would find nothing.
_STATE = np.dtype([("followers", np.int64), ("backoff", np.float32), ("shorter", np.int32)])


class Automaton(NamedTuple):
    """Scores are natural logarithms, as in Moses."""

    unigrams: Array  # of _ARC, by word
    arcs: Array  # of _ARC: a hash table keyed by state and word
    states: Array  # of _STATE


@inline
def advance(model: Automaton, state: int, word: int) -> tuple[float, int]:
    """log p(word | state), and the state after the word."""
    score = 0.0
    mask = len(model.arcs) - 1
    while state != NO_CONTEXT:
        if model.states[state]["followers"] >> (word & 63) & 1:
            key = state << 32 | word
            slot = home_slot(key, mask)
            while model.arcs[slot]["key"] != ABSENT:
                if model.arcs[slot]["key"] == key:
                    return score + model.arcs[slot]["score"], model.arcs[slot]["state"]
                slot = (slot + 1) & mask
        score += model.states[state]["backoff"]
        state = model.states[state]["shorter"]
    return score + model.unigrams[word]["score"], model.unigrams[word]["state"]


@inline
def start_state(model: Automaton) -> int:
    return model.unigrams[START]["state"]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class LanguageModel:
    vocabulary: Vocabulary
    automaton: Automaton
    order: int

    @classmethod
    def of(cls, ngrams: NGrams) -> "LanguageModel":
        return cls(vocabulary_of(ngrams.words), _compile(ngrams.orders), len(ngrams.orders))

    @classmethod
    def load(cls, folder: Path) -> "LanguageModel":
        arrays = (map_array(folder, name) for name in Automaton._fields)
        vocabulary = vocabulary_of(load_words(folder / "words.txt"))
        return cls(vocabulary, Automaton(*arrays), int(map_array(folder, "order")[0]))

    def save(self, folder: Path) -> None:
        save_arrays(folder, order=np.array([self.order]), **self.automaton._asdict())
        save_words(folder / "words.txt", list(self.vocabulary))

    def ids(self, words: list[str]) -> Array:
        return look_up(words, self.vocabulary, UNKNOWN)

    def score(self, corpus: Corpus) -> Array:
        """The natural logarithm of each sentence's probability."""
        return _score_sentences(self.automaton, corpus.renumbered(self.ids(corpus.words)))


@kernel
def _score_sentences(model: Automaton, sentences: Ragged) -> Array:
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

    arcs = np.zeros(table_size(sum(len(order.word) for order in orders[1:])), _ARC)
    arcs["key"] = ABSENT
    model = Automaton(np.zeros(len(orders[0].word), _ARC), arcs, np.zeros(first_state[-1], _STATE))
    state_of = np.array([NO_CONTEXT])
    for order, flags, first in zip(orders, is_state, first_state, strict=False):
        context_state = state_of[order.context]
        state_of = np.where(flags, first + np.cumsum(flags) - 1, ABSENT)
        _add_order(model, order, context_state, state_of)
    return model


@loop
def _add_order(model: Automaton, order: Order, context_state: Array, own_state: Array) -> None:
    mask = len(model.arcs) - 1
    for ngram, word in enumerate(order.word):
        context = context_state[ngram]
        key = context << 32 | word
        if context == NO_CONTEXT:
            arc, state = model.unigrams[word], NO_CONTEXT
        else:
            slot = home_slot(key, mask)
            while model.arcs[slot]["key"] != ABSENT:
                slot = (slot + 1) & mask
            arc, state = model.arcs[slot], advance(model, model.states[context]["shorter"], word)[1]
            model.states[context]["followers"] |= 1 << (word & 63)
        if own_state[ngram] != ABSENT:
            model.states[own_state[ngram]]["backoff"] = order.backoff[ngram] * _LN_10
            model.states[own_state[ngram]]["shorter"] = state
            state = own_state[ngram]
        arc["key"], arc["score"], arc["state"] = key, order.probability[ngram] * _LN_10, state
