"""From one language's raw files to its corpus and truecaser."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, starmap
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import offsets_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import build_once, discard, read_json, write_json
from hybrid_mt.runtime.hashing import hash_rows, number_keys
from hybrid_mt.runtime.parallel import process_map
from hybrid_mt.runtime.progress import note, progress
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text.casing import Truecaser, count_forms
from hybrid_mt.text.codec import Codec
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.language_filter import LanguageFilter
from hybrid_mt.text.reading import Block, even_sample, read_blocks, read_lines
from hybrid_mt.text.segments import cut_lines
from hybrid_mt.text.settings import PrepareSettings
from hybrid_mt.text.tokens import cleaned, tokenize

REPORT_FILE = "report.json"
_BLOCK_BYTES = 1 << 23


def canonical(line: str) -> str:
    """The form in which lines are compared."""
    return " ".join(cleaned(line).split())


@dataclass(frozen=True)
class _Tokenizing:
    language: str
    settings: PrepareSettings
    detector: LanguageFilter | None
    held_out: frozenset[str]

    def __call__(self, shard: tuple[Path, Block]) -> Path:
        return build_once(shard[0], lambda folder: self._write(shard[1], folder))

    def _write(self, block: Block, folder: Path) -> None:
        settings, dropped = self.settings, dict[str, int]()
        lines = [line for line in block.lines() if line.strip()]
        if self.held_out:
            others = [line for line in lines if canonical(line) not in self.held_out]
            dropped["in a development or test set"], lines = len(lines) - len(others), others
        if self.detector:
            own = self.detector.own_lines(lines)
            dropped["in another language"], lines = len(lines) - len(own), own
        corpus = tokenize(lines, self.language, settings.letters.get(self.language, ""))
        if settings.split_sentences:
            corpus = cut_lines(corpus, np.ones(len(corpus.words), int), settings.max_words)[0]
        long, short = (
            corpus.rows.lengths > settings.max_words,
            corpus.rows.lengths < settings.min_words,
        )
        dropped |= {"too long": int(long.sum()), "too short": int(short.sum())}
        corpus = corpus.take(np.flatnonzero(~long & ~short))
        corpus.save(folder)
        facts = {"sentences": len(corpus), "dropped": dropped}
        write_json(folder / REPORT_FILE, facts)


def prepare(
    files: Mapping[Path, str],
    language: str,
    settings: PrepareSettings,
    folder: Path,
    workers: Workers,
    held_out: frozenset[str] = frozenset(),
) -> None:
    """Write `corpus/`, the codec and `report.json` to `folder`. `files` have their encodings."""
    detector = _calibrated_filter(files, language) if settings.language_filter else None
    dropped: Counter[str] = Counter()
    shards, sentences_of_file = [], [0] * len(files)
    with progress(f"tokenizing {language}", None) as advance:
        task = _Tokenizing(language, settings, detector, held_out)
        for shard in workers.map(task, _blocks(files, folder / "shards"), process_map):
            facts = read_json(shard / REPORT_FILE)
            shards.append(shard)
            dropped.update(facts["dropped"])
            sentences_of_file[int(shard.parent.name)] += facts["sentences"]
            advance(facts["sentences"])
    corpus = Corpus.concatenate(map(Corpus.load, shards))
    truecaser = Truecaser(count_forms(corpus))
    corpus = truecaser.recase(corpus)
    kept = (
        number_keys(hash_rows(corpus.rows))[1] if settings.deduplicate else np.arange(len(corpus))
    )
    dropped["repeated"] = len(corpus) - len(kept)
    summary = ", ".join(f"{count:,} {reason}" for reason, count in (+dropped).items()) or "nothing"
    if not len(kept):
        raise HybridMTError(
            f"No sentence of {next(iter(files))} is left to train on (dropped {summary})."
        )

    corpus = corpus.take(kept).by_frequency()
    corpus.save(folder / "corpus")
    Codec(language, truecaser, settings.letters.get(language, "")).save(folder)
    report = {
        **sizes_of(corpus),
        "dropped": dict(+dropped),
        "file_offsets": np.searchsorted(kept, offsets_of(sentences_of_file)).tolist(),
    }
    write_json(folder / REPORT_FILE, report)
    discard(folder / "shards")
    note(f"  {language}: kept {len(corpus):,} sentences; dropped {summary}")


def sizes_of(corpus: Corpus) -> dict[str, int]:
    return {"sentences": len(corpus), "tokens": len(corpus.rows.values), "words": len(corpus.words)}


def _blocks(files: Mapping[Path, str], folder: Path) -> Iterator[tuple[Path, Block]]:
    for index, (path, encoding) in enumerate(files.items()):
        for block in read_blocks(path, _BLOCK_BYTES, encoding=encoding):
            yield folder / str(index) / str(block.first_line), block


def _calibrated_filter(files: Mapping[Path, str], language: str) -> LanguageFilter | None:
    sample = even_sample(chain.from_iterable(starmap(read_lines, files.items())))
    detector = LanguageFilter.calibrate(language, sample)
    if detector is None:
        note(f"  {language}: the language detector does not recognize this text, so it drops none")
    return detector
