"""Scoring a lexicon against a gold dictionary, which training never sees."""

from collections import defaultdict

from hybrid_mt.lexicon.lexicon import Lexicon

RANKS = (1, 5, 10)


def precision(lexicon: Lexicon, pairs: list[tuple[str, str]]) -> dict[str, float]:
    """In percent, ignoring case, over the words that have a translation other than themselves.

    A word that the lexicon lacks counts as wrong.
    """
    gold = defaultdict(set)
    for word, translation in pairs:
        if word.lower() != translation.lower():
            gold[word.lower()].add(translation.lower())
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
