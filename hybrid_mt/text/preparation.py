"""From one language's raw files to its corpus and truecaser."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from hybrid_mt.runtime.arrays import Array, offsets_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import write_json
from hybrid_mt.runtime.hashing import hash_rows, number_keys
from hybrid_mt.runtime.parallel import process_map
from hybrid_mt.runtime.progress import note, progress
from hybrid_mt.text.casing import Truecaser, count_forms
from hybrid_mt.text.codec import Codec
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.language_filter import LanguageFilter
from hybrid_mt.text.reading import Block, read_blocks, read_lines
from hybrid_mt.text.settings import PrepareSettings
from hybrid_mt.text.tokens import tokenize

REPORT_FILE = "report.json"
_BLOCK_BYTES = 1 << 19
_CALIBRATION_LINES = 500


def prepare(
    files: Sequence[Path], language: str, settings: PrepareSettings, folder: Path, workers: int = 0
) -> None:
    """Write `corpus/`, the codec and `report.json` to `folder`."""
    parts: list[Corpus] = []
    forms: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    sentences_of_file = [0] * len(files)
    detector = _calibrated_filter(files, language) if settings.language_filter else None
    work = partial(_tokenize_block, language=language, settings=settings, detector=detector)
    with progress(f"tokenizing {language}", None) as advance:
        for index, path in enumerate(files):
            for part, its_forms, its_dropped in process_map(
                work, read_blocks(path, _BLOCK_BYTES), workers
            ):
                parts.append(part)
                forms.update(its_forms)
                dropped.update(its_dropped)
                sentences_of_file[index] += len(part)
                advance(len(part))
    truecaser = Truecaser(dict(forms))
    corpus = truecaser.recase(Corpus.concatenate(parts))
    kept = _first_copies(corpus) if settings.deduplicate else np.arange(len(corpus))
    dropped["repeated"] = len(corpus) - len(kept)
    summary = ", ".join(f"{count:,} {reason}" for reason, count in (+dropped).items()) or "nothing"
    if not len(kept):
        raise HybridMTError(f"No sentence of {files[0]} is left to train on (dropped {summary}).")

    corpus = corpus.take(kept).by_frequency()
    corpus.save(folder / "corpus")
    Codec(language, truecaser).save(folder)
    report = {
        "sentences": len(corpus),
        "tokens": len(corpus.rows.values),
        "words": len(corpus.words),
        "dropped": dict(+dropped),
        "file_offsets": np.searchsorted(kept, offsets_of(sentences_of_file)).tolist(),
    }
    write_json(folder / REPORT_FILE, report)
    note(f"  {language}: kept {len(corpus):,} sentences; dropped {summary}")


def _calibrated_filter(files: Sequence[Path], language: str) -> LanguageFilter | None:
    sample, stride = [], 1
    lines = (line for path in files for line in read_lines(path) if line.strip())
    for index, line in enumerate(lines):  # an even sample of a text whose length is not known
        if index % stride == 0:
            sample.append(line)
            if len(sample) == 2 * _CALIBRATION_LINES:
                sample, stride = sample[::2], 2 * stride
    detector = LanguageFilter.calibrate(language, sample)
    if detector is None:
        note(f"  {language}: the language detector does not recognize this text, so it drops none")
    return detector


def _tokenize_block(
    block: Block, language: str, settings: PrepareSettings, detector: LanguageFilter | None
) -> tuple[Corpus, Counter[str], Counter[str]]:
    """The block's usable sentences, its cased forms, and the reasons for dropping the rest."""
    sentences = []
    dropped: Counter[str] = Counter()
    for line in block.lines():
        if detector and line.strip() and detector.is_foreign(line):
            dropped["in another language"] += 1
            continue
        tokens = tokenize(line, language)
        if len(tokens) > settings.max_words:
            dropped["too long"] += 1
        elif len(tokens) >= settings.min_words:
            sentences.append(tokens)
        elif tokens:
            dropped["too short"] += 1
    return Corpus.of(sentences), count_forms(sentences), dropped


def _first_copies(corpus: Corpus) -> Array:
    return number_keys(hash_rows(corpus.rows))[1]
