"""Taking numbers, names and shared punctuation out of the lexicon, so that they are copied.

Contexts cannot tell 1989 from 1990, or one surname from another.
"""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel

from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.text.casing import counts_inside
from hybrid_mt.text.corpus import Corpus, look_up, vocabulary_of
from hybrid_mt.text.spelling import plain
from hybrid_mt.text.verbatim import is_number, is_punctuation

# A language that capitalizes more of its words than this does so for other reasons than names.
_MOST_CAPITALS = 0.18
_CANDIDATES_ASKED = 5
_LIKE_FREQUENCY = 20  # the largest ratio between the two counts of one name
# Countries and cities have their own form in each language. It is trusted if it is:
_FREQUENT, _ALIKE = 100, 0.6


class _Side:
    """Facts about the words that one direction's lexicon translates."""

    def __init__(self, words: list[str], corpus: Corpus, letters: str) -> None:
        self.words = words
        self.numbers = np.array([is_number(word, letters) for word in words], bool)
        ids = look_up(words, vocabulary_of(corpus.words), -1)
        self.counts = corpus.counts()[ids]
        self.shares = self.counts / len(corpus.rows.values)
        inside = counts_inside(corpus)
        capital = np.array([word[0].isupper() for word in corpus.words])
        self.capital = capital[ids]
        self.capitals_mark_names = inside[capital].sum() < _MOST_CAPITALS * inside.sum()
        self.marked = self.capital & (inside[ids] > 0) & self.capitals_mark_names


def copying_names(
    lexicons: tuple[Lexicon, Lexicon],
    corpora: tuple[Corpus, Corpus],
    letters: Sequence[str] = ("", ""),
) -> tuple[Lexicon, Lexicon]:
    """`lexicons[i]` translates from `corpora[i]`."""
    sides = list(map(_Side, [x.source_words for x in lexicons], corpora, letters))
    names = [_names(lexicons[own], sides[own], sides[1 - own]) for own in (0, 1)]

    def without(own: int, other: int) -> Lexicon:
        lexicon, source, target = lexicons[own], sides[own], sides[other]
        word, candidate = lexicon.candidates.row_of_value, _candidates(lexicon, target)
        shared = look_up(source.words, vocabulary_of(target.words), -1) >= 0
        signs = shared & np.array(list(map(is_punctuation, source.words)))
        keep = (
            ~(names[own] | source.numbers | signs)[word]
            & ~(names[other] | target.numbers)[candidate]
        )
        has_own_form = names[own] & (source.counts >= _FREQUENT) & ~_in_both(source, target)
        for pair in np.flatnonzero(has_own_form[word] & names[other][candidate]):
            spellings = plain(source.words[word[pair]]), plain(target.words[candidate[pair]])
            keep[pair] = Indel.normalized_similarity(*spellings) >= _ALIKE
        return lexicon.where(keep)

    return without(0, 1), without(1, 0)


def _names(lexicon: Lexicon, own: _Side, other: _Side) -> Array:
    """Where capitals do not tell, a name is what translates as names, or as itself."""

    def votes(count: int) -> Array:
        best = lexicon.top(count)
        return Ragged(other.marked[_candidates(best, other)], best.candidates.offsets).sums()

    like_names = (votes(1) > 0) & (votes(_CANDIDATES_ASKED) > _CANDIDATES_ASKED / 2)
    like_names &= not own.capitals_mark_names
    return np.asarray(own.marked | (own.capital & (like_names | _in_both(own, other))))


def _in_both(own: _Side, other: _Side) -> Array:
    twin = look_up(own.words, vocabulary_of(other.words), -1)
    return np.asarray((twin >= 0) & (other.shares[twin] * _LIKE_FREQUENCY >= own.shares))


def _candidates(lexicon: Lexicon, target: _Side) -> Array:
    ids = look_up(lexicon.target_words, vocabulary_of(target.words), -1)
    return np.asarray(ids[lexicon.candidates.values])
