"""Compiled writing of words and numbers. Each `put` returns the position after what it wrote."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from xopen import xopen

from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.jit import inline, loop
from hybrid_mt.runtime.parallel import cores
from hybrid_mt.text.fields import LOWER_E, MINUS, NEWLINE, POINT, SPACE, ZERO

NUMBER_BYTES = 18  # the most that `put_float` writes, with a separator
_POWERS = 10.0 ** np.arange(54)  # enough to scale the least float32 to 8 digits


def open_for_writing(path: Path, threads: int) -> IO[bytes]:
    """Compressed as its name says, for speed rather than size."""
    return xopen(path, "wb", compresslevel=1, threads=cores(threads) - 1)


def spellings(words: Sequence[str]) -> Ragged:
    """The bytes of words, or of anything else without a line feed."""
    text = np.frombuffer("\n".join([*words, ""]).encode(errors="surrogatepass"), np.uint8)
    is_end = text == NEWLINE
    return Ragged(text[~is_end], np.append(0, np.flatnonzero(is_end) - np.arange(len(words))))


@inline
def put_byte(out: Array, at: int, byte: int) -> int:
    out[np.uint64(at)] = byte  # a signed index would be tested for counting from the end
    return at + 1


@inline
def put_words(out: Array, at: int, spelled: Ragged, words: Array) -> int:
    for index in range(len(words)):
        if index:
            at = put_byte(out, at, SPACE)
        for position in range(spelled.offsets[words[index]], spelled.offsets[words[index] + 1]):
            at = put_byte(out, at, spelled.values[np.uint64(position)])
    return at


@inline
def put_int(out: Array, at: int, value: int, width: int) -> int:
    """A non-negative integer, padded with zeros to `width`."""
    while value >= _POWERS[width]:
        width += 1
    rest, ten = np.uint64(value), np.uint64(10)  # unsigned numbers divide faster
    for position in range(at + width - 1, at - 1, -1):
        put_byte(out, position, ZERO + int(rest % ten))
        rest //= ten
    return at + width


@loop
def put_float(out: Array, at: int, value: float) -> int:
    """A finite float32 below 10^8, to the 8 significant digits that it is worth."""
    if value == 0:
        return put_byte(out, at, ZERO)
    if value < 0:
        at, value = put_byte(out, at, MINUS), -value
    shift = 0
    while value * _POWERS[shift] < 1e7:
        shift += 1
    digits, scientific = int(value * _POWERS[shift] + 0.5), shift > 12
    decimals = 7 if scientific else shift
    # All digits go one place to the right, and those before the point come back.
    end = put_int(out, at + 1, digits, max(8, decimals + 1))
    for position in range(at, end - decimals - 1):
        out[position] = out[position + 1]
    out[end - decimals - 1] = POINT
    while out[end - 1] == ZERO:
        end -= 1
    end -= out[end - 1] == POINT
    if scientific:
        end = put_byte(out, put_byte(out, end, LOWER_E), MINUS)
        end = put_int(out, end, shift - 7, 2)
    return end
