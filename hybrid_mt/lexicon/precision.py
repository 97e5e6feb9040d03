"""Scoring a lexicon against a gold dictionary. Training never sees one."""

import unicodedata
from collections import defaultdict
from pathlib import Path

from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.reading import place, read_lines

RANKS = (1, 5, 10)


def read_dictionary(path: Path) -> list[tuple[str, str]]:
    """Two entries to a line, with a tab between them or, if both are single words, spaces."""
    pairs = []
    for number, line in enumerate(read_lines(path), 1):
        text = unicodedata.normalize("NFC", line).strip().lower()
        entries = [entry.strip() for entry in text.split("\t" if "\t" in text else None) if entry]
        if len(entries) == 2:
            pairs.append((entries[0], entries[1]))
        elif entries:
            raise HybridMTError(f"{place(path, number)}: expected a word and its translation.")
    if not pairs:
        raise HybridMTError(f"{path} is empty.")
    return pairs


def precision(lexicon: Lexicon, pairs: list[tuple[str, str]]) -> dict[str, float]:
    """In percent, ignoring case, over the words that have a translation other than themselves.

    A word that the lexicon lacks counts as wrong.
    """
    gold = defaultdict(set)
    for word, translation in pairs:
        if word != translation:
            gold[word].add(translation)
    found: dict[str, list[str]] = {}
    for word, candidates in lexicon.top(max(RANKS)).entries().items():
        found.setdefault(word.lower(), [candidate.lower() for candidate in candidates])
    figures: dict[str, float] = {"words": len(gold), "covered": sum(word in found for word in gold)}
    for rank in RANKS:
        right = sum(
            not wanted.isdisjoint(found.get(word, [])[:rank]) for word, wanted in gold.items()
        )
        figures[f"precision_at_{rank}"] = 100 * right / max(len(gold), 1)
    return figures
