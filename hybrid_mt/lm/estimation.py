"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), as KenLM's lmplz does it.

The result is the decoder's automaton, written straight to disk. States of one length are numbered
in the order of their words read backwards. N-grams are made in that order but for their last word,
so the state that an n-gram leads to follows from how many before it ended in the same word.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hybrid_mt.lm.counting import Counted, count_ngrams, windows_of
from hybrid_mt.lm.ngrams import END, SPECIAL_WORDS, START, UNKNOWN
from hybrid_mt.lm.query import (
    ARC,
    NO_CONTEXT,
    STATE,
    Automaton,
    add_arc,
    check_size,
    slots_for,
    without_arcs,
)
from hybrid_mt.runtime.arrays import Array, Ragged, map_array, offsets_of, save_arrays
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import SCRATCH, discard
from hybrid_mt.runtime.jit import kernel, loop
from hybrid_mt.runtime.spill import BUCKETS, ArrayFile, Buckets, Shuffle
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text.corpus import Corpus, save_words

# For text too small to estimate discounts from; the values of `lmplz --discount_fallback`.
FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])
_BYTES_PER_TOKEN_AND_ORDER = 56
_MOST_TOKENS_PER_TASK = 1 << 20  # more would only miss the processor's cache


class _Census(NamedTuple):
    """By order, from bigrams up."""

    endings: Array  # [order, word]: the n-grams that end in the word
    count_of_counts: Array  # [order, 6]
    slots: Array


@dataclass(frozen=True)
class _Estimation:
    """What the tasks share."""

    scratch: Path
    words: int
    order: int

    @property
    def windows(self) -> Shuffle:
        return Shuffle(self.scratch / "windows")

    def spill(self, shard: tuple[int, Ragged]) -> None:
        def produce() -> tuple[Array, Array]:
            windows = windows_of(shard[1], self.order)
            return windows, map_array(self.scratch, "bucket")[windows[:, 1]]

        self.windows.write(shard[0], produce)

    def census(self, buckets: Buckets) -> _Census:
        orders = count_ngrams(self.windows.read(buckets), self.words)
        return _Census(
            np.stack([np.bincount(x.word, minlength=self.words) for x in orders]),
            np.stack([_count_of_counts(x.counts) for x in orders]),
            np.array([slots_for(np.bincount(x.context)).sum() for x in orders]),
        )

    def automata(self, buckets: Buckets) -> list[tuple[Automaton, Array, int]]:
        """By order: the range's part of the model, its states' first words, and its first state."""
        orders = count_ngrams(self.windows.read(buckets), self.words)
        first_state, discounts, lower, bucket = (
            map_array(self.scratch, x) for x in ("first_state", "discounts", "unigrams", "bucket")
        )
        endings_before = map_array(self.scratch, f"before-{buckets[0]}")
        first_word = np.searchsorted(bucket, buckets[0])
        parts, context_state, next_state = [], np.zeros(self.words, int), first_state[0]
        next_state = np.where(np.arange(self.words) == END, NO_CONTEXT, next_state[:-1])
        for n, ngrams in enumerate(orders):
            lower, backoff = _interpolate(ngrams, discounts[n], lower)
            if n + 1 < len(orders):
                next_state = _next_states(ngrams.word, first_state[n + 1, :-1] + endings_before[n])
            else:
                next_state = next_state[ngrams.suffix]
            part = without_arcs(0, np.bincount(ngrams.context))
            part.states["backoff"][:-1] = np.log(backoff)
            part.states["shorter"][ngrams.context] = context_state[ngrams.suffix]
            _add_arcs(part, ngrams, np.log(lower), next_state)
            parts.append((part, ngrams.oldest, int(first_state[n, first_word])))
            context_state = ngrams.context + first_state[n, first_word]
        return parts


