"""Lines from users' files, which may be compressed. Only a line feed ends a line."""

import codecs
import io
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

from xopen import xopen

from hybrid_mt.runtime.errors import HybridMTError

STANDARD_INPUT = Path("-")
UTF8, ALL_FILES = "utf-8", "*"
BLOCK_BYTES = 1 << 24
MAX_LINE_BYTES = 1_000_000


class Block(NamedTuple):
    """Whole lines of valid UTF-8, each with its line feed."""

    data: bytes
    first_line: int

    def lines(self) -> list[str]:
        return self.data.decode().replace("\r\n", "\n").split("\n")[:-1]


def place(path: Path, line: int) -> str:
    return f"{'Standard input' if path == STANDARD_INPUT else path}, line {line}"


def encoding_name(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise HybridMTError(f"There is no encoding '{name}'; try one such as cp1252.") from None
    return codecs.lookup(name).name


def parse_encodings(options: Iterable[str]) -> dict[str, str]:
    """By file, from the values of `--encoding`: NAME for all files, or FILE=NAME."""
    parts = (option.rpartition("=") for option in options)
    return {file or ALL_FILES: encoding_name(name) for file, _, name in parts}


def read_blocks(
    path: Path, size: int = BLOCK_BYTES, eager: bool = False, encoding: str | None = None
) -> Iterator[Block]:
    """Blocks of about `size` bytes; with `eager`, whatever a pipe holds, without waiting.

    `encoding` is None for a kind of file that is always UTF-8.
    """
    line = 1
    for data in _whole_lines(path, size, eager, encoding or UTF8):
        # Files joined with `cat` have a byte-order mark wherever one of them began.
        data = data.replace(codecs.BOM_UTF8, b"")
        if fault := _find_fault(data, path, encoding, line == 1):
            raise HybridMTError(f"{place(path, line + data.count(10, 0, fault[0]))}: {fault[1]}.")
        yield Block(data if data.endswith(b"\n") else data + b"\n", line)
        line += data.count(b"\n")


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    return chain.from_iterable(map(Block.lines, read_blocks(path, encoding=encoding)))


def _whole_lines(path: Path, size: int, eager: bool, encoding: str) -> Iterator[bytes]:
    try:
        source = sys.stdin.buffer if path == STANDARD_INPUT else path
        with xopen(source, "rb", threads=0) as file:
            if encoding != UTF8:
                yield from _recoded(file, 0 if eager else size, encoding)
                return
            read = file.read1 if eager else file.read  # type: ignore[attr-defined]
            while data := read(size):
                if not data.endswith(b"\n"):
                    data += file.readline(MAX_LINE_BYTES + 1)
                yield data
    except FileNotFoundError:
        raise HybridMTError(f"{path} does not exist.") from None
    except Exception as error:  # each of xopen's decompressors has an error class of its own
        reason = getattr(error, "strerror", None) or error
        raise HybridMTError(f"{path} cannot be read: {reason}.") from None


def _recoded(file: IO[bytes], size: int, encoding: str) -> Iterator[bytes]:
    """What cannot be decoded becomes a NUL, which is then reported with its line."""
    text = io.TextIOWrapper(file, encoding, errors="replace", newline="\n")
    while lines := text.read(size) + text.readline(MAX_LINE_BYTES + 1):
        yield lines.replace("\ufffd", "\0").encode()


def _find_fault(
    data: bytes, path: Path, encoding: str | None, is_first: bool
) -> tuple[int, str] | None:
    """Its position, and what it is."""
    if is_first and data.count(b"\r") > 1 and b"\n" not in data:
        return 0, "lines seem to end in carriage returns alone; save the text with line feeds"
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        if (end := data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)) < 0:
            return start, f"this line is longer than the limit of {MAX_LINE_BYTES:,} bytes"
        start = end + 1
    try:
        data.decode()
        position = data.find(b"\0")  # valid UTF-8, but a sign of UTF-16 or of a binary file
    except UnicodeDecodeError as error:
        position = error.start
    if position < 0:
        return None
    option = f", or name its encoding with --encoding {path}=NAME" if encoding else ""
    return position, f"this is not {(encoding or UTF8).upper()} text; save it as UTF-8{option}"


def even_sample(lines: Iterable[str], size: int = 500) -> list[str]:
    """From `size` to twice as many lines that are not blank, of a text whose length is unknown."""
    remaining = filter(str.strip, lines)
    sample, stride, skipped = list(islice(remaining, 2 * size)), 1, 0
    while len(sample) == 2 * size:
        sample, stride, skipped = sample[::2], 2 * stride, stride - 1
        sample += islice(remaining, skipped, skipped + stride * (size - 1) + 1, stride)
    return sample
