"""Compiled reading of files made of words and numbers: corpora, ARPA files, phrase tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.hashing import hash_spans, number_keys
from hybrid_mt.runtime.jit import inline, kernel
from hybrid_mt.text.reading import BLOCK_BYTES, STANDARD_INPUT, Block, place, read_blocks

SPACE, NEWLINE, MINUS, PLUS, POINT, ZERO, LOWER_E, BAR = b" \n-+.0e|"
_TAB, _RETURN = b"\t\r"


class Vocabulary(dict[str, int]):
    """Numbers the words that it is asked for, from 0."""

    def __missing__(self, word: str) -> int:
        self[word] = len(self)
        return len(self) - 1


@dataclass(frozen=True)
class Fields:
    """A block of lines, cut at spaces and tabs. Field f is `text[starts[f]:ends[f]]`."""

    path: Path
    block: Block
    text: Array
    starts: Array
    ends: Array
    offsets: Array  # line i has the fields offsets[i] to offsets[i + 1]

    @classmethod
    def of(cls, block: Block, path: Path = STANDARD_INPUT) -> "Fields":
        text = np.frombuffer(bytearray(block.data), np.uint8)
        return cls(path, block, text, *_cut(text, block.data.count(b"\n")))

    def string(self, field: int) -> str:
        return self.block.data[self.starts[field] : self.ends[field]].decode()

    def line(self, line: int) -> str:
        return " ".join(map(self.string, range(self.offsets[line], self.offsets[line + 1])))

    def ids(self, fields: Array, vocabulary: Vocabulary) -> Array:
        """The given fields as numbered words."""
        words, local = self.distinct(fields)
        return np.fromiter(map(vocabulary.__getitem__, words), np.int32)[local]

    def distinct(self, fields: Array | slice) -> tuple[list[str], Array]:
        """The distinct ones among the given fields, and each field's number among those."""
        starts, ends = self.starts[fields], self.ends[fields]
        numbers, first = number_keys(hash_spans(self.text, starts, ends))
        # Each with the byte after it, which becomes a line feed.
        words = Ragged.gather(self.text, starts[first], ends[first] - starts[first] + 1)
        words.values[words.offsets[1:] - 1] = NEWLINE
        return str(words.values.data, "utf-8", "surrogatepass").split("\n")[:-1], numbers

    def numbers(self, fields: Array) -> Array:
        """The given fields as floats."""
        numbers = _parse_numbers(self.text, self.starts[fields], self.ends[fields])
        for index in np.flatnonzero(~(np.abs(numbers) < np.finfo(np.float32).max)):
            if self.string(fields[index]) != "-inf":  # the logarithm of zero
                raise self.field_error(fields[index], "is not a number")
            numbers[index] = -np.inf
        return numbers

    def columns(self, lines: Array, count: int) -> list[Ragged]:
        """The fields of the first `count` columns between `|||`; a missing column is empty."""
        bars = np.flatnonzero(self.ends - self.starts == 3)
        for shift in range(3):
            bars = bars[self.text[self.starts[bars] + shift] == BAR]
        bars = np.append(bars, len(self.starts))
        start, line_end = self.offsets[lines], self.offsets[lines + 1]
        columns = []
        for _ in range(count):
            end = np.minimum(bars[np.searchsorted(bars, start)], line_end)
            columns.append(Ragged.ranges(start, end - start))
            start = np.minimum(end + 1, line_end)
        return columns

    def line_of(self, fields: Array | int) -> Array:
        return np.asarray(np.searchsorted(self.offsets, fields, side="right") - 1)

    def error(self, line: int, problem: str) -> HybridMTError:
        return HybridMTError(f"{place(self.path, self.block.first_line + line)}: {problem}.")

    def field_error(self, field: int, problem: str) -> HybridMTError:
        return self.error(int(self.line_of(field)), f"'{self.string(field)}' {problem}")

    def require(self, holds: Array | np.bool_, lines: Array, problem: str) -> None:
        """Raise `problem` for the first of `lines` for which `holds` is false."""
        if not holds.all():
            raise self.error(lines[np.argmin(holds)], problem)


def read_fields(
    path: Path, size: int = BLOCK_BYTES, eager: bool = False, encoding: str | None = None
) -> Iterator[Fields]:
    return (Fields.of(block, path) for block in read_blocks(path, size, eager, encoding))


@kernel
def _cut(text: Array, lines: int) -> tuple[Array, Array, Array]:
    starts = np.empty(len(text) // 2 + 1, np.int64)
    ends = np.empty_like(starts)
    offsets = np.zeros(lines + 1, np.int64)
    fields = line = start = 0
    for position, byte in enumerate(text):
        if byte in (SPACE, NEWLINE, _TAB, _RETURN):
            if position > start:
                starts[fields], ends[fields] = start, position
                fields += 1
            start = position + 1
            if byte == NEWLINE:
                line += 1
                offsets[line] = fields
    return starts[:fields], ends[:fields], offsets


@inline
def read_digits(text: Array, position: int, value: float) -> tuple[int, float]:
    """Append the digits at `position` to `value`; returns where they end, and the new value."""
    while ZERO <= text[position] <= ZERO + 9:
        value = 10.0 * value + (text[position] - ZERO)
        position += 1
    return position, value


@inline
def _read_sign(text: Array, position: int) -> tuple[int, float]:
    if text[position] == MINUS:
        return position + 1, -1.0
    return position + (text[position] == PLUS), 1.0


@kernel
def _parse_numbers(text: Array, starts: Array, ends: Array) -> Array:
    """Decimal numbers with optional exponents; NaN for anything else."""
    numbers = np.full(len(starts), np.nan)
    for field in range(len(starts)):
        start, sign = _read_sign(text, starts[field])
        point, digits = read_digits(text, start, 0.0)
        end, decimals = point, 0
        if text[point] == POINT:
            end, digits = read_digits(text, point + 1, digits)
            decimals = end - point - 1
        valid = point - start + decimals > 0
        exponent = 0.0
        if text[end] | 32 == LOWER_E:
            start, exponent_sign = _read_sign(text, end + 1)
            end, exponent = read_digits(text, start, 0.0)
            exponent *= exponent_sign
            valid &= end > start
        if valid and end == ends[field]:
            numbers[field] = sign * digits * 10.0 ** int(max(min(exponent - decimals, 99), -99))
    return numbers
