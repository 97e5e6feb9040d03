"""Bilingual word embeddings by MUSE's method (Conneau et al. 2017): a first map, then refinement.

Vectors are rows, so a source vector x maps to x W.
"""

from dataclasses import dataclass

import numpy as np

from hybrid_mt.lexicon.csls import Both, Neighbours, csls_neighbours, is_mutual, unit_rows
from hybrid_mt.lexicon.dictionary import Pairs
from hybrid_mt.lexicon.embeddings import Embeddings
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.lexicon.settings import LexiconSettings, MappingSettings
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.progress import note
from hybrid_mt.text.corpus import look_up, vocabulary_of

LOWEST_SIMILARITY = 1e-4  # Moses takes the logarithm
_COARSE_STEPS = (40, 2000), (60, 4000), (100, 4000), (150, 4000), (300, 8000)  # dimensions, words
_AGREEMENT_WORDS = 2000
_LEAST_AGREEMENT = 0.1  # failed maps have about 0, and the poorest useful ones 0.15


@dataclass(frozen=True)
class Mapped:
    """Both languages' vectors in one space, with length 1."""

    source: Embeddings
    target: Embeddings
    criterion: float
    agreement: float

    @property
    def failed(self) -> bool:
        return self.agreement < _LEAST_AGREEMENT


def identical_pairs(source: Embeddings, target: Embeddings) -> Pairs:
    shared = set(target.words)
    return [(word, word) for word in source.words if word in shared]


def mutual_pairs(forward: Lexicon, backward: Lexicon) -> Pairs:
    """The words that are each other's best translation."""
    back = backward.top(1).entries()
    return [(w, t[0]) for w, t in forward.top(1).entries().items() if back.get(t[0]) == [w]]


def find_mapping(
    source: Embeddings,
    target: Embeddings,
    seed_pairs: Pairs | None,
    settings: MappingSettings,
    neighbours: int,
    seed: int,
) -> Mapped:
    """Start from `seed_pairs`, or with None by adversarial training, again while that fails."""
    spaces = _Spaces(source, target, settings, neighbours)
    if seed_pairs is not None:
        return spaces.refine(spaces.from_pairs(seed_pairs))

    from hybrid_mt.lexicon.adversarial import train_adversarially  # imports torch

    # The learning rates suit raw fastText vectors, which are about this long.
    tries, scale = [], 5 if settings.center else 1
    for attempt in range(1 + settings.restarts):
        first = train_adversarially(
            scale * spaces.x, scale * spaces.y, settings, spaces.criterion, seed + attempt
        )
        tries.append(spaces.refine(first))
        if not tries[-1].failed:
            return tries[-1]
    return max(tries, key=lambda mapped: mapped.criterion)


def procrustes(x: Array, y: Array) -> Array:
    """The orthogonal W for which x W is nearest to y."""
    u, _, vt = np.linalg.svd(x.T @ y)
    return np.asarray(u @ vt)


