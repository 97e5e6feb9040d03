import math
from itertools import combinations, product

import numpy as np
import pytest

from hybrid_mt.align import hmm, ibm2, ibm3

NULL = 0.1


def tiny_case(seed, words, given):
    random = np.random.default_rng(seed)
    return random.uniform(0.01, 1, (words, given + 1)), random.uniform(0.1, 1, hmm.JUMPS)


def posteriors_of(probabilities, shape):
    posterior = np.zeros(shape)
    for links, probability in probabilities.items():
        posterior[np.arange(len(links)), links] += probability
    return posterior / sum(probabilities.values())


def hmm_probability(links, emission, jumps):
    given, place, probability = emission.shape[1] - 1, 0, 1.0
    for j, i in enumerate(links):
        if i == given:
            probability *= NULL * emission[j, i]
            continue
        weights = jumps[np.arange(given) - place + hmm.LONGEST_JUMP]
        probability *= (1 - NULL) * weights[i] / weights.sum() * emission[j, i]
        place = i + 1
    return probability


@pytest.mark.parametrize(("seed", "words", "given"), [(0, 1, 1), (1, 4, 3), (2, 3, 4), (3, 5, 2)])
def test_forward_backward_and_viterbi_equal_brute_force(seed, words, given):
    emission, jumps = tiny_case(seed, words, given)
    every = product(range(given + 1), repeat=words)
    truth = {links: hmm_probability(links, emission, jumps) for links in every}
    posterior, counts = np.empty_like(emission), np.zeros((2, hmm.JUMPS))
    likelihood = hmm.forward_backward(emission, jumps, NULL, posterior, counts)
    assert likelihood == pytest.approx(math.log(sum(truth.values())))
    assert posterior == pytest.approx(posteriors_of(truth, emission.shape))
    assert counts[0].sum() == pytest.approx(posterior[:, :given].sum())
    assert tuple(hmm.viterbi(emission, jumps, NULL)) == max(truth, key=truth.get)


def test_model_2_is_fast_aligns_formula():
    emission, _ = tiny_case(0, 4, 3)
    prior = np.exp(-4 * abs(np.arange(1, 4) / 3 - np.arange(1, 5)[:, None] / 4))
    joint = (
        np.column_stack([(1 - NULL) * prior / prior.sum(1, keepdims=True), [NULL] * 4]) * emission
    )
    posterior = np.empty_like(emission)
    likelihood = ibm2.diagonal_posteriors(emission, 4.0, NULL, posterior)
    assert likelihood == pytest.approx(np.log(joint.sum(1)).sum())
    assert posterior == pytest.approx(joint / joint.sum(1, keepdims=True))


@pytest.mark.parametrize("seed", range(4))
def test_model_3_climbs_to_a_local_optimum_and_counts_its_neighbours(seed):
    words, given, p1 = 4, 3, 0.2
    emission, distortion = tiny_case(seed, words, given)
    fertility = np.random.default_rng(seed).dirichlet(np.ones(ibm3.FERTILITIES), given)
    weights = distortion[np.arange(words) - ibm3.diagonal(words, given)[:, None] + hmm.LONGEST_JUMP]

    def probability(links):
        *counts, inserted = np.bincount(links, minlength=given + 1)
        p = (
            math.comb(words - inserted, inserted)
            * p1**inserted
            * (1 - p1) ** float(words - 2 * inserted)
        )
        p *= math.prod(fertility[i, f] * math.factorial(f) for i, f in enumerate(counts))
        p *= math.prod(weights[i, j] / weights[i].sum() for j, i in enumerate(links) if i < given)
        return p * emission[np.arange(words), links].prod()

    links, posterior = np.zeros(words, np.int64), np.empty_like(emission)
    total, _ = ibm3.neighbourhood(
        emission, distortion, fertility, p1, links, posterior, np.zeros((2, hmm.JUMPS))
    )
    best = tuple(links.tolist())
    near = {(*best[:j], i, *best[j + 1 :]) for j in range(words) for i in range(given + 1)}
    near |= {
        tuple(best[{j: k, k: j}.get(n, n)] for n in range(words))
        for j, k in combinations(range(words), 2)
    }
    truth = {neighbour: probability(neighbour) for neighbour in near}
    assert max(truth, key=truth.get) == best
    assert total == pytest.approx(math.log(sum(truth.values())))
    assert posterior == pytest.approx(posteriors_of(truth, emission.shape))
