"""The models that a moses.ini names, loaded for the embedded decoder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hybrid_mt.lm.arpa_reading import read_arpa
from hybrid_mt.lm.query import LanguageModel
from hybrid_mt.pbt import moses_ini
from hybrid_mt.pbt.moses_ini import LM, TABLE, Feature, MosesIni, whole_number
from hybrid_mt.pbt.table import PhraseTable, save_table
from hybrid_mt.pbt.table_file import read_table
from hybrid_mt.runtime.arrays import Array, Ragged, map_array
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import build_once, discard, read_json, stamp_of, write_json
from hybrid_mt.runtime.hashing import ABSENT, find_hash, mix
from hybrid_mt.runtime.jit import kernel
from hybrid_mt.runtime.parallel import even_spans, thread_map
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.word_index import WordIndex

_STAMP_FILE = "source.json"
_LEAST_SENTENCES_PER_THREAD = 100
_SUPPORTED = (
    TABLE,
    LM,
    moses_ini.DISTORTION,
    moses_ini.WORD_PENALTY,
    moses_ini.PHRASE_PENALTY,
    moses_ini.UNKNOWN_PENALTY,
)


def mapped_folder(path: Path) -> Path:
    """Where the arrays derived from a phrase table or an ARPA file are kept."""
    return path.with_name(f"{path.name}.mapped")


def mark_as_current(path: Path) -> None:
    write_json(mapped_folder(path) / _STAMP_FILE, {"of": stamp_of(path)})


def cache_arrays(ini: MosesIni) -> None:
    """Derive those arrays, unless they were made from the files as they now are."""
    features = features_by_kind(ini)

    def cache(kind: str, save: Callable[[Path, Path], None]) -> None:
        file = ini.file_of(features[kind])
        folder, stamp = mapped_folder(file), stamp_of(file)
        if not (folder / _STAMP_FILE).exists() or read_json(folder / _STAMP_FILE)["of"] != stamp:
            discard(folder)
            build_once(folder, partial(save, file))
            mark_as_current(file)

    cache(TABLE, lambda file, to: save_table([read_table(file, len(features[TABLE].weights))], to))
    cache(LM, lambda file, to: LanguageModel.of(read_arpa(file)).save(to))


def features_by_kind(ini: MosesIni) -> dict[str, Feature]:
    features: dict[str, Feature] = {}
    for feature in ini.features:
        if feature.kind not in _SUPPORTED:
            raise HybridMTError(f"{feature.place}: the embedded decoder has no {feature.kind}.")
        if features.setdefault(feature.kind, feature) is not feature:
            raise HybridMTError(f"{feature.place}: the embedded decoder takes one {feature.kind}.")
        for key in ("factor", "input-factor", "output-factor"):
            if feature.argument(key, "0") != "0":
                raise HybridMTError(f"{feature.place}: the embedded decoder has no factors.")
    for kind in (TABLE, LM):
        if kind not in features:
            raise HybridMTError(f"{ini.path} has no {kind} feature.")
    return features


class OutputWords(NamedTuple):
    """The table's target words, and then the source's others, which may be copied."""

    words: list[str]
    lm_ids: Array
    copies: Array  # by source word: its number here


@dataclass(frozen=True)
class Model:
    table: PhraseTable
    lm: LanguageModel
    longest_phrase: int
    table_limit: int  # options for each source phrase; 0 for all

    @classmethod
    def load(cls, ini: MosesIni, mapped: bool) -> "Model":
        """With `mapped`, trust the arrays beside a file, where there are any, to match it."""
        features = features_by_kind(ini)
        table_file, lm_file = (ini.file_of(features[kind]) for kind in (TABLE, LM))
        limit = whole_number(features[TABLE].argument("table-limit", "20"), features[TABLE].place)
        if mapped and mapped_folder(table_file).exists():
            table = PhraseTable.load(mapped_folder(table_file))
            longest = map_array(mapped_folder(table_file), "longest")[0]
        else:
            table = read_table(table_file, len(features[TABLE].weights))
            longest = table.source.rows.lengths.max()
        if table.scores.shape[1] != len(features[TABLE].weights):
            raise HybridMTError(f"{features[TABLE].place}: the table has another number of scores.")
        if mapped and mapped_folder(lm_file).exists():
            return cls(table, LanguageModel.load(mapped_folder(lm_file)), int(longest), limit)
        return cls(table, LanguageModel.of(read_arpa(lm_file)), int(longest), limit)

    def match(self, source: Corpus, threads: int) -> Array:
        """[token, length - 1]: the table's source phrase that starts at a token, or ABSENT."""
        rows = source.renumbered(self._source_index.ids(source.words))

        def of_span(span: tuple[int, int]) -> Array:
            return _match(rows.slice(*span), self.table.hashes, self.longest_phrase)

        tasks = even_spans(rows.size, threads, _LEAST_SENTENCES_PER_THREAD)
        return np.concatenate(list(thread_map(of_span, tasks, threads)))

    def pairs_of(self, phrases: Array) -> Ragged:
        first = self.table.first
        starts = first[phrases]
        return Ragged.ranges(starts, first[phrases + 1] - starts)

    def output_words(self, source: list[str]) -> OutputWords:
        known, copies = self.table.target.words, self._target_index.ids(source)
        is_new = copies == ABSENT
        new = list(compress(source, is_new))
        copies[is_new] = len(known) + np.arange(len(new))
        return OutputWords(known + new, np.append(self._target_lm_ids, self.lm.ids(new)), copies)

    @cached_property
    def _target_lm_ids(self) -> Array:
        return self.lm.ids(self.table.target.words)

    @cached_property
    def _source_index(self) -> WordIndex:
        return WordIndex(self.table.source.words)

    @cached_property
    def _target_index(self) -> WordIndex:
        return WordIndex(self.table.target.words)


@kernel
def _match(sentences: Ragged, hashes: Array, longest: int) -> Array:
    matches = np.full((len(sentences.values), longest), ABSENT, np.int32)
    for row in range(len(sentences.offsets) - 1):
        end = sentences.offsets[row + 1]
        for start in range(sentences.offsets[row], end):
            state = 0
            for length in range(min(longest, end - start)):
                state = mix(state, sentences.values[start + length])
                matches[start, length] = find_hash(hashes, state)
    return matches
