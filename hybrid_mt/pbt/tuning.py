"""The tuning loop: decode, add to the n-best lists, optimize, and keep the best weights seen."""

import numpy as np

from hybrid_mt.pbt.engine import Engine
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.pool import Pool
from hybrid_mt.pbt.settings import TuningSettings
from hybrid_mt.runtime.progress import note
from hybrid_mt.scoring.bleu import bleu
from hybrid_mt.text.corpus import Corpus

_SETTLED = 1e-3  # the largest change of a weight at which tuning stops


def tune(
    engine: Engine,
    ini: MosesIni,
    dev: tuple[Corpus, Corpus],
    settings: TuningSettings,
    beam: int,
    seed: int,
) -> MosesIni:
    """`ini` with the weights whose real output, not n-best choice, had the highest BLEU."""
    source, references = (side.sample(settings.sentences, seed) for side in dev)
    if tuned := engine.tune_with_script(ini, (source, references), settings, beam):
        return tuned
    decoder = engine.decoder(ini, beam)
    pool, tried = None, []
    for done in range(settings.rounds + 1):
        last = done == settings.rounds
        latest = Pool.of(
            decoder.decode(source, 1 if last else settings.n_best, ini.weights), references
        )
        tried.append((bleu(latest.statistics[latest.candidates.first[:-1]].sum(axis=0)), ini))
        merged = pool.merged(latest) if pool else latest
        if last or (pool and len(merged) <= len(pool)):
            break
        pool = merged
        weights = engine.optimize(ini, pool, settings.restarts, seed + done)
        if np.abs(weights - ini.weights).max() < _SETTLED:
            break
        ini = ini.with_weights(weights)
    note("  tuning, tokenized BLEU by round: " + " ".join(f"{score:.1f}" for score, _ in tried))
    return max(tried, key=lambda attempt: attempt[0])[1]
