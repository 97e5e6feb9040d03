"""The steps of phrase-based back-translation (section 3 of the paper), for any engine."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from hybrid_mt.align.links import Bitext, flipped, no_links
from hybrid_mt.pbt.engine import INI_FILE, LM_FILE, REORDERING_FILE, TABLE_FILE, Decoder, Engine
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.settings import DecodeSettings, ExtractSettings, TuningSettings
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.pbt.tuning import tune
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.files import relative
from hybrid_mt.runtime.parallel import spans
from hybrid_mt.text.corpus import Corpus

_SENTENCES_PER_SHARD = 100_000


@dataclass(frozen=True)
class SystemBuilder:
    """Builds one direction's system in `folder`."""

    engine: Engine
    folder: Path
    lm_folder: Path
    lm_order: int
    dev: tuple[Corpus, Corpus] | None  # without it, the templates' weights stay
    decoding: DecodeSettings
    beam: int  # for tuning
    tuning: TuningSettings
    seed: int

    def from_words(self, table: PhraseTable) -> None:
        """Iteration 0."""
        self.engine.store_table(table, self.folder)
        scores = table.scores.shape[1]
        self._configure("word-based.ini", scores, 0.8 / scores)

    def from_bitext(self, bitext: Bitext, settings: ExtractSettings) -> None:
        """Later iterations."""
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
        if self.dev and self.tuning.rounds:
            tuned = tune(self.engine, ini, self.dev, self.tuning, self.beam, self.seed)
            tuned.write(ini.path)


def back_translate(decoder: Decoder, corpus: Corpus, folder: Path) -> None:
    """Save a bitext whose target is `corpus`. Shards that an earlier try finished are kept."""
    shards = []
    for start, end in spans(len(corpus), _SENTENCES_PER_SHARD):
        shards.append(shard := folder / "shards" / str(start))
        if not shard.exists():
            found, unfinished = (
                decoder.decode(corpus.slice(start, end)),
                shard.with_suffix(".partial"),
            )
            found.text.save(unfinished)
            flipped(found.links).save(unfinished, "links")
            unfinished.rename(shard)
    source = Corpus.concatenate(Corpus.load(shard) for shard in shards).by_frequency()
    links = Ragged.concatenate([no_links(0), *(Ragged.load(shard, "links") for shard in shards)])
    Bitext(source, corpus, links).save(folder)
    shutil.rmtree(folder / "shards")
