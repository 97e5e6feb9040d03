"""The steps of phrase-based back-translation (section 3 of the paper), for any engine."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hybrid_mt.align.links import Bitext
from hybrid_mt.pbt.engine import INI_FILE, LM_FILE, REORDERING_FILE, TABLE_FILE, Engine
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.settings import DecodeSettings, ExtractSettings, TuningSettings
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.pbt.tuning import tune
from hybrid_mt.pbt.unsupervised_tuning import tune_without_references
from hybrid_mt.runtime.files import relative
from hybrid_mt.scoring.unsupervised import Judge
from hybrid_mt.text.corpus import Corpus


@dataclass(frozen=True)
class SystemBuilder:
    """Builds one direction's system in `folder`."""

    engine: Engine
    folder: Path
    lm_folder: Path
    lm_order: int
    dev: tuple[Corpus, Corpus] | Judge
    decoding: DecodeSettings
    beam: int  # for tuning
    tuning: TuningSettings
    seed: int

    def from_words(self, table: PhraseTable) -> None:
        """Iteration 0."""
        self.engine.store_table(table, self.folder)
        scores = table.scores.shape[1]
        # With one word for each word, as in the paper, a word penalty would change nothing.
        lengths = np.concatenate([table.source.rows.lengths, table.target.rows.lengths])
        template = "word-based.ini" if (lengths == 1).all() else "words-and-silence.ini"
        self._configure(template, scores, 0.8 / scores)

    def from_bitext(self, bitext: Bitext, settings: ExtractSettings) -> None:
        """Later iterations."""
        if not (self.folder / INI_FILE).exists():  # else an interrupted try got as far as tuning
            self.engine.extract(bitext, settings, self.folder)
        template = "lexicalized-reordering.ini" if settings.reordering else "phrase-based.ini"
        self._configure(template, 4, 0.2)

    def _configure(self, template: str, scores: int, score_weight: float) -> None:
        ini = MosesIni.render(
            template,
            self.folder / INI_FILE,
            table=TABLE_FILE,
            reordering=REORDERING_FILE,
            scores=scores,
            score_weights=" ".join([f"{score_weight:g}"] * scores),
            table_limit=self.decoding.table_limit,
            distortion_limit=self.decoding.distortion_limit,
            lm=relative(self.lm_folder / LM_FILE, self.folder),
            order=self.lm_order,
        )
        if not self.tuning.rounds:
            return
        if isinstance(self.dev, Judge):
            ini = tune_without_references(self.engine.decoder(ini, self.beam), ini, self.dev)
        else:
            ini = tune(self.engine, ini, self.dev, self.tuning, self.beam, self.seed)
        ini.write(ini.path)
