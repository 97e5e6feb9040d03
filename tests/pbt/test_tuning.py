import numpy as np
import pytest
from support import corpus

from hybrid_mt.align.links import no_links
from hybrid_mt.pbt.embedded.mert import Lists, line_search, optimize
from hybrid_mt.pbt.pool import Pool
from hybrid_mt.pbt.translations import Translations
from hybrid_mt.scoring.bleu import bleu

SENTENCES, CANDIDATES = 6, 8


def random_pool(seed):
    random = np.random.default_rng(seed)
    size = SENTENCES * CANDIDATES
    text = [
        " ".join(random.choice(list("abc"), random.integers(4, 9))) for _ in range(size + SENTENCES)
    ]
    # Whole numbers give parallel lines, as penalties do.
    features = np.column_stack([random.normal(size=(size, 2)), random.integers(-2, 2, size)])
    first = np.arange(SENTENCES + 1) * CANDIDATES
    candidates = Translations(first, corpus(*text[:size]), no_links(size), features, np.zeros(size))
    return Pool.of(candidates, corpus(*text[size:]))


def bleu_at(pool, weights):
    chosen = (pool.candidates.features @ weights).reshape(SENTENCES, -1).argmax(axis=1)
    return bleu(pool.statistics[pool.candidates.first[:-1] + chosen].sum(axis=0))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("feature", range(3))
def test_line_search_is_exact(seed, feature):
    pool, weights, direction = random_pool(seed), np.array([0.5, -0.2, 0.3]), np.eye(3)[feature]
    features = pool.candidates.features
    scores, slopes = features @ weights, features[:, feature]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = (scores[:, None] - scores) / (slopes - slopes[:, None])
    points = np.unique(crossings[np.isfinite(crossings)])
    probes = [points[0] - 1, *(points[1:] + points[:-1]) / 2, points[-1] + 1]
    lists = Lists.of(pool.candidates.first, features, pool.statistics)
    step, reached = line_search(lists, scores.astype(np.float32), feature)
    assert reached == pytest.approx(max(bleu_at(pool, weights + x * direction) for x in probes))
    assert bleu_at(pool, weights + step * direction) == pytest.approx(reached)


def test_restarts_help_and_threads_change_nothing():
    pool, start = random_pool(1), np.array([0.5, -0.2, 0.3])
    alone, restarted = optimize(pool, start, 0, 1), optimize(pool, start, 20, 1, threads=2)
    assert bleu_at(pool, start) < bleu_at(pool, alone) <= bleu_at(pool, restarted)
    assert restarted.tolist() == optimize(pool, start, 20, 1, threads=1).tolist()


def test_lists_accumulate_without_repeats():
    one, other = random_pool(0), random_pool(1)
    assert len(one.merged(one)) == len(one)
    assert np.diff(one.merged(other).candidates.first).tolist() == [2 * CANDIDATES] * SENTENCES
