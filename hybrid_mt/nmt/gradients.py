"""From a curriculum's batch to the network's gradient, for both trainers."""

import torch
from torch import Tensor

from hybrid_mt.nmt.crew import crew_map, crew_size, shared_out
from hybrid_mt.nmt.curriculum import Curriculum
from hybrid_mt.nmt.dropout import seed_dropout
from hybrid_mt.nmt.hardware import working_copy
from hybrid_mt.nmt.model import Transformer

_LEAST_TOKENS = 400  # with fewer each, threads would mostly wait for the interpreter


class Gradients:
    def __init__(self, network: Transformer, curriculum: Curriculum, seed: int) -> None:
        self._curriculum, self._seed = curriculum, seed
        self._working = working_copy(network.train())
        self._weights, self._copies = list(network.parameters()), list(self._working.parameters())
        self._groups = shared_out(self._weights)
        self._is_copy, self._copied_for = self._working is not network, -1

    def add(self, update: int, part: int, factor: float = 1.0) -> Tensor:
        """Add `factor` times the gradient of a batch's loss to `.grad`, and return the loss."""
        if self._is_copy and update != self._copied_for:
            crew_map(self._copy_weights, self._groups)
            self._copied_for = update
        batch = self._curriculum.batch(self._working, update, part)
        shares = crew_size(self._working.device, min(batch.tokens // _LEAST_TOKENS, batch.size))

        def of_share(share: int) -> tuple[Tensor, tuple[Tensor | None, ...]]:
            seed_dropout(self._seed, update, part, share)
            loss = batch.loss(self._working, slice(share, None, shares))
            found = torch.autograd.grad(factor * loss, self._copies, allow_unused=True)
            return loss.detach(), found

        def add_up(group: list[int]) -> None:
            for number in group:
                weights, (first, *others) = self._weights[number], (x[number] for x in gradients)
                if first is not None:
                    total = sum(others, first).float().contiguous()
                    weights.grad = total if weights.grad is None else weights.grad.add_(total)

        losses, gradients = zip(*crew_map(of_share, range(shares)), strict=True)
        crew_map(add_up, self._groups)
        return torch.stack(losses).sum()

    @torch.no_grad()
    def _copy_weights(self, group: list[int]) -> None:
        torch._foreach_copy_([self._copies[x] for x in group], [self._weights[x] for x in group])
