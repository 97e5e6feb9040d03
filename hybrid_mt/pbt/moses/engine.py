"""The published tools: lmplz, train-model.perl, moses and MERT."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hybrid_mt.align.links import Bitext, write_links
from hybrid_mt.pbt.engine import LM_FILE, REORDERING_FILE, TABLE_FILE
from hybrid_mt.pbt.moses.decoder import MosesDecoder, search_flags
from hybrid_mt.pbt.moses.tools import LM_BINARY_FILE, Tools
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.pool import Pool
from hybrid_mt.pbt.settings import ExtractSettings, MosesSettings, TuningSettings
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.pbt.table_file import write_table
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.files import write_text
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.writing import open_for_writing

_REORDERING = "wbe-msd-bidirectional-fe"
_SMOOTHING = {"good-turing": "--GoodTuring", "kneser-ney": "--KneserNey"}


@dataclass(frozen=True)
class MosesEngine:
    tools: Tools
    settings: MosesSettings
    threads: int

    def estimate_lm(self, corpus: Corpus, order: int, folder: Path) -> None:
        with self.tools.scratch() as scratch:
            text, arpa = scratch / "text", scratch / "arpa"
            corpus.write_file(text)
            self.tools.run(
                "lmplz",
                *("--order", order, "--text", text, "--arpa", arpa),
                *("--memory", self.settings.memory, "--temp_prefix", scratch / "sorting"),
                "--discount_fallback",
                scratch=scratch,
            )
            self.tools.run("build_binary", arpa, folder / LM_BINARY_FILE, scratch=scratch)
            with (
                arpa.open("rb") as plain,
                open_for_writing(folder / LM_FILE, self.threads) as packed,
            ):
                shutil.copyfileobj(plain, packed)

    def store_table(self, table: PhraseTable, folder: Path) -> None:
        with open_for_writing(folder / TABLE_FILE, self.threads) as file:
            write_table(table, file, self.threads)

    def extract(self, bitext: Bitext, settings: ExtractSettings, folder: Path) -> None:
        reordering = ["--reordering", _REORDERING] if settings.reordering else []
        smoothing = _SMOOTHING.get(settings.smoothing)
        with self.tools.scratch() as scratch:
            bitext.source.write_file(scratch / "corpus.source")
            bitext.target.write_file(scratch / "corpus.target")
            with (scratch / "aligned.links").open("wb") as file:
                write_links(bitext.links, file)
            self.tools.run(
                "train-model.perl",
                *("--root-dir", scratch, "--model-dir", scratch, "--temp-dir", scratch),
                # Naming the steps, which leave out alignment, stops it from looking for GIZA++.
                *("--do-steps", "4-7" if reordering else "4-6", "--external-bin-dir", scratch),
                *("--corpus", scratch / "corpus", "--f", "source", "--e", "target"),
                *("--alignment-file", scratch / "aligned", "--alignment", "links"),
                *("--max-phrase-length", settings.max_length),
                *reordering,
                *("--cores", self.threads, "--sort-buffer-size", self.settings.memory),
                *([f"--score-options={smoothing}"] if smoothing else []),
                scratch=scratch,
            )
            (scratch / "phrase-table.gz").replace(folder / TABLE_FILE)
            if reordering:
                (scratch / f"reordering-table.{_REORDERING}.gz").replace(folder / REORDERING_FILE)

    def decoder(self, ini: MosesIni, beam: int) -> MosesDecoder:
        return MosesDecoder(self.tools, ini, search_flags(beam, self.threads))

    def optimize(self, ini: MosesIni, pool: Pool, restarts: int, seed: int) -> Array:
        size = len(ini.weights)
        with self.tools.scratch() as scratch:
            pool.references.write_file(scratch / "references")
            with (scratch / "n-best").open("wb") as file:
                pool.candidates.write_n_best(ini, file)
            # The starting point, and the lower and upper bounds of random ones.
            rows = (" ".join(map(str, row)) + "\n" for row in (ini.weights, [0] * size, [1] * size))
            write_text(scratch / "start", "".join(rows))
            data = "--sctype", "BLEU", "--ffile", "features", "--scfile", "statistics"
            lists = "--nbest", "n-best", "--reference", "references"
            self.tools.run("extractor", *data, *lists, scratch=scratch)
            search = "-d", size, "-n", restarts, "-r", seed, "--threads", self.threads
            self.tools.run("mert", *data, "--ifile", "start", *search, scratch=scratch)
            return np.array((scratch / "weights.txt").read_bytes().split(), float)

    def tune_with_script(
        self, ini: MosesIni, dev: tuple[Corpus, Corpus], settings: TuningSettings, beam: int
    ) -> MosesIni | None:
        if not self.settings.mert_script:
            return None
        with self.tools.scratch() as scratch:
            for side, name in zip(dev, ("input", "references"), strict=True):
                side.write_file(scratch / name)
            self.tools.run(
                "mert-moses.pl",
                *(scratch / "input", scratch / "references", self.tools.program("moses")),
                self.tools.runnable(ini, scratch),
                *("--working-dir", scratch / "mert", "--mertdir", f"{self.tools.home}/bin"),
                f"--decoder-flags={' '.join(search_flags(beam, self.threads))}",
                *("--nbest", settings.n_best, "--maximum-iterations", settings.rounds),
                *("--random-restarts", settings.restarts, "--threads", self.threads),
                *("--predictable-seeds", "--no-filter-phrase-table"),
                scratch=scratch,
            )
            return ini.with_weights(MosesIni.read(scratch / "mert" / "moses.ini").weights)
