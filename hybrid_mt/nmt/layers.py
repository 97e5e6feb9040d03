"""The Transformer's layers (Vaswani et al. 2017). B is the batch, T and S are lengths."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from hybrid_mt.nmt.settings import ModelSettings


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    if not training or rate == 0 or x.is_cuda:
        return functional.dropout(x, rate, training)
    # On a CPU torch draws a number for each element, on one thread. One draw serves four here.
    draws = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    kept = draws.view(torch.int16)[: x.numel()].view(x.shape) >= round(rate * 2**16) - 2**15
    return x * kept.view(torch.uint8).to(x.dtype).mul_(1 / (1 - rate))


@dataclass
class Memory:
    """Keys and values that attention looks at: [B, heads, S, width / heads]."""

    keys: Tensor
    values: Tensor

    def contiguous(self) -> "Memory":
        return Memory(self.keys.contiguous(), self.values.contiguous())

    def select(self, rows: Tensor) -> "Memory":
        return Memory(self.keys.index_select(0, rows), self.values.index_select(0, rows))


class Attention(nn.Module):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.heads, self.rate = settings.heads, settings.attention_dropout
        self.query = nn.Linear(settings.width, settings.width)
        self.key_value = nn.Linear(settings.width, 2 * settings.width)
        self.output = nn.Linear(settings.width, settings.width)

    def remember(self, x: Tensor) -> Memory:
        both = self._for_attention(self.key_value(x))
        return Memory(
            *(half.transpose(1, 2) for half in both.unflatten(2, (2, self.heads, -1)).unbind(2))
        )

    def forward(self, x: Tensor, memory: Memory, bias: Tensor | None) -> Tensor:
        """x is [B, T, width]; `bias` is added to the [B, heads, T, S] attention logits.

        In a beam search, the hypotheses of a sentence are its T queries of the source.
        """
        queries = (
            self._for_attention(self.query(x))
            .view(len(memory.keys), -1, self.heads, x.shape[2] // self.heads)
            .transpose(1, 2)
        )
        rate = self.rate if self.training else 0.0
        if x.is_cuda:
            mixed = functional.scaled_dot_product_attention(
                queries, memory.keys, memory.values, bias, rate
            )
        else:  # for sentences, the CPU's fused kernel is the slower way
            with torch.autocast("cpu", enabled=False):
                logits = queries * queries.shape[3] ** -0.5 @ memory.keys.transpose(2, 3)
                weights = (logits if bias is None else logits + bias.to(logits.dtype)).softmax(3)
                mixed = dropout(weights, rate, self.training) @ memory.values
        return self.output(mixed.transpose(1, 2).reshape(x.shape))  # type: ignore[no-any-return]

    def _for_attention(self, x: Tensor) -> Tensor:
        """On a CPU, the tiny products of a search are several times faster in float32."""
        return x if x.is_cuda or self.training else x.float()


@dataclass
class LayerCache:
    """What a decoder layer attends to: the source, and the target so far."""

    source: Memory
    target: Memory | None = None


class Layer(nn.Module):
    """An encoder layer, or with `attends_to_source` a decoder layer."""

    def __init__(self, settings: ModelSettings, attends_to_source: bool) -> None:
        super().__init__()
        width = settings.width
        self.settings = settings
        self.attention, self.attention_norm = Attention(settings), nn.LayerNorm(width)
        if attends_to_source:
            self.source_attention, self.source_norm = Attention(settings), nn.LayerNorm(width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, settings.feed_forward),
            nn.GELU(),
            nn.Linear(settings.feed_forward, width),
        )
        self.feed_forward_norm = nn.LayerNorm(width)

    def forward(
        self,
        x: Tensor,
        bias: Tensor | None,
        cache: LayerCache | None = None,
        source_bias: Tensor | None = None,
    ) -> Tensor:
        def attend_to_self(x: Tensor) -> Tensor:
            memory = self.attention.remember(x)
            if cache and cache.target:
                memory.keys = torch.cat([cache.target.keys, memory.keys], dim=2)
                memory.values = torch.cat([cache.target.values, memory.values], dim=2)
            if cache:
                cache.target = memory
            return self.attention.forward(x, memory, bias)

        x = self._residual(x, self.attention_norm, attend_to_self)
        if cache:
            attend = self.source_attention.forward
            x = self._residual(x, self.source_norm, lambda x: attend(x, cache.source, source_bias))
        return self._residual(x, self.feed_forward_norm, self.feed_forward)

    def _residual(
        self, x: Tensor, norm: Callable[[Tensor], Tensor], sublayer: Callable[[Tensor], Tensor]
    ) -> Tensor:
        if self.settings.norm == "pre":
            return x + dropout(sublayer(norm(x)), self.settings.dropout, self.training)
        return norm(x + dropout(sublayer(x), self.settings.dropout, self.training))