def estimate(corpus: Corpus, order: int, folder: Path, workers: Workers) -> None:
    """Fill `folder` for `LanguageModel.load` and `write_arpa`."""
    words, new_ids, counts = _vocabulary(corpus)
    job = _Estimation(folder / SCRATCH, len(words), order)
    ranges = []
    if order > 1:
        save_arrays(job.scratch, bucket=offsets_of(counts)[:-1] * BUCKETS // (counts.sum() + 1))
        shards = (corpus.slice(*x).renumbered(new_ids) for x in corpus.rows.shards(1 << 20))
        list(workers.map(job.spill, enumerate(shards)))
        most = workers.records_per_task(_BYTES_PER_TOKEN_AND_ORDER * order)
        most = min(most, max(_MOST_TOKENS_PER_TASK, 4 * len(words)))
        ranges = job.windows.ranges(most, workers.cores)

    total = _Census(*(np.zeros((order - 1, *shape), int) for shape in ([len(words)], [6], [])))
    for buckets, part in zip(ranges, workers.map(job.census, ranges), strict=True):
        save_arrays(job.scratch, **{f"before-{buckets[0]}": total.endings.astype(np.int32)})
        total = _Census(*map(np.add, total, part))

    # [length - 1, word]: the first state of that length whose last word it is.
    states = np.vstack([np.ones(len(words), int), total.endings])[: order - 1]
    states[:, [UNKNOWN, END]] = 0
    first_of_length = 1 + offsets_of(states.sum(axis=1))
    first_state = first_of_length[:-1, None] + np.pad(states, [(0, 0), (1, 0)]).cumsum(axis=1)
    check_size(int(first_of_length[-1]), int(total.slots.sum()))
    probabilities = _unigram_probabilities(total.endings[0] if order > 1 else counts)
    discounts = np.array(list(map(_discounts, total.count_of_counts)))
    save_arrays(job.scratch, first_state=first_state, discounts=discounts, unigrams=probabilities)

    unigrams = np.zeros(len(words), ARC)
    unigrams["word"], unigrams["score"] = np.arange(len(words)), np.log(probabilities)
    unigrams["score"][START] = 0
    if order > 1:
        unigrams["state"] = np.where(states[0], first_state[0, :-1], NO_CONTEXT)
    sizes = np.append(len(words), total.endings.sum(axis=1))
    save_words(folder / "words.txt", words)
    save_arrays(
        folder, unigrams=unigrams, order=np.array([order]), sizes=sizes, lengths=first_of_length
    )
    _write_states(workers.map(job.automata, ranges), offsets_of(total.slots), folder)
    discard(job.scratch)


def _write_states(
    parts: Iterable[list[tuple[Automaton, Array, int]]], next_slot: Array, folder: Path
) -> None:
    arcs, states, oldest = (ArrayFile(folder, name) for name in ("arcs", "states", "oldest"))
    arcs.write(np.zeros(0, ARC))
    states.write(np.zeros(1, STATE))
    oldest.write(np.zeros(1, np.int32))
    for orders in parts:
        for n, (part, first_words, first_state) in enumerate(orders):
            part.states["first"] += np.uint32(next_slot[n])
            arcs.write(part.arcs, next_slot[n])
            states.write(part.states[:-1], first_state)
            oldest.write(first_words, first_state)
            next_slot[n] += len(part.arcs)
    states.write(np.array([(0, next_slot[-1], 0, 0)], STATE))


def _vocabulary(corpus: Corpus) -> tuple[list[str], Array, Array]:
    """The model's words by frequency, each corpus word's id among them, and their counts."""
    if not len(corpus.rows.values):
        raise HybridMTError("A language model cannot be estimated from empty text.")
    counts = corpus.counts()
    used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    words = [corpus.words[word] for word in used.tolist()]
    for reserved in set(SPECIAL_WORDS).intersection(words):
        position = np.argmax(corpus.rows.values == corpus.words.index(reserved))
        raise HybridMTError(
            f"Line {np.searchsorted(corpus.rows.offsets, position, side='right')} has the word "
            f"{reserved}, which language models reserve."
        )
    new_ids = np.zeros(len(counts), np.int32)
    new_ids[used] = len(SPECIAL_WORDS) + np.arange(len(used))
    return SPECIAL_WORDS + words, new_ids, np.append([0, len(corpus), len(corpus)], counts[used])


def _unigram_probabilities(counts: Array) -> Array:
    """Interpolated with the uniform distribution over all words but <s>."""
    words, none = np.arange(len(counts)), np.zeros(len(counts), int)
    counts = np.where(words == START, 0, counts)
    ngrams = Counted(words, none, none, counts, none[:1])
    uniform = np.array([1 / (len(counts) - 1)])
    return _interpolate(ngrams, _discounts(_count_of_counts(counts)), uniform)[0]


def _interpolate(ngrams: Counted, discounts: Array, lower: Array) -> tuple[Array, Array]:
    """p(w | h) = (c(hw) - D) / c(h) + backoff(h) p(w | h without its first word); and backoff."""
    discount = discounts[np.minimum(ngrams.counts, 3)]
    total = np.bincount(ngrams.context, ngrams.counts)
    backoff = np.bincount(ngrams.context, discount) / total
    own = (ngrams.counts - discount) / total[ngrams.context]
    return own + backoff[ngrams.context] * lower[ngrams.suffix], backoff


def _count_of_counts(counts: Array) -> Array:
    return np.bincount(np.minimum(counts, 5), minlength=6)


def _discounts(n: Array) -> Array:
    """D_k = k - (k + 1) Y n_(k+1) / n_k for counts 0 to 3, where Y = n_1 / (n_1 + 2 n_2)."""
    if not n[1:4].all():
        return FALLBACK_DISCOUNTS
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[2:5] / n[1:4]
    return np.append(0.0, discounts) if (discounts > 0).all() else FALLBACK_DISCOUNTS


@kernel
def _next_states(words: Array, unused: Array) -> Array:
    states = np.full(len(words), NO_CONTEXT, np.int64)
    for ngram, word in enumerate(words):
        if word != END:
            states[ngram] = unused[word]
            unused[word] += 1
    return states


@loop
def _add_arcs(part: Automaton, ngrams: Counted, scores: Array, next_states: Array) -> None:
    for ngram, word in enumerate(ngrams.word):
        add_arc(part, ngrams.context[ngram], word, scores[ngram], next_states[ngram])
