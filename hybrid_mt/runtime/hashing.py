"""Numbering words, n-grams and phrases without sorting them."""

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.jit import inline, kernel, loop

ABSENT = -1


@inline
def mix(state: int, value: int) -> int:
    """Fold `value` into a 63-bit hash, with the finalizer of SplitMix64."""
    x = (np.uint64(state) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(value)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@inline
def home_slot(key: int, mask: int) -> int:
    """Where probing for `key` starts in a table of `mask + 1` slots (Fibonacci hashing)."""
    x = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64((x >> np.uint64(32)) ^ (x >> np.uint64(11))) & mask  # type: ignore[return-value]


@loop
def table_size(entries: int) -> int:
    """A power of two that leaves at least a third of the slots free."""
    size = 16
    while 2 * size < 3 * entries:
        size *= 2
    return size


@kernel
def number_keys(keys: Array) -> tuple[Array, Array]:
    """Number the distinct int64 keys in order of first appearance; ABSENT stays ABSENT.

    Returns each key's number, and the position at which each number first appears.
    """
    slots = np.full(table_size(len(keys)), ABSENT, np.int32)
    mask = len(slots) - 1
    numbers = np.full(len(keys), ABSENT, np.int32)
    first = np.empty(len(keys), np.int64)
    distinct_keys = np.empty(len(keys), np.int64)
    distinct = 0
    for position, key in enumerate(keys):
        if key == ABSENT:
            continue
        slot = home_slot(key, mask)
        while slots[slot] != ABSENT and distinct_keys[slots[slot]] != key:
            slot = (slot + 1) & mask
        if slots[slot] == ABSENT:
            slots[slot] = distinct
            first[distinct] = position
            distinct_keys[distinct] = key
            distinct += 1
        numbers[position] = slots[slot]
    return numbers, first[:distinct].copy()


@inline
def find_hash(hashes: Array, wanted: int) -> int:
    """Its place among sorted ones, or ABSENT. They are spread evenly, so it can be guessed."""
    last, at = len(hashes) - 1, 0
    for _ in range(4):
        at = min(max(at + int((wanted - hashes[at]) * (last / 2.0**63)), 0), last)
    while at < last and hashes[at] < wanted:
        at += 1
    while at > 0 and hashes[at] > wanted:
        at -= 1
    return at if hashes[at] == wanted else ABSENT


@kernel
def find_hashes(hashes: Array, wanted: Array) -> Array:
    places = np.empty(len(wanted), np.int64)
    for index in range(len(wanted)):
        places[index] = find_hash(hashes, wanted[index])
    return places


def pair_keys(left: Array, right: Array) -> Array:
    """One int64 key for each pair of non-negative int32 numbers."""
    keys: Array = left.astype(np.int64) << 32 | right
    return keys


@kernel
def hash_spans(values: Array, starts: Array, ends: Array) -> Array:
    hashes = np.empty(len(starts), np.int64)
    for span in range(len(starts)):
        state = 0
        for position in range(starts[span], ends[span]):
            state = mix(state, values[position])
        hashes[span] = state
    return hashes


def hash_rows(rows: Ragged) -> Array:
    return hash_spans(rows.values, rows.offsets[:-1], rows.offsets[1:])
