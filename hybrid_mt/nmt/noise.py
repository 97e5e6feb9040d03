"""The ways in which training spoils its input, as in XLM (Lample and Conneau 2019)."""

import numpy as np

from hybrid_mt.nmt.settings import PretrainSettings
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.text.symbols import MASK, RESERVED


def add_noise(
    sentences: Ragged, random: np.random.Generator, shuffle: float, drop: float, mask: float = 0
) -> Ragged:
    """Shuffle, drop and hide subwords. Every sentence keeps at least one."""
    size, row = len(sentences.values), sentences.row_of_value
    order = np.lexsort((np.arange(size) + random.uniform(0, shuffle, size), row))
    kept = random.random(size) >= drop
    lengths = sentences.lengths
    emptied = (np.bincount(row, kept, sentences.size) == 0) & (lengths > 0)
    kept[sentences.offsets[:-1][emptied] + random.integers(lengths[emptied])] = True
    values = np.where(random.random(size) < mask, MASK, sentences.values[order])
    return Ragged(values[kept], offsets_of(kept)[sentences.offsets])


def mask_tokens(
    streams: Array, vocabulary: int, random: np.random.Generator, settings: PretrainSettings
) -> tuple[Array, Array]:
    """The masked LM's input, and where it has to predict."""
    chosen = random.random(streams.shape) < settings.chosen
    chosen.flat[random.integers(chosen.size)] |= not chosen.any()
    fate = np.where(chosen, random.random(streams.shape), 1)
    replacement = random.integers(RESERVED, vocabulary, streams.shape)
    spoiled = np.where(fate < settings.masked + settings.randomized, replacement, streams)
    return np.where(fate < settings.masked, MASK, spoiled), chosen
