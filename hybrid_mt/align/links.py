"""Word alignments, and the `i-j` form in which files hold them.

Links are a `Ragged` with a row for each sentence pair and values of shape [links, 2]: the source
position and the target position, counted from 0.
"""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from hybrid_mt.runtime.arrays import Array, Ragged, joined
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.jit import inline, kernel, loop
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.fields import MINUS, NEWLINE, SPACE, Fields, read_digits, read_fields
from hybrid_mt.text.writing import put_byte, put_int

LINK_BYTES = 22  # the most that one link and its separator take


@dataclass(frozen=True)
class Bitext:
    source: Corpus
    target: Corpus
    links: Ragged

    def __post_init__(self) -> None:
        sizes = len(self.source), len(self.target), self.links.size
        if len(set(sizes)) > 1:
            raise HybridMTError(
                "The source, the target and the alignment differ in length: "
                "{:,}, {:,} and {:,} lines.".format(*sizes)
            )
        for start, end in self.links.shards():
            links = self.links.slice(start, end)
            sides = [side.rows.slice(start, end).lengths for side in (self.source, self.target)]
            row = links.row_of_value
            if (outside := (links.values >= np.stack(sides, axis=1)[row]).any(axis=1)).any():
                raise HybridMTError(
                    f"Line {start + row[np.argmax(outside)] + 1} of the alignment links a word "
                    "past the end of its sentence."
                )

    @classmethod
    def load(cls, folder: Path) -> "Bitext":
        sides = Corpus.load(folder / "source"), Corpus.load(folder / "target")
        return cls(*sides, Ragged.load(folder, "links"))

    def with_reverse_of(self, other: "Bitext") -> "Bitext":
        """Followed by a bitext of the other direction, turned around."""
        return Bitext(
            Corpus.concatenate([self.source, other.target]),
            Corpus.concatenate([self.target, other.source]),
            Ragged.concatenate([self.links, flipped(other.links)]),
        )

    def save(self, folder: Path) -> None:
        self.source.save(folder / "source")
        self.target.save(folder / "target")
        self.links.save(folder, "links")


def flipped(links: Ragged) -> Ragged:
    parts = (links.slice(*shard).values[:, ::-1].copy() for shard in links.shards())
    return Ragged(joined(parts), links.offsets)


def no_links(rows: int) -> Ragged:
    return Ragged(np.zeros((0, 2), np.int32), np.zeros(rows + 1, np.int64))


def read_links(path: Path) -> Ragged:
    parts = (
        Ragged(parse_links(fields, np.arange(len(fields.starts))), fields.offsets)
        for fields in read_fields(path)
    )
    return Ragged.concatenate(chain([no_links(0)], parts))


def parse_links(fields: Fields, which: Array) -> Array:
    links = _parse(fields.text, fields.starts[which], fields.ends[which])
    if (broken := links[:, 0] < 0).any():
        raise fields.field_error(which[np.argmax(broken)], "is not a link such as 3-4")
    return links


@kernel
def _parse(text: Array, starts: Array, ends: Array) -> Array:
    links = np.full((len(starts), 2), -1, np.int32)
    for field in range(len(starts)):
        dash, source = read_digits(text, starts[field], 0.0)
        if dash > starts[field] and text[dash] == MINUS:
            end, target = read_digits(text, dash + 1, 0.0)
            if dash + 1 < end == ends[field] and max(source, target) < 2**31:
                links[field, 0], links[field, 1] = source, target
    return links


def write_links(links: Ragged, file: IO[bytes]) -> None:
    out = np.empty(LINK_BYTES * len(links.values) + links.size, np.uint8)
    file.write(out[: _format(out, links)].data)


@loop
def _format(out: Array, links: Ragged) -> int:
    at = 0
    for row in range(len(links.offsets) - 1):
        at = put_byte(out, put_links(out, at, links, row), NEWLINE)
    return at


@inline
def put_links(out: Array, at: int, links: Ragged, row: int) -> int:
    for link in range(links.offsets[row], links.offsets[row + 1]):
        if link > links.offsets[row]:
            at = put_byte(out, at, SPACE)
        at = put_byte(out, put_int(out, at, links.values[link, 0], 1), MINUS)
        at = put_int(out, at, links.values[link, 1], 1)
    return at
