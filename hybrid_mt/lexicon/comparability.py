"""How well two corpora's words can be matched, and which part of a large one matches best."""

import numpy as np
from scipy import sparse

from hybrid_mt.lexicon.cooccurrence import Matcher
from hybrid_mt.lexicon.stems import by_stems
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.text.corpus import Corpus

LEAST_FIT = 0.14
_MATCHED_WORDS, _SCORED_WORDS, _WINDOW, _NEIGHBOURS = 400, 100, 8, 10
_MOST_SENTENCES = 200_000
_UNEQUAL = 2  # the ratio of sizes above which a part of the larger corpus is looked for
_CLEARLY_BETTER = 1.2
_TOPICS, _TOPIC_WORDS, _ROUNDS, _TRIES = 16, 5000, 30, 2


def fit(first: Corpus, second: Corpus) -> float:
    """The mean CSLS score of the commonest stems' best matches.

    Unrelated domains give about 0.12, and corpora that yield a good lexicon 0.2 or more.
    """
    return _fit_of_stems([_stems(first), _stems(second)])


def _stems(corpus: Corpus) -> Corpus:
    return by_stems(corpus.sample(_MOST_SENTENCES, 0).by_frequency())[0]


def _fit_of_stems(stems: list[Corpus]) -> float:
    sizes = [min(len(side.words), _MATCHED_WORDS) for side in stems]
    matcher = Matcher(stems, sizes, _MATCHED_WORDS, _WINDOW, _NEIGHBOURS)
    found = matcher.match_words(matcher.match_contexts(), 1)
    return float(np.mean([side.scores[:_SCORED_WORDS].mean() for side in found]))


def is_much_larger(words: int, other_words: int) -> bool:
    return words > _UNEQUAL * other_words


def comparable_part(large: Corpus, small: Corpus, seed: int) -> Array:
    """The sentences of `large` in those topics that match `small` clearly better than all do."""
    random, rows, tries = np.random.default_rng(seed), np.arange(len(large)), _TRIES

    small_stems = _stems(small)

    def fit_of(part: Array) -> float:
        return _fit_of_stems([_stems(large.take(part).sample(len(small), seed)), small_stems])

    while tries and is_much_larger(large.rows.lengths[rows].sum(), len(small.rows.values)):
        topic = _topics(large.take(rows).by_frequency(), random)
        # A few lines match well by chance, and are too few to learn from.
        parts = [rows[topic == t] for t in np.flatnonzero(np.bincount(topic) > len(small) / 10)]
        whole, fits = fit_of(rows), np.array([fit_of(part) for part in parts])
        best = fits.max(initial=0)
        kept = [part for part, its in zip(parts, fits, strict=True) if its > (whole + best) / 2]
        enough = len(small) / 2 <= sum(map(len, kept)) < len(rows)
        if best > _CLEARLY_BETTER * whole and enough:
            rows = np.sort(np.concatenate(kept))
        else:
            tries -= 1
    return rows


def _topics(corpus: Corpus, random: np.random.Generator) -> Array:
    """Each sentence's component in a mixture of unigram models, found by EM."""

    def bags(text: Corpus) -> sparse.csr_matrix:
        words = np.minimum(text.rows.values, _TOPIC_WORDS)
        shape = len(text), _TOPIC_WORDS + 1
        return sparse.csr_matrix((np.ones(len(words), np.float32), words, text.rows.offsets), shape)

    sample = bags(corpus.sample(5 * _MOST_SENTENCES, 0))
    belief = random.dirichlet(np.ones(_TOPICS), sample.shape[0]).astype(np.float32)
    for _ in range(_ROUNDS):
        counts = sample.T @ belief + 0.1
        of_word, prior = np.log(counts / counts.sum(axis=0)), np.log(belief.mean(axis=0) + 1e-9)
        scores = sample @ of_word + prior
        belief = np.exp(scores - scores.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
    return np.concatenate([(bags(x) @ of_word + prior).argmax(axis=1) for x in corpus.shards()])
