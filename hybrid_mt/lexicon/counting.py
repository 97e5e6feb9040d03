"""The lexicon for little text: match stems by their contexts and spelling, then their forms.

Counts pooled over a word's forms are what tells red from blue. A form's own counts, beside the
commonest words, then tell a singular from a plural.
"""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from scipy import sparse

from hybrid_mt.lexicon.balancing import balanced_lexicons
from hybrid_mt.lexicon.cooccurrence import Bonus, Matcher
from hybrid_mt.lexicon.csls import Neighbours, both_ways, densities, unit_rows
from hybrid_mt.lexicon.embeddings import Embeddings
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.lexicon.settings import CooccurrenceSettings, LexiconSettings
from hybrid_mt.lexicon.stems import by_stems
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.text.corpus import Corpus, look_up, vocabulary_of
from hybrid_mt.text.spelling import beyond_chance, plain

_STEM_CANDIDATES = 100
_STEM_WEIGHT = 3  # against 1 for the forms' own score
_FORM_CONTEXTS, _FORM_WINDOW = 400, 3
_CHANCE_SIMILARITY = 0.5
_SEED_BONUS = 0.3
_ENCODER_NEIGHBOURS = 10
_TELLING_LENGTH = 5  # shorter words are often spelled alike by accident


def lexicons_from_counts(
    corpora: tuple[Corpus, Corpus],
    settings: CooccurrenceSettings,
    lexicon: LexiconSettings,
    seeds: Sequence[tuple[str, str]] = (),
    vectors: Sequence[Embeddings] = (),
) -> tuple[Lexicon, Lexicon]:
    """For two corpora whose words are sorted by frequency. `vectors` are a pretrained encoder's."""
    stems, stem_of = zip(*map(by_stems, corpora), strict=True)
    least = 1 if vectors else settings.min_count  # an encoder knows words that the text hardly has
    sizes = [max(int((s.counts()[: settings.words] >= least).sum()), 1) for s in stems]
    matcher = Matcher(stems, sizes, settings.anchors, settings.window, lexicon.neighbours)
    spelling = _spelling_bonus([s.words[:n] for s, n in zip(stems, sizes, strict=True)], settings)
    seeded = _seed_bonus(seeds, corpora, stem_of, sizes)
    if vectors:
        seeded = _sum(seeded, _vector_bonus(vectors, corpora, stem_of, sizes, settings.encoder))
    matches = matcher.match_contexts(seeded)
    of_stems = matcher.match_words(matches, _STEM_CANDIDATES, _sum(spelling, seeded))
    del matcher  # its counts are large

    # A form is translated if its stem is, however rare it is itself.
    known = [
        np.flatnonzero(ids < n)[: settings.words] for ids, n in zip(stem_of, sizes, strict=True)
    ]
    source, target = (c.with_first(words) for c, words in zip(corpora, known, strict=True))
    row_of = [np.append(0, ids[words] + 1) for ids, words in zip(stem_of, known, strict=True)]
    lowest = min(float(side.scores.min()) for side in of_stems)
    above_lowest = both_ways(of_stems, [side.scores - lowest for side in of_stems])

    def stem_bonus(start: int, end: int) -> Array:
        scores = above_lowest[row_of[0][start:end]].toarray()
        return np.asarray((_STEM_WEIGHT * (scores + lowest)).take(row_of[1], axis=1))

    sizes = [len(words) for words in known]
    matcher = Matcher([source, target], sizes, _FORM_CONTEXTS, _FORM_WINDOW, lexicon.neighbours)
    contexts = stem_bonus(0, matcher.contexts[0])[:, : matcher.contexts[1]]
    matches = [contexts.argmax(axis=1), contexts.argmax(axis=0)]
    forward, backward = matcher.match_words(matches, lexicon.candidates + 1, stem_bonus)
    return balanced_lexicons((source, target), (_of_words(forward), _of_words(backward)), settings)


def _sum(one: Bonus, other: Bonus) -> Bonus:
    return lambda start, end: one(start, end) + other(start, end)


def _vector_bonus(
    vectors: Sequence[Embeddings],
    corpora: Sequence[Corpus],
    stem_of: Sequence[Array],
    sizes: list[int],
    weight: float,
) -> Bonus:
    """CSLS between stems, each of which has the mean direction of its forms' vectors."""
    sides = []
    for its, corpus, stems, size in zip(vectors, corpora, stem_of, sizes, strict=True):
        words = look_up(its.words, vocabulary_of(corpus.words), -1)
        used = (words >= 0) & (stems[words] < size)
        sums = np.zeros((size + 1, its.vectors.shape[1]), np.float32)
        np.add.at(sums, stems[words[used]] + 1, its.vectors[used])
        sides.append(unit_rows(sums))
    x, y = sides
    near_x, near_y = densities(x, y, _ENCODER_NEIGHBOURS)
    return lambda start, end: weight * (2 * x[start:end] @ y.T - near_x[start:end, None] - near_y)


def _spelling_bonus(words: Sequence[list[str]], settings: CooccurrenceSettings) -> Bonus:
    source, target = (["", *map(plain, side)] for side in words)
    # A sign or a number is spelled the same for a reason, however short it is.
    lengths = np.array([len(w) if w.isalpha() else _TELLING_LENGTH for w in source], np.float32)
    trust = np.minimum(lengths / _TELLING_LENGTH, 1)

    def bonus(start: int, end: int) -> Array:
        alike = cdist(
            source[start:end],
            target,
            scorer=Indel.normalized_similarity,
            score_cutoff=_CHANCE_SIMILARITY,
        )
        weights = settings.spelling * trust[start:end, None]
        return np.asarray(beyond_chance(alike, _CHANCE_SIMILARITY) * weights)

    return bonus


def _seed_bonus(
    seeds: Sequence[tuple[str, str]],
    corpora: Sequence[Corpus],
    stem_of: Sequence[Array],
    sizes: list[int],
) -> Bonus:
    """A dictionary gives one form of a word, and speaks for all of them."""
    words = [
        look_up([pair[side] for pair in seeds], vocabulary_of(corpora[side].words), -1)
        for side in (0, 1)
    ]
    stems = np.stack([ids[its] for ids, its in zip(stem_of, words, strict=True)])
    usable = (np.stack(words) >= 0).all(axis=0) & (sizes > stems.T).all(axis=1)
    rows, columns = np.unique(stems[:, usable], axis=1) + 1
    values = np.full(len(rows), _SEED_BONUS, np.float32)
    matrix = sparse.csr_matrix((values, (rows, columns)), (sizes[0] + 1, sizes[1] + 1))
    return lambda start, end: matrix[start:end].toarray()


def _of_words(found: Neighbours) -> Neighbours:
    """Without the boundary's row, and without the boundary or else the last word of each list."""
    words, scores = found.words[1:], found.scores[1:] / (1 + _STEM_WEIGHT)
    keep = words != 0
    keep[keep.all(axis=1), -1] = False
    return Neighbours(words[keep].reshape(len(words), -1) - 1, scores[keep].reshape(len(words), -1))
