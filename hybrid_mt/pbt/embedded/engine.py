"""The embedded engine. Beside each of Moses' files it keeps arrays that load at once."""

from dataclasses import dataclass
from pathlib import Path

from xopen import xopen

from hybrid_mt.align.links import Bitext
from hybrid_mt.lm.arpa import write_arpa
from hybrid_mt.lm.estimation import estimate
from hybrid_mt.lm.query import LanguageModel
from hybrid_mt.pbt.embedded import mert
from hybrid_mt.pbt.embedded.decoder import Decoder
from hybrid_mt.pbt.embedded.model import mapped_folder
from hybrid_mt.pbt.embedded.phrase_scores import extract_table
from hybrid_mt.pbt.engine import LM_FILE, TABLE_FILE
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.pool import Pool
from hybrid_mt.pbt.settings import ExtractSettings, TuningSettings
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.pbt.table_file import write_table
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.text.corpus import Corpus


@dataclass(frozen=True)
class EmbeddedEngine:
    threads: int = 0

    def estimate_lm(self, corpus: Corpus, order: int, folder: Path) -> None:
        ngrams = estimate(corpus, order)
        with xopen(folder / LM_FILE, "wb", threads=0) as file:
            write_arpa(ngrams, file, self.threads)
        LanguageModel.of(ngrams).save(mapped_folder(folder / LM_FILE))

    def store_table(self, table: PhraseTable, folder: Path) -> None:
        with xopen(folder / TABLE_FILE, "wb", threads=0) as file:
            write_table(table, file, self.threads)
        table.save(mapped_folder(folder / TABLE_FILE))

    def extract(self, bitext: Bitext, settings: ExtractSettings, folder: Path) -> None:
        self.store_table(extract_table(bitext, settings), folder)

    def decoder(self, ini: MosesIni, beam: int) -> Decoder:
        return Decoder(ini, beam, self.threads, mapped=True)

    def optimize(self, ini: MosesIni, pool: Pool, restarts: int, seed: int) -> Array:
        return mert.optimize(pool, ini.weights, restarts, seed, self.threads)

    def tune_with_script(
        self, ini: MosesIni, dev: tuple[Corpus, Corpus], settings: TuningSettings, beam: int
    ) -> None:
        return None
