"""The translation options of a batch of sentences, and what a choice of them amounts to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hybrid_mt.lm.query import score_sentences
from hybrid_mt.pbt.embedded.model import Model, OutputWords, features_by_kind
from hybrid_mt.pbt.embedded.scoring import OPTION, WORD, Scorer, score_without_context
from hybrid_mt.pbt.moses_ini import (
    DISTORTION,
    LM,
    PHRASE_PENALTY,
    TABLE,
    UNKNOWN_PENALTY,
    WORD_PENALTY,
    MosesIni,
)
from hybrid_mt.pbt.translations import Translations
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of, shards_of
from hybrid_mt.runtime.hashing import ABSENT, number_keys
from hybrid_mt.runtime.jit import kernel
from hybrid_mt.runtime.parallel import thread_map
from hybrid_mt.text.corpus import Corpus

LOWEST_SCORE = -100.0  # Moses' floor for a logarithm, and its price for an unknown word
_NO_LIMIT = 1 << 30
_PAIRS_PER_TASK = 1 << 15


class _Choices(NamedTuple):
    """The options of some source phrases; all but `counts` is by option."""

    counts: Array
    options: Array  # of OPTION
    lm_words: Array  # of WORD, like the values of `target`
    target: Ragged
    links: Ragged
    features: dict[str, Array]  # [options, values] by kind, for the kinds that need no context

    @classmethod
    def concatenate(cls, parts: list["_Choices"]) -> "_Choices":
        counts, options, lm_words, targets, links, features = zip(*parts, strict=True)
        joined = cls(
            np.concatenate(counts),
            np.concatenate(options),
            np.concatenate(lm_words),
            Ragged.concatenate(targets),
            Ragged.concatenate(links),
            {kind: np.concatenate([x[kind] for x in features]) for kind in features[0]},
        )
        _locate_words(joined.options, joined.target)
        return joined


@dataclass(frozen=True)
class _Chooser:
    model: Model
    weights: dict[str, Array]
    lm_ids: Array

    def of_phrases(self, phrases: Array) -> _Choices:
        table, pairs = self.model.table, self.model.pairs_of(phrases)
        with np.errstate(divide="ignore"):
            logarithms = np.maximum(np.log(table.scores.take(pairs.values, axis=0)), LOWEST_SCORE)
        target = table.target.rows.take(pairs.values)
        return self._best(
            pairs.offsets, target, logarithms, 0, lambda kept: table.links.take(pairs.values[kept])
        )

    def of_copies(self, words: Array) -> _Choices:
        """A word with no translation of its own gets one option: itself."""
        each = np.arange(len(words) + 1)
        logarithms = np.zeros((len(words), len(self.weights[TABLE])), np.float32)
        links = Ragged(np.zeros((len(words), 2), np.int32), each)
        return self._best(each, Ragged(words, each), logarithms, LOWEST_SCORE, links.take)

    def _best(
        self,
        first: Array,
        target: Ragged,
        logarithms: Array,
        unknown: float,
        links_of: Callable[[Array], Ragged],
    ) -> _Choices:
        """Links are fetched only for the candidates that are kept."""
        features = {
            TABLE: logarithms,
            WORD_PENALTY: -target.lengths[:, None],
            PHRASE_PENALTY: np.ones((target.size, 1), np.float32),
            UNKNOWN_PENALTY: np.full((target.size, 1), unknown, float),
        }
        options, lm_words = np.zeros(target.size, OPTION), np.zeros(len(target.values), WORD)
        options["score"], lm_words["id"] = (
            _weighted(features, self.weights),
            self.lm_ids[target.values],
        )
        _locate_words(options, target)
        score_without_context(self.model.lm.automaton, options, lm_words, self.weights[LM][0])
        limit = self.model.table_limit if self.model.table_limit > 0 else _NO_LIMIT
        kept = _best_of_each(options["estimate"].copy(), first, limit)
        places, offsets = Ragged(np.arange(len(lm_words)), target.offsets).take(kept)
        return _Choices(
            counts=np.minimum(np.diff(first), limit),
            options=options.take(kept),
            lm_words=lm_words.take(places),
            target=Ragged(target.values[places], offsets),
            links=links_of(kept),
            features={kind: values.take(kept, axis=0) for kind, values in features.items()},
        )


@dataclass(frozen=True)
class Options:
    ini: MosesIni
    output: OutputWords
    spans: Ragged  # by sentence; values [token, length - 1] are phrases of the scorer, or ABSENT
    scorer: Scorer
    choices: _Choices

    @classmethod
    def collect(
        cls, model: Model, ini: MosesIni, source: Corpus, output: OutputWords, threads: int
    ) -> "Options":
        matches = model.match(source, threads)
        numbers, first_match = number_keys(matches.ravel().astype(np.int64))
        spans, phrases = numbers.reshape(matches.shape), matches.ravel()[first_match]
        unknown = matches[:, 0] == ABSENT
        copied, copy_of_token = np.unique(source.rows.values[unknown], return_inverse=True)
        spans[unknown, 0] = len(phrases) + copy_of_token

        weights = {kind: np.array(f.weights) for kind, f in features_by_kind(ini).items()}
        chooser, first = _Chooser(model, weights, output.lm_ids), model.table.first
        tasks = shards_of(offsets_of(first[phrases + 1] - first[phrases]), _PAIRS_PER_TASK)
        parts = thread_map(chooser.of_phrases, (phrases[slice(*x)] for x in tasks), threads)
        choices = _Choices.concatenate([*parts, chooser.of_copies(output.copies[copied])])
        scorer = Scorer(
            first=offsets_of(choices.counts),
            options=choices.options,
            words=choices.lm_words,
            lm=model.lm.automaton,
            lm_weight=float(weights[LM][0]),
            distortion_weight=float(weights[DISTORTION][0]) if DISTORTION in weights else 0.0,
            distortion_limit=ini.distortion_limit if ini.distortion_limit >= 0 else _NO_LIMIT,
        )
        return cls(ini, output, Ragged(spans, source.rows.offsets), scorer, choices)

    def realize(self, first: Array, derivations: Ragged) -> Translations:
        """The words, links and feature values of derivations, which are rows of STEP."""
        steps, offsets = derivations
        chosen, owner = steps["option"].astype(np.int64), derivations.row_of_value
        target, links = self.choices.target.take(chosen), self.choices.links.take(chosen)
        text = Ragged(target.values, target.offsets[offsets])
        origin = np.stack([steps["start"], target.offsets[:-1] - text.offsets[owner]], axis=1)
        positions = links.values + np.repeat(origin.astype(np.int32), links.lengths, axis=0)

        previous_end = np.where(np.arange(len(steps)) > offsets[owner], np.roll(steps["end"], 1), 0)
        by_step = {kind: x.take(chosen, axis=0) for kind, x in self.choices.features.items()}
        by_step[DISTORTION] = -np.abs(steps["start"] - previous_end)[:, None]
        values = {kind: Ragged(column, offsets).sums() for kind, column in by_step.items()}
        lm_ids = Ragged(self.output.lm_ids[text.values], text.offsets)
        values[LM] = score_sentences(self.scorer.lm, lm_ids)[:, None]
        weights = {feature.kind: np.array(feature.weights) for feature in self.ini.features}
        return Translations(
            first=first,
            text=Corpus(self.output.words, text),
            links=Ragged(positions, links.offsets[offsets]),
            features=np.hstack([values[feature.kind] for feature in self.ini.tuned]),
            scores=_weighted(values, weights),
        )


def _locate_words(options: Array, target: Ragged) -> None:
    options["first_word"], options["end_word"] = target.offsets[:-1], target.offsets[1:]


def _weighted(features: dict[str, Array], weights: dict[str, Array]) -> Array:
    terms = [np.einsum("ij,j", features[k], weights[k]) for k in features if k in weights]
    return np.asarray(np.sum(terms, axis=0))


@kernel
def _best_of_each(estimates: Array, first: Array, limit: int) -> Array:
    """For each group in turn, its `limit` best members, the best first."""
    kept = np.empty(len(estimates), np.int64)
    end = 0
    for group in range(len(first) - 1):
        start = end
        for member in range(first[group], first[group + 1]):
            if end - start < limit:
                end += 1
            elif estimates[member] <= estimates[kept[end - 1]]:
                continue
            slot = end - 1
            while slot > start and estimates[kept[slot - 1]] < estimates[member]:
                kept[slot] = kept[slot - 1]
                slot -= 1
            kept[slot] = member
    return kept[:end]
