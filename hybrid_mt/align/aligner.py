"""Training alignment models by EM, and aligning with them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar, get_args

import numpy as np

from hybrid_mt.align.cells import Grids, number_cells
from hybrid_mt.align.expectation import HMM, IBM3, UNIT, Counts, Parameters, add_counts, find_links
from hybrid_mt.align.hmm import JUMPS, LONGEST_JUMP
from hybrid_mt.align.ibm3 import FERTILITIES
from hybrid_mt.align.lexical import LOWEST_PROBABILITY, Estimator
from hybrid_mt.align.model import AlignmentModel
from hybrid_mt.align.settings import AlignSettings, ModelName
from hybrid_mt.align.symmetrization import symmetrize
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of, shards_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import build_once, discard
from hybrid_mt.runtime.hashing import number_keys, pair_keys
from hybrid_mt.runtime.parallel import cores, thread_map
from hybrid_mt.runtime.progress import progress
from hybrid_mt.runtime.workers import Workers, one_by_one
from hybrid_mt.text.corpus import Corpus, add_words, vocabulary_of

T = TypeVar("T")
MAX_WORDS = 1000
_CELLS_PER_SHARD = 1 << 25
_ROUNDS_OF_EARLIER_MODELS = 2
_FERTILITY_PRIOR = 10.0  # as many observations of all words' fertilities
_FIRST_FERTILITIES = np.array([0.15, 0.7, 0.1, 0.03, 0.01, 0.005, 0.003, 0.002])


class Aligner:
    """Aligns one bitext, with a model that `train` learns from it or that is given."""

    def __init__(
        self,
        source: Corpus,
        target: Corpus,
        model: AlignSettings | AlignmentModel,
        threads: int = 0,
    ) -> None:
        _check(source, target)
        known = model if isinstance(model, AlignmentModel) else _untrained(model)
        self.model, self._grids = _extended(known, source, target)
        self._threads = cores(threads)
        self._rows = np.flatnonzero(self._grids.cells.lengths)
        m = self.model
        frequencies = [m.frequencies[side, : len(m.words[side])] for side in (0, 1)]
        self._estimator = Estimator(m.words, frequencies, m.pairs, m.settings, threads)

    def train(self) -> list[Array]:
        """Returns each round's log likelihood in both directions."""
        settings, last = self.model.settings, _number(self.model.settings.model)
        schedule = sorted([*range(last)] * _ROUNDS_OF_EARLIER_MODELS) + [last] * settings.iterations
        likelihoods = []
        with progress("aligning", len(schedule)) as advance:
            for model in schedule:
                likelihoods.append(self._step(model))
                advance(1)
        return likelihoods

    def links(self) -> Ragged:
        settings, parameters = self.model.settings, self._parameters()
        threshold = settings.threshold if settings.symmetrize == "posterior" else 0.0
        number = _number(settings.model)
        parts = self._on_threads(
            lambda rows: find_links(
                number, self._grids, parameters, rows, threshold, Counts.zeros(parameters)
            )
        )
        found = np.concatenate(parts)

        def of_kind(kind: int) -> Ragged:
            own = found[found[:, 0] == kind]
            lengths = np.bincount(own[:, 1], minlength=self._grids.cells.size)
            return Ragged(own[:, 2:].astype(np.int32), offsets_of(lengths))

        return of_kind(0) if threshold else symmetrize(of_kind(0), of_kind(1), settings.symmetrize)

    def _step(self, number: int) -> Array:
        model, parameters = self.model, self._parameters()

        def count(rows: Array) -> Counts:
            counts = Counts.zeros(parameters)
            add_counts(number, self._grids, parameters, rows, model.settings.agreement, counts)
            return counts

        counts, *others = self._on_threads(count)
        for other in others:
            for total, part in zip(counts, other, strict=True):
                total += part
        model.pair_counts = counts.translation.astype(np.float32) / np.float32(UNIT)
        model.null_counts = counts.from_null / UNIT
        change = (counts.jumps[:, 0] + UNIT / 10) / (counts.jumps[:, 1] + UNIT / 10)
        if number == HMM:
            model.jumps = model.jumps * change
        elif number == IBM3:
            model.distortion, model.fertility_counts = (
                model.distortion * change,
                counts.fertility / UNIT,
            )
        return counts.likelihood

    def _parameters(self) -> Parameters:
        model = self.model
        trained = model.null_counts.any()
        from_null = (
            model.null_counts / model.null_counts.sum(axis=1, keepdims=True)
            if trained
            else np.full_like(model.null_counts, 1e-4)
        )
        overall = model.fertility_counts.sum(axis=1, keepdims=True) + _FIRST_FERTILITIES
        fertility = model.fertility_counts + _FERTILITY_PRIOR * overall / overall.sum(
            axis=2, keepdims=True
        )
        inserted = model.null_counts.sum(axis=1)
        real = np.maximum(model.frequencies[::-1].sum(axis=1) - inserted, 1)
        return Parameters(
            self._estimator.probabilities(model.pair_counts)
            if trained
            else self._estimator.first_guess(),
            np.maximum(from_null, LOWEST_PROBABILITY),
            model.jumps,
            model.distortion,
            fertility / fertility.sum(axis=2, keepdims=True),
            np.clip(inserted / real, 1e-3, 0.5),
            float(model.settings.tension),
            model.settings.null,
        )

    def _on_threads(self, work: Callable[[Array], T]) -> list[T]:
        """Each thread gets a run of sentences with about the same number of cells."""
        cells = self._grids.cells.offsets
        cuts = np.searchsorted(
            cells[self._rows], np.linspace(0, cells[-1], self._threads + 1)[1:-1]
        )
        return list(thread_map(work, np.split(self._rows, cuts), self._threads))


