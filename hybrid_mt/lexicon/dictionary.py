"""Users' dictionaries: reading them, and putting their entries into a lexicon."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.runtime.arrays import Ragged, offsets_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.corpus import add_words, vocabulary_of
from hybrid_mt.text.languages import names_of
from hybrid_mt.text.reading import place, read_lines

Pairs = list[tuple[str, str]]
_GIVEN_SHARE = 0.5  # of a word's probability; its other forms and senses need the rest
_TITLES = {("source", "target"), ("src", "tgt"), ("word", "translation")}


def read_dictionary(path: Path, languages: Sequence[str], encoding: str | None = None) -> Pairs:
    """Two entries to a line, with a tab between them or, if both are single words, spaces."""
    pairs = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        text = unicodedata.normalize("NFC", line).strip()
        # Spreadsheets may quote cells, and add columns.
        cells = (
            next(csv.reader([text.replace("\r", " ")], "excel-tab"))
            if "\t" in text
            else text.split()
        )
        entries = [cell.strip() for cell in cells if cell][: 2 if "\t" in text else None]
        if len(entries) == 2:
            pairs.append((entries[0], entries[1]))
        elif entries:
            raise HybridMTError(f"{place(path, number)}: expected a word and its translation.")
    if pairs and _is_title(pairs[0], languages):
        del pairs[0]
    if not pairs:
        raise HybridMTError(f"{path} has no entries.")
    return pairs


def _is_title(row: tuple[str, str], languages: Sequence[str]) -> bool:
    """One that names both languages is no translation, whatever else the cells may mean."""
    first, second = (cell.lower() for cell in row)
    one, other = (names_of(code, languages) for code in languages)
    return (first, second) in _TITLES or bool({first, second} & one and {first, second} & other)


def with_entries(lexicon: Lexicon, pairs: Pairs) -> Lexicon:
    """The given translations come first.

    A dictionary also translates articles, so silent words stay as silent as they were.
    """
    if not pairs:
        return lexicon
    pairs = list(dict.fromkeys(pairs))
    sources, targets = vocabulary_of(lexicon.source_words), vocabulary_of(lexicon.target_words)
    given = add_words([word for word, _ in pairs], sources)
    senses = Counter(word for word, _ in pairs)
    shares = np.array([_GIVEN_SHARE / senses[word] for word, _ in pairs], np.float32)
    silent = np.pad(lexicon.silent, (0, len(sources) - len(lexicon.silent)))
    shares *= 1 - silent[given]
    words = np.append(given, lexicon.candidates.row_of_value)
    candidates = np.append(
        add_words([word for _, word in pairs], targets), lexicon.candidates.values
    )
    damping = np.where(np.isin(lexicon.candidates.row_of_value, given), 1 - _GIVEN_SHARE, 1)
    scores = np.concatenate(
        [np.tile(shares[:, None], lexicon.scores.shape[1]), lexicon.scores * damping[:, None]]
    )
    first_copies = np.sort(np.unique(words * len(targets) + candidates, return_index=True)[1])
    kept = first_copies[np.argsort(words[first_copies], kind="stable")]
    rows = Ragged(candidates[kept], offsets_of(np.bincount(words[kept], minlength=len(sources))))
    return Lexicon(list(sources), list(targets), rows, scores[kept].astype(np.float32), silent)
