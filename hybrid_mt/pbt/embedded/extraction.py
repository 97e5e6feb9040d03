"""Phrase pairs that are consistent with a word alignment (Koehn, Och and Marcu 2003).

A pair is a record: one row of int32 that can be spilled and regrouped without its corpus.
"""

from typing import NamedTuple

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.hashing import ABSENT, mix, pair_keys
from hybrid_mt.runtime.jit import inline, kernel

# A record's last columns; before them are the source, the target and a bit for each possible link.
SOURCE_WEIGHT, TARGET_WEIGHT, COUNT = -3, -2, -1  # the lexical weights are float32


class Shard(NamedTuple):
    source: Ragged
    target: Ragged
    links: Array  # distinct, as positions in the whole shard, sorted by target and then by source

    @classmethod
    def of(cls, source: Ragged, target: Ragged, links: Ragged) -> "Shard":
        sentence = links.row_of_value
        keys = np.sort(
            pair_keys(
                links.values[:, 1] + target.offsets[sentence],
                links.values[:, 0] + source.offsets[sentence],
            )
        )
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return cls(source, target, np.stack([keys & 0xFFFFFFFF, keys >> 32], axis=1))


def phrase_records(shard: Shard, log_factors: list[Array], limit: int) -> Array:
    """One for each occurrence. `log_factors` has each side's lexical factor by token."""
    source, target, links = shard
    first_link = np.searchsorted(links[:, 1], np.arange(len(target.values) + 1))
    # The first and last target word of each source word; first > last if it has none.
    reach = np.empty((2, len(source.values)), np.int64)
    reach[0], reach[1] = len(target.values), -1
    np.minimum.at(reach[0], links[:, 0], links[:, 1])
    np.maximum.at(reach[1], links[:, 0], links[:, 1])
    arguments = source.offsets, target.offsets, links, first_link, reach, limit
    spans = np.empty((4, _scan(*arguments, np.empty((4, 0), np.int64))), np.int64)
    _scan(*arguments, spans)
    records = _records(shard, first_link, spans, limit)
    for side, column in enumerate((SOURCE_WEIGHT, TARGET_WEIGHT)):
        before = np.append(0, np.cumsum(log_factors[side]))
        weights = np.exp(before[spans[2 * side + 1]] - before[spans[2 * side]])
        records[:, column] = weights.astype(np.float32).view(np.int32)
    return records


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


@kernel
def _records(shard: Shard, first_link: Array, spans: Array, limit: int) -> Array:
    records = np.zeros((spans.shape[1], 2 * limit + (limit * limit + 31) // 32 + 3), np.int32)
    source, target, links = shard.source.values, shard.target.values, shard.links
    for row in range(len(records)):
        left, right, start, end = spans[0, row], spans[1, row], spans[2, row], spans[3, row]
        for word in range(limit):
            records[row, word] = source[left + word] if left + word < right else ABSENT
            records[row, limit + word] = target[start + word] if start + word < end else ABSENT
        for link in range(first_link[start], first_link[end]):
            bit = (links[link, 1] - start) * limit + links[link, 0] - left
            records[row, 2 * limit + (bit >> 5)] |= 1 << (bit & 31)
        records[row, COUNT] = 1
    return records


@kernel
def hash_columns(records: Array, start: int, end: int, is_phrase: bool) -> Array:
    """For a phrase's columns, the same as `hash_spans` of its words."""
    hashes = np.empty(len(records), np.int64)
    for row in range(len(records)):
        state = 0
        for column in range(start, end):
            if is_phrase and records[row, column] == ABSENT:
                break
            state = mix(state, records[row, column])
        hashes[row] = state
    return hashes


def phrases_of(columns: Array) -> Ragged:
    present = columns != ABSENT
    return Ragged(columns[present], offsets_of(np.count_nonzero(present, axis=1)))


@kernel
def links_of(records: Array, limit: int) -> Ragged:
    offsets = np.zeros(len(records) + 1, np.int64)
    links = np.empty((len(records) * 2 * limit + limit * limit, 2), np.int32)
    found = 0
    for row in range(len(records)):
        if found + limit * limit > len(links):
            links = np.concatenate((links, links))
        for target in range(limit):
            if records[row, limit + target] == ABSENT:
                break
            for source in range(limit):
                bit = target * limit + source
                links[found, 0], links[found, 1] = source, target
                found += records[row, 2 * limit + (bit >> 5)] >> (bit & 31) & 1
        offsets[row + 1] = found
    return Ragged(links[:found], offsets)
