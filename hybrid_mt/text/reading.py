"""Lines from users' files, which may be compressed. Only a line feed ends a line."""

import codecs
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from xopen import xopen

from hybrid_mt.runtime.errors import HybridMTError

STANDARD_INPUT = Path("-")
BLOCK_BYTES = 1 << 24


class Block(NamedTuple):
    """Whole lines of valid UTF-8, each with its line feed."""

    data: bytes
    first_line: int

    def lines(self) -> list[str]:
        return [line.removesuffix("\r") for line in self.data.decode().split("\n")[:-1]]


def place(path: Path, line: int) -> str:
    return f"{'Standard input' if path == STANDARD_INPUT else path}, line {line}"


def read_blocks(path: Path, size: int = BLOCK_BYTES, eager: bool = False) -> Iterator[Block]:
    """Blocks of about `size` bytes; with `eager`, whatever a pipe holds, without waiting."""
    line = 1
    for data in _whole_lines(path, size, eager):
        # Files joined with `cat` have a byte-order mark wherever one of them began.
        data = data.replace(codecs.BOM_UTF8, b"")
        if not data.endswith(b"\n"):
            if line == 1 and b"\n" not in data and data.count(b"\r") > 1:
                raise HybridMTError(
                    f"{place(path, 1)}: lines seem to end in carriage returns alone; save the "
                    "text with line feeds."
                )
            data += b"\n"
        _check_utf8(data, path, line)
        yield Block(data, line)
        line += data.count(b"\n")


def _whole_lines(path: Path, size: int, eager: bool) -> Iterator[bytes]:
    try:
        source = sys.stdin.buffer if path == STANDARD_INPUT else path
        with xopen(source, "rb", threads=0) as file:
            read = file.read1 if eager else file.read  # type: ignore[attr-defined]
            while data := read(size):
                if not data.endswith(b"\n"):
                    data += file.readline()
                yield data
    except FileNotFoundError:
        raise HybridMTError(f"{path} does not exist.") from None
    except Exception as error:  # each of xopen's decompressors has an error class of its own
        reason = getattr(error, "strerror", None) or error
        raise HybridMTError(f"{path} cannot be read: {reason}.") from None


def read_lines(path: Path) -> Iterator[str]:
    for block in read_blocks(path):
        yield from block.lines()


def _check_utf8(data: bytes, path: Path, first_line: int) -> None:
    try:
        data.decode()
        fault = data.find(b"\0")  # valid UTF-8, but a sign of UTF-16 or of a binary file
    except UnicodeDecodeError as error:
        fault = error.start
    if fault >= 0:
        line = first_line + data.count(b"\n", 0, fault)
        raise HybridMTError(f"{place(path, line)}: this is not UTF-8 text; save it as UTF-8.")
