"""The phrase table of iteration 0, made from the lexicon.

Moses has no empty phrases, so a silent word (one with no counterpart, such as an article) is
dropped or inserted by a two-word phrase, together with a neighbour that it has in the corpus.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.text.corpus import Corpus, look_up, vocabulary_of

_CANDIDATES_BESIDE_SILENT_WORDS = 10


class _Pairs(NamedTuple):
    source: Array  # [pairs, words]
    target: Array
    scores: Array
    link: tuple[int, int]


def word_table(lexicon: Lexicon, reverse: Lexicon, source: Corpus, target: Corpus) -> PhraseTable:
    words, translations = lexicon.candidates.row_of_value, lexicon.candidates.values
    parts = [_Pairs(words[:, None], translations[:, None], lexicon.scores, (0, 0))]

    few = lexicon.top(_CANDIDATES_BESIDE_SILENT_WORDS)
    words, translations = few.candidates.row_of_value, few.candidates.values
    for offset in (1, -1):
        for silent, probability, is_neighbour in _silent_words(lexicon, source, offset):
            used = is_neighbour[words]
            phrases = np.insert(words[used, None], 0, silent, axis=1)[:, ::offset]
            scores = few.scores[used] * probability
            parts.append(_Pairs(phrases, translations[used, None], scores, (int(offset > 0), 0)))
    for silent, probability, is_neighbour in _silent_words(reverse, target, 1):
        used = is_neighbour[translations]
        phrases = np.insert(translations[used, None], 0, silent, axis=1)
        parts.append(_Pairs(words[used, None], phrases, few.scores[used] * probability, (0, 1)))

    links = np.concatenate([np.tile(np.array(p.link, np.int32), (len(p.scores), 1)) for p in parts])
    return PhraseTable.of_pairs(
        Corpus(lexicon.source_words, _joined([p.source for p in parts])),
        Corpus(lexicon.target_words, _joined([p.target for p in parts])),
        np.concatenate([p.scores for p in parts]),
        Ragged(links, np.arange(len(links) + 1)),
    )


def _silent_words(
    lexicon: Lexicon, corpus: Corpus, offset: int
) -> Iterator[tuple[int, np.float32, Array]]:
    """Each silent word, its probability, and which words occur at `offset` from it."""
    if not lexicon.silent.any():
        return
    size = len(lexicon.source_words)
    ids = look_up(corpus.words, vocabulary_of(lexicon.source_words), size)
    silent = np.flatnonzero(lexicon.silent).tolist()
    is_neighbour = np.zeros((len(silent), size + 1), bool)
    for shard in corpus.shards():
        with_gaps = np.insert(ids[shard.rows.values], shard.rows.offsets, size)
        for row, word in enumerate(silent):
            is_neighbour[row, with_gaps[np.flatnonzero(with_gaps == word) + offset]] = True
    yield from zip(silent, lexicon.silent[silent], is_neighbour, strict=True)


def _joined(matrices: list[Array]) -> Ragged:
    return Ragged.concatenate([Ragged.of_matrix(matrix.astype(np.int32)) for matrix in matrices])