class _Spaces:
    def __init__(
        self, source: Embeddings, target: Embeddings, settings: MappingSettings, neighbours: int
    ) -> None:
        self.source, self.target = source, target
        self.settings, self.neighbours = settings, neighbours
        self._searched: dict[tuple[bytes, int], Both] = {}
        # Zeros fill up the narrower of two users' files.
        width = max(source.vectors.shape[1], target.vectors.shape[1])
        self.x, self.y = (
            np.pad(e.vectors, [(0, 0), (0, width - e.vectors.shape[1])]) for e in (source, target)
        )
        if settings.center:
            for vectors in (self.x, self.y):
                vectors -= unit_rows(vectors).mean(axis=0)
                unit_rows(vectors)

    def from_pairs(self, pairs: Pairs) -> Array:
        rows = look_up([word for word, _ in pairs], vocabulary_of(self.source.words), -1)
        columns = look_up([word for _, word in pairs], vocabulary_of(self.target.words), -1)
        known = (rows >= 0) & (columns >= 0)
        if not known.any():
            raise HybridMTError(
                "No word pairs can start the mapping; choose another mapping.start."
            )
        rows, columns = rows[known], columns[known]
        maps = [procrustes(self.x[rows], self.y[columns])]
        if self.settings.refinements:
            maps.append(self._coarse_to_fine(rows, columns))
        return max(maps, key=self.criterion)

    def _coarse_to_fine(self, rows: Array, columns: Array) -> Array:
        """Refine within more and more principal components.

        A few hundred noisy pairs cannot fix a map in 300 dimensions, but they can in 40.
        """
        axes = [np.linalg.eigh(np.cov(side.T))[1][:, ::-1] for side in (self.x, self.y)]
        for dimensions, words in _COARSE_STEPS:
            x, y = (
                (side - side.mean(axis=0)) @ its[:, :dimensions].astype(np.float32)
                for side, its in zip((self.x, self.y), axes, strict=True)
            )
            for _ in range(self.settings.refinements):
                mapped = unit_rows(x[:words] @ procrustes(x[rows], y[columns]))
                best = csls_neighbours(mapped, unit_rows(y[:words].copy()), 1, self.neighbours)
                rows, columns = _mutual(best)
        return procrustes(self.x[rows], self.y[columns])

    def criterion(self, w: Array) -> float:
        """The mean cosine between frequent words and their translations by CSLS."""
        x, y = self._frequent(w, self.settings.criterion_words)
        forward = self._best(w, self.settings.criterion_words)[0].words[:, 0]
        return float(np.einsum("ij,ij->", x, y[forward]) / len(x))

    def refine(self, w: Array) -> Mapped:
        """Fit the map to its own mutual nearest neighbours; keep the best map by the criterion."""
        maps = [w]
        for _ in range(self.settings.refinements):
            rows, columns = _mutual(self._best(maps[-1], self.settings.refinement_words))
            maps.append(procrustes(self.x[rows], self.y[columns]))
        values = [self.criterion(w) for w in maps]
        w = maps[int(np.argmax(values))]
        mapped = Mapped(
            Embeddings(self.source.words, unit_rows(self.x @ w)),
            Embeddings(self.target.words, unit_rows(self.y.copy())),
            max(values),
            self._agreement(w),
        )
        note(f"  criterion {mapped.criterion:.3f}, agreement of frequencies {mapped.agreement:.2f}")
        return mapped

    def _agreement(self, w: Array) -> float:
        """The correlation of log frequency ranks, scaled by the share of mutual neighbours.

        The criterion ranks maps between the same vectors, but its level depends on how narrow a
        cone they lie in, so it cannot say that all of them are bad.
        """
        rows, columns = _mutual(self._best(w, _AGREEMENT_WORDS))
        if len(rows) < 3:
            return 0.0
        correlation = np.corrcoef(np.log1p(rows), np.log1p(columns))[0, 1]
        by_chance = 2 / np.sqrt(len(rows))  # two standard errors
        return float(max(correlation - by_chance, 0) * len(rows) / len(self.x[:_AGREEMENT_WORDS]))

    def _frequent(self, w: Array, words: int) -> tuple[Array, Array]:
        return unit_rows(self.x[:words] @ w), unit_rows(self.y[:words].copy())

    def _best(self, w: Array, words: int) -> Both:
        """Among frequent words. With a small vocabulary, refining and judging search the same."""
        key = w.tobytes(), min(words, max(len(self.x), len(self.y)))
        if key not in self._searched:
            self._searched[key] = csls_neighbours(*self._frequent(w, words), 1, self.neighbours)
        return self._searched[key]


def _mutual(best: Both) -> tuple[Array, Array]:
    """The source words and the target words that are each other's best."""
    rows = np.flatnonzero(is_mutual(*best))
    return rows, best[0].words[rows, 0]


def cosine_lexicons(
    source: Embeddings, target: Embeddings, settings: LexiconSettings
) -> tuple[Lexicon, Lexicon]:
    """The nearest words by CSLS, with the cosine as their one score (sections 2 and 3)."""
    forward, backward = csls_neighbours(
        source.vectors, target.vectors, settings.candidates, settings.neighbours
    )
    return _with_cosines(source, target, forward), _with_cosines(target, source, backward)


def _with_cosines(source: Embeddings, target: Embeddings, found: Neighbours) -> Lexicon:
    cosines = found.scores  # no longer needed, and large
    for rank in range(cosines.shape[1]):
        cosines[:, rank] = np.einsum(
            "ij,ij->i", source.vectors, target.vectors[found.words[:, rank]]
        )
    scores = np.clip(cosines, LOWEST_SIMILARITY, 1, out=cosines).reshape(-1, 1)
    never_silent = np.zeros(len(source.words), np.float32)
    return Lexicon(source.words, target.words, Ragged.of_matrix(found.words), scores, never_silent)
