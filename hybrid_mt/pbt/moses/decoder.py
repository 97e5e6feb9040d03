"""Decoding with the `moses` program."""

from dataclasses import dataclass

from hybrid_mt.pbt.moses.tools import Tools
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.translations import Translations
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.text.corpus import Corpus


def search_flags(beam: int, threads: int) -> list[str]:
    cube_pruning = ["-search-algorithm", "1", "-cube-pruning-pop-limit", str(beam)]
    return [*cube_pruning, "-threads", str(threads), "-verbose", "0"]


@dataclass(frozen=True)
class MosesDecoder:
    tools: Tools
    ini: MosesIni
    flags: list[str]

    def decode(self, source: Corpus, n_best: int = 1, weights: Array | None = None) -> Translations:
        ini = self.ini if weights is None else self.ini.with_weights(weights)
        with self.tools.scratch() as scratch:
            source.write_file(scratch / "input")
            self.tools.run(
                "moses",
                *("-config", self.tools.runnable(ini, scratch)),
                *self.flags,
                *("-input-file", scratch / "input"),
                *("-n-best-list", scratch / "n-best", n_best, "distinct"),
                "-print-alignment-info-in-n-best",
                scratch=scratch,
            )
            return Translations.read_n_best(scratch / "n-best", ini, len(source))
