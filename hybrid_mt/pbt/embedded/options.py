"""The translation options of a batch of sentences, and what a choice of them amounts to."""

from dataclasses import dataclass

import numpy as np

from hybrid_mt.pbt.embedded.model import Model, features_by_kind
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
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.hashing import ABSENT, number_keys
from hybrid_mt.runtime.jit import kernel
from hybrid_mt.text.corpus import Corpus, add_words
from hybrid_mt.text.fields import Vocabulary

LOWEST_SCORE = -100.0  # Moses' floor for a logarithm, and its price for an unknown word
_NO_LIMIT = 1 << 30


@dataclass(frozen=True)
class Options:
    model: Model
    ini: MosesIni
    spans: Ragged  # by sentence; values [token, length - 1] are phrases of the scorer, or ABSENT
    scorer: Scorer
    target: Corpus  # by option, as is the rest
    links: Ragged
    features: dict[str, Array]  # [options, values] by kind, for the kinds that need no context

    @classmethod
    def collect(cls, model: Model, ini: MosesIni, source: Corpus) -> "Options":
        matches = model.match(source)
        unknown = matches[:, 0] == ABSENT
        numbers, first_match = number_keys(matches.ravel().astype(np.int64))
        spans = numbers.reshape(matches.shape)
        pairs = model.pairs_of(matches.ravel()[first_match])
        # A word with no translation of its own gets one option, itself, after the table's.
        copied, copy_of_token = np.unique(source.rows.values[unknown], return_inverse=True)
        spans[unknown, 0] = pairs.size + copy_of_token
        vocabulary = Vocabulary(model.target_vocabulary)
        copies = add_words([source.words[word] for word in copied.tolist()], vocabulary)
        words, each_copy = list(vocabulary), np.arange(len(copies) + 1)
        lm_ids = np.append(model.target_lm_ids, model.lm.ids(words[len(model.target_lm_ids) :]))

        table = model.table
        target = Ragged.concatenate(
            [table.target.rows.take(pairs.values), Ragged(copies, each_copy)]
        )
        features = _features(table.scores[pairs.values], target.lengths)
        weights = {kind: np.array(f.weights) for kind, f in features_by_kind(ini).items()}
        options, lm_words = np.zeros(target.size, OPTION), np.zeros(len(target.values), WORD)
        options["score"] = _weighted(features, weights)
        options["first_word"], options["end_word"] = target.offsets[:-1], target.offsets[1:]
        lm_words["id"] = lm_ids[target.values]
        lm_weight = float(weights[LM][0])
        score_without_context(model.lm.automaton, options, lm_words, lm_weight)

        first = np.append(pairs.offsets[:-1], len(pairs.values) + each_copy)
        limit = model.table_limit if model.table_limit > 0 else _NO_LIMIT
        kept = _best_of_each(options["estimate"].copy(), first, limit)
        scorer = Scorer(
            first=offsets_of(np.minimum(np.diff(first), limit)),
            options=options[kept],
            words=lm_words,
            lm=model.lm.automaton,
            lm_weight=lm_weight,
            distortion_weight=float(weights[DISTORTION][0]) if DISTORTION in weights else 0.0,
            distortion_limit=ini.distortion_limit if ini.distortion_limit >= 0 else _NO_LIMIT,
        )
        table_links = table.links.take(pairs.values[kept[: len(kept) - len(copies)]])
        copy_links = Ragged(np.zeros((len(copies), 2), np.int32), each_copy)
        return cls(
            model=model,
            ini=ini,
            spans=Ragged(spans, source.rows.offsets),
            scorer=scorer,
            target=Corpus(words, target.take(kept)),
            links=Ragged.concatenate([table_links, copy_links]),
            features={kind: values[kept] for kind, values in features.items()},
        )

    def realize(self, first: Array, derivations: Ragged) -> Translations:
        """The words, links and feature values of derivations, which are rows of STEP."""
        steps, offsets = derivations
        options, owner = Ragged(steps["option"], offsets), derivations.row_of_value
        text = Corpus(self.target.words, options.replace_each(self.target.rows))

        links = self.links.take(options.values)
        target_start = offsets_of(self.target.rows.lengths[options.values])[:-1]
        origin = np.stack([steps["start"], target_start - text.rows.offsets[owner]], axis=1)
        positions = links.values + np.repeat(origin.astype(np.int32), links.lengths, axis=0)

        previous_end = np.where(np.arange(len(steps)) > offsets[owner], np.roll(steps["end"], 1), 0)
        by_step = {kind: values[options.values] for kind, values in self.features.items()}
        by_step[DISTORTION] = -np.abs(steps["start"] - previous_end)[:, None]
        values = {kind: Ragged(column, offsets).sums() for kind, column in by_step.items()}
        values[LM] = self.model.lm.score(text)[:, None]
        weights = {feature.kind: np.array(feature.weights) for feature in self.ini.features}
        return Translations(
            first=first,
            text=text,
            links=Ragged(positions, links.offsets[offsets]),
            features=np.hstack([values[feature.kind] for feature in self.ini.tuned]),
            scores=_weighted(values, weights),
        )


def _features(probabilities: Array, target_lengths: Array) -> dict[str, Array]:
    """Of the table's pairs, which have `probabilities`, and then of the copied words."""
    options, pairs = len(target_lengths), len(probabilities)
    logarithms = np.zeros((options, probabilities.shape[1]), np.float32)
    with np.errstate(divide="ignore"):
        logarithms[:pairs] = np.maximum(np.log(probabilities), LOWEST_SCORE)
    return {
        TABLE: logarithms,
        WORD_PENALTY: -target_lengths[:, None],
        PHRASE_PENALTY: np.ones((options, 1), np.float32),
        UNKNOWN_PENALTY: np.where(np.arange(options) < pairs, 0, LOWEST_SCORE)[:, None],
    }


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