def align(
    source: Corpus, target: Corpus, settings: AlignSettings, scratch: Path, workers: Workers
) -> Ragged:
    """A large bitext is cut into equal shards, each with a model of its own, to bound memory."""
    cells = offsets_of(source.rows.lengths * target.rows.lengths)
    size = cells[-1] // (cells[-1] // _CELLS_PER_SHARD + 1) + 1
    shards = (
        (
            scratch / str(start),
            *(side.slice(start, end).by_frequency() for side in (source, target)),
        )
        for start, end in shards_of(cells, size)
    )
    folders = workers.map(partial(_align_shard, settings, workers.threads), shards, one_by_one)
    links = Ragged.concatenate(Ragged.load(folder, "links") for folder in folders)
    discard(scratch)
    return links


def _align_shard(settings: AlignSettings, threads: int, shard: tuple[Path, Corpus, Corpus]) -> Path:
    def write(folder: Path) -> None:
        aligner = Aligner(*shard[1:], settings, threads)
        aligner.train()
        aligner.links().save(folder, "links")

    return build_once(shard[0], write)


def _number(name: ModelName) -> int:
    return get_args(ModelName).index(name)


def _check(source: Corpus, target: Corpus) -> None:
    if len(source) != len(target):
        raise HybridMTError(f"The two sides have {len(source):,} and {len(target):,} lines.")
    lengths = np.maximum(source.rows.lengths, target.rows.lengths)
    if lengths.max(initial=0) > MAX_WORDS:
        raise HybridMTError(
            f"Line {lengths.argmax() + 1} has {lengths.max():,} words; the limit is {MAX_WORDS:,}."
        )


def _untrained(settings: AlignSettings) -> AlignmentModel:
    near_zero = np.tile(0.6 ** np.abs(np.arange(JUMPS) - LONGEST_JUMP) + 0.01, (2, 1))
    return AlignmentModel(
        settings,
        words=[[], []],
        frequencies=np.zeros((2, 0)),
        pairs=np.zeros((2, 0), np.int32),
        pair_counts=np.zeros((0, 2), np.float32),
        null_counts=np.zeros((2, 0)),
        fertility_counts=np.zeros((2, 0, FERTILITIES)),
        jumps=near_zero,
        distortion=near_zero,
    )


def _extended(
    model: AlignmentModel, source: Corpus, target: Corpus
) -> tuple[AlignmentModel, Grids]:
    """The model with the text's words and pairs added, and the text in the model's numbers."""
    vocabularies = [vocabulary_of(words) for words in model.words]
    sides = [
        corpus.renumbered(add_words([word.lower() for word in corpus.words], vocabulary))
        for corpus, vocabulary in zip((source, target), vocabularies, strict=True)
    ]
    size = max(map(len, vocabularies))

    def widened(array: Array) -> Array:
        return np.pad(array, [(0, 0), (0, size - array.shape[1]), *[(0, 0)] * (array.ndim - 2)])

    frequencies = widened(model.frequencies)
    for side, rows in enumerate(sides):
        new = len(model.words[side])
        # A trained model's new words count once, so that a line's links do not depend on the rest.
        counts = np.bincount(rows.values, minlength=size)[new:]
        frequencies[side, new:] = np.minimum(counts, 1) if new else counts
    grids, pairs = number_cells(*sides)
    if model.pairs.size:
        pairs = np.concatenate([model.pairs, pairs], axis=1)
        numbers, first = number_keys(pair_keys(pairs[0], pairs[1]))
        grids.cells.values[:] = numbers[model.pairs.shape[1] :][grids.cells.values]
        pairs = pairs[:, first]
    return replace(
        model,
        words=[list(vocabulary) for vocabulary in vocabularies],
        frequencies=frequencies,
        pairs=pairs,
        pair_counts=np.pad(
            model.pair_counts, [(0, pairs.shape[1] - len(model.pair_counts)), (0, 0)]
        ),
        null_counts=widened(model.null_counts),
        fertility_counts=widened(model.fertility_counts),
    ), grids
