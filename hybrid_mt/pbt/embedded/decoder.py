"""The embedded decoder: batches of sentences, searched on all cores."""

import numpy as np

from hybrid_mt.pbt.embedded.model import Model
from hybrid_mt.pbt.embedded.n_best import stack_search
from hybrid_mt.pbt.embedded.options import Options
from hybrid_mt.pbt.embedded.stack_search import WINDOW
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.translations import Translations
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.parallel import spans, thread_map
from hybrid_mt.runtime.progress import progress
from hybrid_mt.text.corpus import Corpus

MAX_WORDS = 1000
_SENTENCES_PER_BATCH = 20_000  # options are collected once for each batch
_SENTENCES_PER_TASK = 32


class Decoder:
    def __init__(self, ini: MosesIni, beam: int, threads: int = 0, mapped: bool = False) -> None:
        self._ini, self._beam, self._threads = ini, beam, threads
        self._model = Model.load(ini, mapped)

    def decode(self, source: Corpus, n_best: int = 1, weights: Array | None = None) -> Translations:
        """Up to `n_best` distinct translations of each sentence, under `weights` if given."""
        ini = self._ini if weights is None else self._ini.with_weights(weights)
        self._check_lengths(source)
        parts = []
        with progress("decoding", len(source)) as advance:
            for batch in spans(len(source), _SENTENCES_PER_BATCH) or [(0, 0)]:
                options = Options.collect(self._model, ini, source.slice(*batch))

                def work(task: tuple[int, int], options: Options = options) -> tuple[Array, Ragged]:
                    found = stack_search(options, options.spans.slice(*task), self._beam, n_best)
                    advance(task[1] - task[0])
                    return found

                tasks = spans(options.spans.size, _SENTENCES_PER_TASK) or [(0, 0)]
                counts, derivations = zip(*thread_map(work, tasks, self._threads), strict=True)
                first = offsets_of(np.concatenate(counts))
                parts.append(options.realize(first, Ragged.concatenate(derivations)))
        return Translations.concatenate(parts)

    def _check_lengths(self, source: Corpus) -> None:
        limit, reason = MAX_WORDS, ""
        if not 0 <= self._ini.distortion_limit <= WINDOW:
            limit, reason = WINDOW, f" unless the distortion limit is from 0 to {WINDOW}"
        longest = source.rows.lengths.max(initial=0)
        if longest > limit:
            raise HybridMTError(
                f"A sentence has {longest:,} words; the decoder takes at most {limit:,}{reason}."
            )
