"""The embedded engine. Beside each of Moses' files it keeps arrays that load at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hybrid_mt.align.links import Bitext
from hybrid_mt.lm.arpa_writing import write_arpa
from hybrid_mt.lm.estimation import estimate
from hybrid_mt.pbt.embedded import mert
from hybrid_mt.pbt.embedded.decoder import Decoder
from hybrid_mt.pbt.embedded.model import mapped_folder, mark_as_current
from hybrid_mt.pbt.embedded.phrase_scores import extract_table
from hybrid_mt.pbt.engine import LM_FILE, TABLE_FILE
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.pool import Pool
from hybrid_mt.pbt.settings import ExtractSettings, TuningSettings
from hybrid_mt.pbt.table import PhraseTable, save_table
from hybrid_mt.pbt.table_file import store_table
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.files import SCRATCH, atomic
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.writing import open_for_writing


def store_lm(corpus: Corpus, order: int, path: Path, workers: Workers) -> None:
    """An ARPA file, and the decoder's arrays beside it."""
    estimate(corpus, order, mapped_folder(path), workers)
    with atomic(path) as temporary, open_for_writing(temporary, workers.threads) as file:
        write_arpa(mapped_folder(path), file, workers.threads)
    mark_as_current(path)


@dataclass(frozen=True)
class EmbeddedEngine:
    workers: Workers

    def estimate_lm(self, corpus: Corpus, order: int, folder: Path) -> None:
        store_lm(corpus, order, folder / LM_FILE, self.workers)

    def store_table(self, table: PhraseTable, folder: Path) -> None:
        self._store([table], folder / TABLE_FILE)

    def extract(self, bitext: Bitext, settings: ExtractSettings, folder: Path) -> None:
        parts = extract_table(bitext, settings, folder / SCRATCH, self.workers)
        self._store(parts, folder / TABLE_FILE)

    def _store(self, parts: Iterable[PhraseTable], path: Path) -> None:
        save_table(store_table(parts, path, self.workers.threads), mapped_folder(path))
        mark_as_current(path)

    def decoder(self, ini: MosesIni, beam: int) -> Decoder:
        return Decoder(ini, beam, self.workers.threads, mapped=True)

    def optimize(self, ini: MosesIni, pool: Pool, restarts: int, seed: int) -> Array:
        return mert.optimize(pool, ini.weights, restarts, seed, self.workers.threads)

    def tune_with_script(
        self, ini: MosesIni, dev: tuple[Corpus, Corpus], settings: TuningSettings, beam: int
    ) -> None:
        return None
