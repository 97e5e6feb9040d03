"""Compiled writing of words and numbers. Each `put` returns the position after what it wrote."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from xopen import xopen

from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.jit import inline, loop
from hybrid_mt.runtime.parallel import cores
from hybrid_mt.text.fields import LOWER_E, MINUS, POINT, SPACE, ZERO

NUMBER_BYTES = 18  # the most that `put_float` writes, with a separator


def open_for_writing(path: Path, threads: int) -> IO[bytes]:
    """Compressed as its name says, for speed rather than size."""
    return xopen(path, "wb", compresslevel=1, threads=cores(threads) - 1)


def spellings(words: Sequence[str]) -> Ragged:
    encoded = [word.encode() for word in words]
    text = np.frombuffer(bytearray(b"".join(encoded)), np.uint8)
    return Ragged(text, offsets_of([len(word) for word in encoded]))


@inline
def put_byte(out: Array, at: int, byte: int) -> int:
    out[at] = byte
    return at + 1


@inline
def put_word(out: Array, at: int, spelled: Ragged, word: int) -> int:
    for position in range(spelled.offsets[word], spelled.offsets[word + 1]):
        at = put_byte(out, at, spelled.values[position])
    return at


@inline
def put_words(out: Array, at: int, spelled: Ragged, words: Array) -> int:
    for index in range(len(words)):
        if index:
            at = put_byte(out, at, SPACE)
        at = put_word(out, at, spelled, words[index])
    return at


@inline
def put_int(out: Array, at: int, value: int, width: int) -> int:
    """A non-negative integer, padded with zeros to `width`."""
    digits, rest = 1, value
    while rest >= 10:
        digits, rest = digits + 1, rest // 10
    width = max(width, digits)
    for position in range(at + width - 1, at - 1, -1):
        out[position] = ZERO + value % 10
        value //= 10
    return at + width


@loop
def put_float(out: Array, at: int, value: float) -> int:
    """A finite number below 10^8, to the 8 significant digits that a float32 is worth."""
    if value == 0:
        return put_byte(out, at, ZERO)
    if value < 0:
        at, value = put_byte(out, at, MINUS), -value
    exponent = math.floor(math.log10(value))
    digits = int(value * 10.0 ** (7 - exponent) + 0.5)
    scientific = exponent < -5
    decimals = 7 if scientific else 7 - exponent
    while decimals > 0 and digits % 10 == 0:
        digits, decimals = digits // 10, decimals - 1
    unit = 10**decimals
    at = put_int(out, at, digits // unit, 1)
    if decimals:
        at = put_int(out, put_byte(out, at, POINT), digits % unit, decimals)
    if scientific:
        at = put_byte(out, put_byte(out, at, LOWER_E), MINUS)
        at = put_int(out, at, -exponent, 2)
    return at
