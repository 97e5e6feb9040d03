"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), as KenLM's lmplz does it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hybrid_mt.lm.ngrams import END, SPECIAL_WORDS, START, NGrams, Order
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.hashing import ABSENT, number_keys, pair_keys
from hybrid_mt.text.corpus import Corpus, add_words, vocabulary_of

# For text too small to estimate discounts from; the values of `lmplz --discount_fallback`.
FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


class _Counted(NamedTuple):
    """The distinct n-grams of one length."""

    context: Array  # without the last word, as an index into the order below
    suffix: Array  # without the first word, likewise
    word: Array
    occurrences: Array
    opens_sentence: Array


def estimate(corpus: Corpus, order: int) -> NGrams:
    words, text = _with_boundaries(corpus)
    counted = list(_count(text, len(words), order))
    orders: list[Order] = []
    lower = np.array([1 / (len(words) - 1)])  # uniform over all words but <s>
    for n, ngrams in enumerate(counted):
        counts = _adjusted_counts(ngrams, counted[n + 1] if n + 1 < order else None)
        if n == 0:
            counts[START] = 0
        discount = _discounts(counts)[np.minimum(counts, 3)]
        total = np.bincount(ngrams.context, counts, len(lower))
        freed = np.bincount(ngrams.context, discount, len(lower))
        backoff = np.divide(freed, total, out=np.ones(len(lower)), where=total > 0)
        # p(w | h) = (c(hw) - D) / c(h) + backoff(h) p(w | h without its first word)
        lower = (counts - discount) / total[ngrams.context] + (
            backoff[ngrams.context] * lower[ngrams.suffix]
        )
        if orders:
            orders[-1].backoff[:] = _log10(backoff)
        no_backoff = np.zeros(len(lower), np.float32)
        orders.append(Order(ngrams.context, ngrams.word, _log10(lower), no_backoff))
    orders[0].probability[START] = 0
    return NGrams(words, orders)


def _log10(probabilities: Array) -> Array:
    logarithms: Array = np.log10(np.maximum(probabilities, 1e-99)).astype(np.float32)
    return logarithms


def _with_boundaries(corpus: Corpus) -> tuple[list[str], Array]:
    """The vocabulary, and the text with <s> and </s> around each sentence."""
    if not len(corpus.rows.values):
        raise HybridMTError("A language model cannot be estimated from empty text.")
    corpus = corpus.by_frequency()
    vocabulary = vocabulary_of(SPECIAL_WORDS)
    rows = corpus.renumbered(add_words(corpus.words, vocabulary))
    if (reserved := rows.values < len(SPECIAL_WORDS)).any():
        position = int(np.argmax(reserved))
        raise HybridMTError(
            f"Line {rows.row_of_value[position] + 1} has the word "
            f"{SPECIAL_WORDS[rows.values[position]]}, which language models reserve."
        )
    boundaries = np.tile(np.array([END, START], np.int32), rows.size + 1)
    return list(vocabulary), np.insert(rows.values, np.repeat(rows.offsets, 2), boundaries)[1:-1]


def _count(text: Array, words: int, order: int) -> Iterator[_Counted]:
    unigrams = np.arange(words, dtype=np.int32)
    root = np.zeros(words, np.int32)
    ngrams = _Counted(root, root, unigrams, np.bincount(text, minlength=words), unigrams == START)
    yield ngrams
    ending_at = text  # the n-gram that ends at each position
    for _ in range(1, order):
        context = np.roll(ending_at, 1)
        keys = pair_keys(context, text)
        keys[(context == ABSENT) | (text == START)] = ABSENT
        longer, first = number_keys(keys)
        ngrams = _Counted(
            context=context[first],
            suffix=ending_at[first],
            word=text[first],
            occurrences=np.bincount(longer + 1)[1:],
            opens_sentence=ngrams.opens_sentence[context[first]],
        )
        yield ngrams
        ending_at = longer


def _adjusted_counts(ngrams: _Counted, longer: _Counted | None) -> Array:
    """Below the top order, an n-gram counts once for each distinct word that precedes it."""
    if longer is None:
        return ngrams.occurrences
    predecessors = np.bincount(longer.suffix, minlength=len(ngrams.word))
    return np.where(ngrams.opens_sentence, ngrams.occurrences, predecessors)


def _discounts(counts: Array) -> Array:
    """D_k = k - (k + 1) Y n_(k+1) / n_k for counts 0 to 3, where Y = n_1 / (n_1 + 2 n_2)."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)
    if not n[1:4].all():
        return FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    return np.append(0.0, discounts) if (discounts > 0).all() else FALLBACK_DISCOUNTS
