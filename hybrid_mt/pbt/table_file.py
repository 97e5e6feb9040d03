"""Moses' phrase table files: `source ||| target ||| scores [||| links [||| counts]]`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from hybrid_mt.align.links import LINK_BYTES, parse_links, put_links
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.jit import inline, loop
from hybrid_mt.runtime.parallel import spans, thread_map
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.fields import BAR, NEWLINE, SPACE, Fields, Vocabulary, read_fields
from hybrid_mt.text.writing import (
    NUMBER_BYTES,
    open_for_writing,
    put_byte,
    put_float,
    put_int,
    put_words,
    spellings,
)


class _Lines(NamedTuple):
    """Some lines of a table, column by column."""

    source: Ragged
    target: Ragged
    scores: Array
    links: Ragged
    counts: Array


def write_table(table: PhraseTable, file: IO[bytes], threads: int = 0) -> None:
    source_words, target_words = spellings(table.source.words), spellings(table.target.words)
    source_bytes, target_bytes = source_words.lengths + 1, target_words.lengths + 1

    def format_span(span: tuple[int, int]) -> Array:
        start, end = span
        phrases = np.searchsorted(table.first, np.arange(start, end), side="right") - 1
        lines = _Lines(
            table.source.rows.take(phrases),
            table.target.rows.slice(start, end),
            table.scores[start:end],
            table.links.slice(start, end),
            table.counts[start:end],
        )
        size = source_bytes[lines.source.values].sum() + target_bytes[lines.target.values].sum()
        size += NUMBER_BYTES * (lines.scores.size + lines.counts.size + end - start)
        out = np.empty(size + LINK_BYTES * len(lines.links.values), np.uint8)
        return out[: _format_lines(out, lines, source_words, target_words)]

    for text in thread_map(format_span, spans(len(table), 1 << 16), threads):
        file.write(text.data)


@inline
def _put_separator(out: Array, at: int) -> int:
    for byte in (SPACE, BAR, BAR, BAR):
        at = put_byte(out, at, byte)
    return at


@inline
def _put_phrase(out: Array, at: int, spelled: Ragged, phrases: Ragged, row: int) -> int:
    words = phrases.values[phrases.offsets[row] : phrases.offsets[row + 1]]
    return _put_separator(out, put_words(out, at, spelled, words))


@loop
def _format_lines(out: Array, lines: _Lines, source_words: Ragged, target_words: Ragged) -> int:
    at = 0
    for row in range(len(lines.scores)):
        at = _put_phrase(out, at, source_words, lines.source, row)
        at = _put_phrase(out, put_byte(out, at, SPACE), target_words, lines.target, row)
        for score in lines.scores[row]:
            at = put_float(out, put_byte(out, at, SPACE), float(score))
        at = put_links(out, put_byte(out, _put_separator(out, at), SPACE), lines.links, row)
        if lines.counts.shape[1]:
            at = _put_separator(out, at)
            for count in lines.counts[row]:
                at = put_int(out, put_byte(out, at, SPACE), count, 1)
        at = put_byte(out, at, NEWLINE)
    return at


def store_table(parts: Iterable[PhraseTable], path: Path, threads: int) -> Iterator[PhraseTable]:
    """Write the parts to a compressed file as they pass."""
    with open_for_writing(path, threads) as file:
        for part in parts:
            write_table(part, file, threads)
            yield part


def read_table(path: Path, scores: int) -> PhraseTable:
    """Read a table, in any order of lines, that should have `scores` scores for each pair."""
    source_words, target_words = Vocabulary(), Vocabulary()
    parts = [_read_lines(f, scores, source_words, target_words) for f in read_fields(path)]
    if not any(len(part.scores) for part in parts):
        raise HybridMTError(f"{path} holds no phrase pairs.")
    return PhraseTable.of_pairs(
        Corpus(list(source_words), Ragged.concatenate([part.source for part in parts])),
        Corpus(list(target_words), Ragged.concatenate([part.target for part in parts])),
        np.concatenate([part.scores for part in parts]),
        Ragged.concatenate([part.links for part in parts]),
    )


def _read_lines(fields: Fields, scores: int, sources: Vocabulary, targets: Vocabulary) -> _Lines:
    lines = np.flatnonzero(np.diff(fields.offsets))
    source, target, numbers, links = fields.columns(lines, 4)
    fields.require(
        (source.lengths > 0) & (numbers.lengths == scores),
        lines,
        f"expected 'source ||| target ||| scores' with {scores} scores",
    )
    probabilities = fields.numbers(numbers.values).astype(np.float32).reshape(-1, scores)
    fields.require((probabilities >= 0).all(axis=1), lines, "scores cannot be negative")
    return _Lines(
        Ragged(fields.ids(source.values, sources), source.offsets),
        Ragged(fields.ids(target.values, targets), target.offsets),
        probabilities,
        Ragged(parse_links(fields, links.values), links.offsets),
        np.zeros((len(lines), 0), np.int32),
    )
