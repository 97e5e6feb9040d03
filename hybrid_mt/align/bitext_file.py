"""fast_align's input: `source ||| target` lines."""

from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.fields import Vocabulary, read_fields


def read_pairs(path: Path, encoding: str | None = None) -> tuple[Corpus, Corpus]:
    """An empty line is a pair of empty sentences."""
    vocabularies, parts = (Vocabulary(), Vocabulary()), (list[Ragged](), list[Ragged]())
    for fields in read_fields(path, encoding=encoding):
        size = np.diff(fields.offsets)
        lines = np.arange(len(size))
        source, target = fields.columns(lines, 2)
        one_separator = source.lengths + target.lengths + 1 == size
        fields.require(one_separator | (size == 0), lines, "expected 'source ||| target'")
        for column, vocabulary, its_parts in zip(
            (source, target), vocabularies, parts, strict=True
        ):
            its_parts.append(Ragged(fields.ids(column.values, vocabulary), column.offsets))
    first, second = (
        Corpus(list(v), Ragged.concatenate(p)) for v, p in zip(vocabularies, parts, strict=True)
    )
    return first, second
