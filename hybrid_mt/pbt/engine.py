"""What back-translation needs from an engine. All engines read and write the same files."""

from pathlib import Path
from typing import Protocol

from hybrid_mt.align.links import Bitext
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.pool import Pool
from hybrid_mt.pbt.settings import ExtractSettings, TuningSettings
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.pbt.translations import Translations
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.text.corpus import Corpus

LM_FILE, TABLE_FILE, INI_FILE = "lm.arpa.gz", "phrase-table.gz", "moses.ini"
REORDERING_FILE = "reordering-table.gz"


class Decoder(Protocol):
    def decode(self, source: Corpus, n_best: int = 1, weights: Array | None = None) -> Translations:
        """Up to `n_best` distinct translations of each sentence, under `weights` if given."""


class Engine(Protocol):
    def estimate_lm(self, corpus: Corpus, order: int, folder: Path) -> None:
        """Write LM_FILE."""

    def store_table(self, table: PhraseTable, folder: Path) -> None:
        """Write TABLE_FILE."""

    def extract(self, bitext: Bitext, settings: ExtractSettings, folder: Path) -> None:
        """Write TABLE_FILE, with four scores, and REORDERING_FILE if the settings ask for it."""

    def decoder(self, ini: MosesIni, beam: int) -> Decoder: ...

    def optimize(self, ini: MosesIni, pool: Pool, restarts: int, seed: int) -> Array:
        """The weights with the highest BLEU on the pool, searching from those of `ini`."""

    def tune_with_script(
        self, ini: MosesIni, dev: tuple[Corpus, Corpus], settings: TuningSettings, beam: int
    ) -> MosesIni | None:
        """Tune in the engine's own way, or return None to leave it to the shared loop."""
