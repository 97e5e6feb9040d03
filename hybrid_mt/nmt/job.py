"""All that a trainer needs to know.

This module and all that it imports need only torch and NumPy.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from hybrid_mt.nmt.batches import Pairs
from hybrid_mt.nmt.curriculum import Curriculum, MaskedLM, Translation
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.settings import ModelSettings, NMTSettings, PretrainSettings
from hybrid_mt.runtime.arrays import Ragged


@dataclass(frozen=True)
class Job:
    """Languages are 0 and 1, and all text is subword ids."""

    model: ModelSettings
    vocabulary: int
    training: PretrainSettings | NMTSettings
    seed: int
    texts: Sequence[Ragged]  # by language
    bitexts: dict[int, tuple[Ragged, Ragged]]  # source and target, by the target's language
    denoising: bool = False

    def network(self) -> Transformer:
        torch.manual_seed(self.seed)
        return Transformer(self.model, self.vocabulary)

    def curriculum(self, parts: range | None = None) -> Curriculum:
        """`parts` are this process's batches of each update; by default all."""
        if isinstance(self.training, PretrainSettings):
            return MaskedLM(self.texts, self.training, self.seed)
        bitexts = [
            Pairs(source, target, *(np.full(source.size, x, np.int8) for x in (1 - to, to)))
            for to, (source, target) in sorted(self.bitexts.items())
        ]
        return Translation(
            self.texts,
            bitexts,
            self.denoising,
            self.training,
            self.model.positions,
            self.seed,
            parts or range(self.training.accumulate),
        )
