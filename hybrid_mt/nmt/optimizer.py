"""AdamW with clipped gradients. Each thread steps its own share of the weights."""

import math

import torch
from torch import Tensor

from hybrid_mt.nmt.crew import crew_map, shared_out
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.settings import TrainingSettings


class Optimizer:
    def __init__(self, network: Transformer, settings: TrainingSettings) -> None:
        self._weights, self._clip = list(network.parameters()), settings.clip
        self._shares = [
            (
                torch.optim.AdamW(
                    [self._weights[number] for number in numbers],
                    betas=(0.9, settings.beta2),
                    weight_decay=settings.weight_decay,
                    fused=True,
                ),
                numbers,
            )
            for numbers in shared_out(self._weights)
        ]

    def step(self, learning_rate: float) -> bool:
        """Use up the gradients. False, with nothing changed, if they are not finite."""
        gradients = [
            [x for number in numbers if (x := self._weights[number].grad) is not None]
            for _, numbers in self._shares
        ]
        norms = crew_map(lambda its: torch._foreach_norm(its) if its else (), gradients)
        # Sorted, so that ranks with different threads round alike.
        norm = float(torch.stack([x for its in norms for x in its]).sort().values.norm())
        if not math.isfinite(norm):
            return False

        def step(share: int) -> None:
            adam = self._shares[share][0]
            if norm > self._clip and gradients[share]:
                torch._foreach_mul_(gradients[share], self._clip / norm)
            adam.param_groups[0]["lr"] = learning_rate
            adam.step()
            adam.zero_grad()

        crew_map(step, range(len(self._shares)))
        return True

    def state(self) -> dict[int, dict[str, Tensor]]:
        """By the weights' numbers in the network, whichever thread has them."""
        return {
            numbers[own]: state
            for adam, numbers in self._shares
            for own, state in adam.state_dict()["state"].items()
        }

    def restore(self, state: dict[int, dict[str, Tensor]]) -> None:
        for adam, numbers in self._shares:
            own = {own: state[number] for own, number in enumerate(numbers) if number in state}
            adam.load_state_dict({**adam.state_dict(), "state": own})
