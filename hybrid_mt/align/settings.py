"""Settings of word alignment."""

from dataclasses import dataclass
from typing import Literal

from hybrid_mt.runtime.settings import setting

ModelName = Literal["ibm1", "ibm2", "hmm", "ibm3"]
Combination = Literal[
    "posterior",
    "intersection",
    "union",
    "grow-diag",
    "grow-diag-final",
    "grow-diag-final-and",
    "forward",
    "reverse",
]


@dataclass(frozen=True)
class AlignSettings:
    model: ModelName = setting("hmm", "The last model; each starts from the one before.")
    symmetrize: Combination = setting("posterior", "How the two directions are combined.")
    threshold: float = setting(0.45, "For `posterior`: the least mean of the two.", gt=0, lt=1)
    iterations: int = setting(5, "Rounds of EM for the last model; earlier ones get two.", ge=1)
    agreement: bool = setting(True, "Train both directions on the product of their posteriors.")
    sparsity: bool = setting(
        False, "Use a sparse prior (variational Bayes), for use without `agreement`."
    )
    prefixes: tuple[int, ...] = setting((5, 3), "Lengths of word prefixes to back off to.")
    spelling: float = setting(2.0, "How much alike spelling counts; 0 for not at all.", ge=0, le=30)
    tension: float = setting(8.0, "How strongly IBM 2 favours the diagonal.", ge=0, le=50)
    null: float = setting(0.08, "The probability of linking to no word.", gt=0, lt=1)
