"""Phrase pairs that are consistent with a word alignment (Koehn, Och and Marcu 2003)."""

from typing import NamedTuple

import numpy as np

from hybrid_mt.align.links import Bitext
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.hashing import hash_spans, mix, number_keys, pair_keys
from hybrid_mt.runtime.jit import inline, kernel


class Occurrences(NamedTuple):
    """Spans are positions in the whole corpus, and `links` is a span of the sorted links."""

    source: Array  # [2, occurrences]: starts and ends
    target: Array
    links: Array


def corpus_links(bitext: Bitext) -> Array:
    """The distinct links as positions in the whole corpus, sorted by target and then by source."""
    sentence = bitext.links.row_of_value
    source = bitext.links.values[:, 0] + bitext.source.rows.offsets[sentence]
    target = bitext.links.values[:, 1] + bitext.target.rows.offsets[sentence]
    keys = np.sort(pair_keys(target, source))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.stack([keys & 0xFFFFFFFF, keys >> 32], axis=1)


def find_phrases(bitext: Bitext, links: Array, max_length: int) -> Occurrences:
    source, target = bitext.source.rows, bitext.target.rows
    first_link = np.searchsorted(links[:, 1], np.arange(len(target.values) + 1))
    # The first and last target word of each source word; first > last if it has none.
    reach = np.empty((2, len(source.values)), np.int64)
    reach[0], reach[1] = len(target.values), -1
    np.minimum.at(reach[0], links[:, 0], links[:, 1])
    np.maximum.at(reach[1], links[:, 0], links[:, 1])
    arguments = source.offsets, target.offsets, links, first_link, reach, max_length
    spans = np.empty((4, _scan(*arguments, np.empty((4, 0), np.int64))), np.int64)
    _scan(*arguments, spans)
    return Occurrences(spans[:2], spans[2:], first_link[spans[2:]])


@kernel
def _scan(
    source: Array,
    target: Array,
    links: Array,
    first_link: Array,
    reach: Array,
    limit: int,
    out: Array,
) -> int:
    """Count the occurrences, and write as many as `out` has room for."""
    found = 0
    for sentence in range(len(target) - 1):
        for start in range(target[sentence], target[sentence + 1]):
            low, high = source[sentence + 1], -1  # the source words that the span is linked to
            for end in range(start + 1, min(start + limit, target[sentence + 1]) + 1):
                for link in range(first_link[end - 1], first_link[end]):
                    low, high = min(low, links[link, 0]), max(high, links[link, 0])
                if high < 0 or high - low >= limit or not _stays_in(reach, low, high, start, end):
                    continue
                # The source side may also take in the unlinked words at its edges.
                for left in range(low, max(high - limit, source[sentence] - 1), -1):
                    if left < low and reach[1, left] >= 0:
                        break
                    for right in range(high, min(left + limit, source[sentence + 1])):
                        if right > high and reach[1, right] >= 0:
                            break
                        if found < out.shape[1]:
                            out[0, found], out[1, found] = left, right + 1
                            out[2, found], out[3, found] = start, end
                        found += 1
    return found


@inline
def _stays_in(reach: Array, low: int, high: int, start: int, end: int) -> bool:
    inside = True
    for word in range(low, high + 1):
        inside &= reach[1, word] < 0 or (start <= reach[0, word] and reach[1, word] < end)
    return inside


def number_phrases(rows: Ragged, spans: Array) -> Array:
    return number_keys(hash_spans(rows.values, spans[0], spans[1]))[0]


def typical_occurrences(pair: Array, occurrences: Occurrences, links: Array) -> Array:
    """For each pair, an occurrence with its most frequent inner alignment."""
    variant, example = number_keys(_hash_alignments(pair, occurrences, links))
    by_count = example[np.argsort(-np.bincount(variant), kind="stable")]
    best = by_count[number_keys(pair[by_count].astype(np.int64))[1]]
    typical = np.empty(len(best), np.int64)
    typical[pair[best]] = best
    return typical


@kernel
def _hash_alignments(pair: Array, occurrences: Occurrences, links: Array) -> Array:
    hashes = np.empty(len(pair), np.int64)
    for index in range(len(pair)):
        state = mix(0, pair[index])
        for link in range(occurrences.links[0, index], occurrences.links[1, index]):
            source = links[link, 0] - occurrences.source[0, index]
            state = mix(state, source << 32 | links[link, 1] - occurrences.target[0, index])
        hashes[index] = state
    return hashes
