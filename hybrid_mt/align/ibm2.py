"""IBM Models 1 and 2 (Brown et al. 1993), the latter as in fast_align (Dyer et al. 2013).

All models here explain J words by I given words. `emission` is [J, I + 1]: t(word j | given word
i), with the NULL word last. They fill in `posterior`, of the same shape, and return the log
likelihood.
"""

import math

import numpy as np

from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.jit import kernel


@kernel
def diagonal_posteriors(emission: Array, tension: float, null: float, posterior: Array) -> float:
    """p(i | j) is proportional to exp(-tension |i / I - j / J|).

    Model 1 is the case with no tension and `null` = 1 / (I + 1).
    """
    words, given = emission.shape[0], emission.shape[1] - 1
    rising = np.exp(tension / given * np.arange(1, given + 1))
    falling = 1 / rising
    likelihood = 0.0
    for j in range(words):
        up = math.exp(tension * (j + 1) / words)
        down, priors, total = 1 / up, 0.0, 0.0
        for i in range(given):
            prior = min(rising[i] * down, falling[i] * up)
            posterior[j, i] = prior * emission[j, i]
            priors += prior
            total += posterior[j, i]
        posterior[j, given] = emission[j, given] * null * priors / (1 - null)
        total += posterior[j, given]
        likelihood += math.log(total * (1 - null) / priors)
        scale = 1 / total
        for i in range(given + 1):
            posterior[j, i] *= scale
    return likelihood
