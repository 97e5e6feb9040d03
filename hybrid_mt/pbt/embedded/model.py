"""The models that a moses.ini names, loaded for the embedded decoder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from hybrid_mt.lm.arpa import read_arpa
from hybrid_mt.lm.query import LanguageModel
from hybrid_mt.pbt import moses_ini
from hybrid_mt.pbt.moses_ini import LM, TABLE, Feature, MosesIni, whole_number
from hybrid_mt.pbt.table import PhraseTable
from hybrid_mt.pbt.table_file import read_table
from hybrid_mt.runtime.arrays import Array, Ragged
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.hashing import ABSENT, hash_rows, hash_spans
from hybrid_mt.text.corpus import Corpus, look_up, vocabulary_of
from hybrid_mt.text.fields import Vocabulary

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


@dataclass(frozen=True)
class Model:
    table: PhraseTable
    lm: LanguageModel
    table_limit: int  # options for each source phrase; 0 for all

    @classmethod
    def load(cls, ini: MosesIni, mapped: bool) -> "Model":
        """With `mapped`, trust the arrays beside a file, where there are any, to match it."""
        features = features_by_kind(ini)
        table, table_file, lm_file = (
            features[TABLE],
            *(ini.file_of(features[k]) for k in (TABLE, LM)),
        )
        limit = whole_number(table.argument("table-limit", "20"), table.place)
        table_arrays, lm_arrays = mapped_folder(table_file), mapped_folder(lm_file)
        return cls(
            PhraseTable.load(table_arrays)
            if mapped and table_arrays.exists()
            else read_table(table_file, len(table.weights)),
            LanguageModel.load(lm_arrays)
            if mapped and lm_arrays.exists()
            else LanguageModel.of(read_arpa(lm_file)),
            limit,
        )

    def match(self, source: Corpus) -> Array:
        """[token, length - 1]: the table's source phrase that starts at a token, or ABSENT."""
        hashes, phrases = self._phrases_by_hash
        rows = source.renumbered(look_up(source.words, self._source_vocabulary, ABSENT))
        matches = np.full((len(rows.values), self._longest_phrase), ABSENT, np.int32)
        room = np.repeat(rows.offsets[1:], rows.lengths) - np.arange(len(rows.values))
        for length in range(1, self._longest_phrase + 1 if len(hashes) else 0):
            starts = np.flatnonzero(room >= length)
            wanted = hash_spans(rows.values, starts, starts + length)
            nearest = np.minimum(np.searchsorted(hashes, wanted), len(hashes) - 1)
            found = hashes[nearest] == wanted
            matches[starts[found], length - 1] = phrases[nearest[found]]
        return matches

    def pairs_of(self, phrases: Array) -> Ragged:
        first = self.table.first
        starts = first[phrases]
        return Ragged.ranges(starts, first[phrases + 1] - starts)

    @cached_property
    def target_vocabulary(self) -> Vocabulary:
        return vocabulary_of(self.table.target.words)

    @cached_property
    def target_lm_ids(self) -> Array:
        return self.lm.ids(self.table.target.words)

    @cached_property
    def _source_vocabulary(self) -> Vocabulary:
        return vocabulary_of(self.table.source.words)

    @cached_property
    def _longest_phrase(self) -> int:
        return int(self.table.source.rows.lengths.max(initial=1))

    @cached_property
    def _phrases_by_hash(self) -> tuple[Array, Array]:
        hashes = hash_rows(self.table.source.rows)
        order = np.argsort(hashes)
        return hashes[order], order
