"""A phrase table with Moses' four scores: p(s|t), lex(s|t), p(t|s) and lex(t|s)."""

import numpy as np

from hybrid_mt.align.links import Bitext
from hybrid_mt.pbt.embedded.extraction import (
    corpus_links,
    find_phrases,
    number_phrases,
    typical_occurrences,
)
from hybrid_mt.pbt.settings import ExtractSettings, Smoothing
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.hashing import number_keys, pair_keys
from hybrid_mt.text.corpus import Corpus

_GOOD_TURING_COUNTS = 10  # as in Moses, larger counts are trusted


def extract_table(bitext: Bitext, settings: ExtractSettings) -> PhraseTable:
    links = corpus_links(bitext)
    found = find_phrases(bitext, links, settings.max_length)
    if not found.source.size:
        raise HybridMTError("No phrase pairs can be extracted: the alignment has too few links.")
    source = number_phrases(bitext.source.rows, found.source)
    target = number_phrases(bitext.target.rows, found.target)
    pair = number_keys(pair_keys(source, target))[0]
    example = typical_occurrences(pair, found, links)
    example = example[np.argsort(source[example], kind="stable")]
    counts = np.stack([np.bincount(ids)[ids[example]] for ids in (target, source, pair)], axis=1)
    source, target = source[example], target[example]
    source_spans, target_spans, link_spans = (spans[:, example] for spans in found)

    source_words, target_words = bitext.source.rows.values, bitext.target.rows.values
    scores = np.stack(
        [
            _conditional(counts[:, 2], counts[:, 0], target, source, settings.smoothing),
            _lexical_weights(source_words, target_words, links, source_spans),
            _conditional(counts[:, 2], counts[:, 1], source, target, settings.smoothing),
            _lexical_weights(target_words, source_words, links[:, ::-1], target_spans),
        ],
        axis=1,
        dtype=np.float32,
    )
    first = offsets_of(np.bincount(source))
    inner = _cut(links, link_spans)
    origins = np.stack([source_spans[0], target_spans[0]], axis=1).repeat(inner.lengths, axis=0)
    return PhraseTable(
        source=Corpus(bitext.source.words, _cut(source_words, source_spans[:, first[:-1]])),
        first=first,
        target=Corpus(bitext.target.words, _cut(target_words, target_spans)),
        scores=scores,
        links=Ragged((inner.values - origins).astype(np.int32), inner.offsets),
        counts=counts.astype(np.int32),
    )


def _cut(values: Array, spans: Array) -> Ragged:
    return Ragged.gather(values, spans[0], spans[1] - spans[0])


def _conditional(
    joint: Array, marginal: Array, given: Array, other: Array, smoothing: Smoothing
) -> Array:
    """p(other | given) for each pair, smoothed as in Foster, Kuhn and Johnson (2006)."""
    pairs_with_count = np.bincount(joint, minlength=_GOOD_TURING_COUNTS + 1).astype(float)
    adjusted = joint.astype(float)
    if smoothing == "good-turing":
        n, k = pairs_with_count + 0.1, np.arange(1, _GOOD_TURING_COUNTS)
        kept = np.maximum.accumulate(np.clip((k + 1) / k * n[k + 1] / n[k], 0.01, 1))
        adjusted *= np.append(kept, 1)[np.minimum(joint, _GOOD_TURING_COUNTS) - 1]
    elif smoothing == "kneser-ney":
        n, k = np.maximum(pairs_with_count, 1), np.arange(1, 4)
        discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
        discount = np.clip(discounts, 0, k - 0.1)[np.minimum(joint, 3) - 1]
        partners = np.bincount(given)[given]
        adjusted += discount * (partners * np.bincount(other)[other] / len(joint) - 1)
    return np.asarray(adjusted / marginal)


def _lexical_weights(words: Array, given: Array, links: Array, spans: Array) -> Array:
    """The product over a span's words of the mean of w(word | given word) over their links.

    A consistent phrase pair holds all the links of its words, so a word's factor is the same in
    every pair that it is part of. An unlinked word counts as linked to NULL.
    """
    fertility = np.bincount(links[:, 0], minlength=len(words))
    unlinked = np.ones(len(given), bool)
    unlinked[links[:, 1]] = False
    linked_words, linked_given = words[links[:, 0]], given[links[:, 1]]
    pair = number_keys(pair_keys(linked_words, linked_given))[0]
    given_total = np.bincount(np.concatenate([linked_given, given[unlinked]]))
    to_null = words[fertility == 0]
    # Moses writes these probabilities with 7 decimals before it uses them.
    by_link = _as_written(np.bincount(pair)[pair] / given_total[linked_given])
    factor = np.bincount(links[:, 0], by_link, len(words)) / np.maximum(fertility, 1)
    factor[fertility == 0] = _as_written(np.bincount(to_null)[to_null] / len(to_null))
    cumulative = np.append(0, np.cumsum(np.log(factor)))
    return np.asarray(np.exp(cumulative[spans[1]] - cumulative[spans[0]]))


def _as_written(probabilities: Array) -> Array:
    return np.asarray(np.maximum(probabilities.round(7), 1e-7))
