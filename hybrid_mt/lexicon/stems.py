"""Grouping the inflected forms of a word, with no knowledge of the language.

Two endings alternate if many stems occur with both (Gaussier 1999). A word joins the group of the
most frequent word that differs from it by such a pair.
"""

from collections import Counter, defaultdict
from html import unescape
from itertools import combinations

import numpy as np

from hybrid_mt.runtime.arrays import Array
from hybrid_mt.text.corpus import Corpus, look_up, vocabulary_of

_SHORTEST_STEM, _LONGEST_ENDING = 3, 3
_WORDS_WITH_EVIDENCE = 20_000
_FUNCTION_WORDS = 30  # the most frequent words are too irregular to be grouped
_LEAST_SHARE = 0.03  # of the stems that the commonest pair of endings has
_LEAST_STEMS = 5


def by_stems(corpus: Corpus) -> tuple[Corpus, Array]:
    """The text with each group as one word, sorted by frequency; and each word's id in it."""
    heads = _heads(corpus.words)
    stems = Corpus(corpus.words, corpus.renumbered(heads)).by_frequency()
    return stems, look_up(corpus.words, vocabulary_of(stems.words), -1)[heads]


def _heads(words: list[str]) -> Array:
    """For words sorted by frequency, the first word of each one's group."""
    forms = defaultdict(list)  # by stem: (word, ending), the most frequent first
    for word, spelling in enumerate(words):
        for stem, ending in _cuts(spelling) if word >= _FUNCTION_WORDS else ():
            forms[stem].append((word, ending))
    stems_with = Counter(
        frozenset((one, other))
        for its_forms in forms.values()
        for one, other in combinations([e for w, e in its_forms if w < _WORDS_WITH_EVIDENCE], 2)
        if one[:1] != other[:1]
    )
    least = max(_LEAST_SHARE * max(stems_with.values(), default=0), _LEAST_STEMS)
    alternating = {pair for pair, count in stems_with.items() if count >= least}
    head = np.arange(len(words), dtype=np.int32)
    for word in range(_FUNCTION_WORDS, len(words)):
        for stem, ending in _cuts(words[word]):
            for other, its_ending in forms[stem]:
                if other >= word:
                    break
                if frozenset((ending, its_ending)) in alternating:
                    head[word] = min(head[word], head[other])
    return head


def _cuts(word: str) -> list[tuple[str, str]]:
    if not word.isalpha() and not any(map(str.isalpha, unescape(word))):
        return []
    first = max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM)
    return [(word[:cut], word[cut:]) for cut in range(first, len(word) + 1)]
