"""Adversarial training of a linear map between two embedding spaces (Conneau et al. 2017).

A discriminator learns to tell mapped source vectors from target vectors, and the map learns to
fool it.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from hybrid_mt.lexicon.settings import MappingSettings
from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.progress import progress


def train_adversarially(
    source: Array,
    target: Array,
    settings: MappingSettings,
    criterion: Callable[[Array], float],
    seed: int,
) -> Array:
    """Of the maps W after each epoch, the one for which `criterion(W)` is highest."""
    torch.manual_seed(seed)
    game = _Game(source, target, settings)
    steps = math.ceil(settings.epoch_size / settings.batch)
    rate, falls = settings.learning_rate, 0
    best, best_map = -math.inf, game.current_map()
    with progress("adversarial training", settings.epochs * steps) as advance:
        for _ in range(settings.epochs):
            for _ in range(steps):
                for _ in range(settings.discriminator_steps):
                    game.train_discriminator()
                game.train_map(rate)
                advance(1)
            if not game.map.isfinite().all():
                break
            rate *= settings.decay
            if (value := criterion(game.current_map())) > best:
                best, best_map = value, game.current_map()
            else:
                rate *= settings.shrink if falls else 1
                falls += 1
    return best_map


class _Game:
    def __init__(self, source: Array, target: Array, settings: MappingSettings) -> None:
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        width, hidden = source.shape[1], settings.hidden
        self.settings = settings
        self.source, self.target = (
            torch.tensor(x[: settings.frequent]).to(device) for x in (source, target)
        )
        self.map = torch.eye(width, device=device, requires_grad=True)
        self.discriminator = nn.Sequential(
            nn.Linear(width, hidden),
            nn.LeakyReLU(0.2),
            nn.Linear(hidden, hidden),
            nn.LeakyReLU(0.2),
            nn.Linear(hidden, 1),
        ).to(device)
        self.parameters = list(self.discriminator.parameters())
        self.is_source = torch.full((2 * settings.batch, 1), settings.smoothing, device=device)
        self.is_source[: settings.batch] = 1 - settings.smoothing

    def current_map(self) -> Array:
        return self.map.detach().cpu().numpy().copy()

    def train_discriminator(self) -> None:
        with torch.no_grad():
            vectors = dropout(self._batch(), self.settings.input_dropout)
        loss = binary_cross_entropy_with_logits(self.discriminator(vectors), self.is_source)
        gradients = torch.autograd.grad(loss, self.parameters)
        with torch.no_grad():
            for parameter, gradient in zip(self.parameters, gradients, strict=True):
                parameter.sub_(gradient, alpha=self.settings.learning_rate)

    def train_map(self, rate: float) -> None:
        loss = binary_cross_entropy_with_logits(
            self.discriminator(self._batch()), 1 - self.is_source
        )
        (gradient,) = torch.autograd.grad(loss, self.map)
        with torch.no_grad():
            w, beta = self.map - rate * gradient, self.settings.orthogonality
            self.map.copy_((1 + beta) * w - beta * w @ (w.T @ w))

    def _batch(self) -> Tensor:
        source, target = (
            side[torch.randint(len(side), (self.settings.batch,), device=side.device)]
            for side in (self.source, self.target)
        )
        return torch.cat([source @ self.map, target])
