"""The embedded decoder: batches of sentences, searched on all cores."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hybrid_mt.pbt.embedded.greedy_search import greedy_search
from hybrid_mt.pbt.embedded.model import Model
from hybrid_mt.pbt.embedded.n_best import stack_search
from hybrid_mt.pbt.embedded.options import Options
from hybrid_mt.pbt.embedded.stack_search import WINDOW
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.settings import Search
from hybrid_mt.pbt.translations import Translations
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.parallel import even_spans, spans, thread_map
from hybrid_mt.runtime.progress import progress
from hybrid_mt.text.corpus import Corpus

_MAX_WORDS = {"stack": 1000, "greedy": 200, "exact": 12}
_MAX_EXACT_ORDER = 3
_SENTENCES_PER_BATCH = 20_000  # options are collected once for each batch
_SENTENCES_PER_TASK = 32


class Decoder:
    def __init__(
        self,
        ini: MosesIni,
        beam: int,
        threads: int = 0,
        mapped: bool = False,
        search: Search = "stack",
    ) -> None:
        self._ini, self._beam, self._threads, self._search = ini, beam, threads, search
        self._model = Model.load(ini, mapped)
        if search == "exact" and self._model.lm.order > _MAX_EXACT_ORDER:
            raise HybridMTError(
                f"Exact search takes language models up to order {_MAX_EXACT_ORDER}, but this one "
                f"has order {self._model.lm.order}."
            )

    def decode(self, source: Corpus, n_best: int = 1, weights: Array | None = None) -> Translations:
        """Up to `n_best` distinct translations of each sentence, under `weights` if given."""
        if n_best > 1 and self._search != "stack":
            raise HybridMTError("Only stack search finds more than one translation.")
        ini = self._ini if weights is None else self._ini.with_weights(weights)
        self._check_lengths(source)
        parts, output = [], self._model.output_words(source.words)
        with progress("decoding", len(source)) as advance:
            for span in spans(len(source), _SENTENCES_PER_BATCH) or [(0, 0)]:
                batch = source.slice(*span)
                options = Options.collect(self._model, ini, batch, output, self._threads)
                parts += self._translate(options, n_best, advance)
        return Translations.concatenate(parts)

    def _translate(
        self, options: Options, n_best: int, advance: Callable[[int], None]
    ) -> list[Translations]:
        tasks = spans(options.spans.size, _SENTENCES_PER_TASK) or [(0, 0)]
        found = []
        for result in thread_map(partial(self._run, options, n_best), tasks, self._threads):
            found.append(result)
            advance(len(result[0]))

        def realize(span: tuple[int, int]) -> Translations:
            counts, derivations = zip(*found[slice(*span)], strict=True)
            first = offsets_of(np.concatenate(counts))
            return options.realize(first, Ragged.concatenate(derivations))

        return list(thread_map(realize, even_spans(len(found), self._threads, 1), self._threads))

    def _run(self, options: Options, n_best: int, task: tuple[int, int]) -> tuple[Array, Ragged]:
        """How many derivations each of the task's sentences got, and those derivations."""
        sentences = options.spans.slice(*task)
        if self._search == "stack" or not sentences.size:
            return stack_search(options, sentences, self._beam, n_best)
        search = greedy_search
        if self._search == "exact":
            from hybrid_mt.pbt.embedded.exact_search import exact_search as search  # slow import
        found = [search(options.scorer, sentences.row(row)) for row in range(sentences.size)]
        offsets = offsets_of([len(steps) for steps in found])
        return np.ones(len(found), np.int64), Ragged(np.concatenate(found), offsets)

    def _check_lengths(self, source: Corpus) -> None:
        limit, condition = _MAX_WORDS[self._search], ""
        if self._search == "stack" and not 0 <= self._ini.distortion_limit <= WINDOW:
            limit, condition = WINDOW, f" unless the distortion limit is from 0 to {WINDOW}"
        longest = source.rows.lengths.max(initial=0)
        if longest > limit:
            raise HybridMTError(
                f"A sentence has {longest:,} words; {self._search} search takes at most "
                f"{limit:,}{condition}."
            )
