"""The Transformer's layers (Vaswani et al. 2017). B is the batch, T and S are lengths."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from hybrid_mt.nmt.dropout import dropout
from hybrid_mt.nmt.settings import ModelSettings

_VECTOR = 32  # numbers in bfloat16 that one instruction takes


@dataclass
class Memory:
    """Keys and values that attention looks at: [B, heads, S, width / heads]."""

    keys: Tensor
    values: Tensor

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
        both = self.key_value(x).unflatten(2, (2, self.heads, -1))
        return Memory(*self._for_attention(both.permute(2, 0, 3, 1, 4)).unbind())

    def forward(self, x: Tensor, memory: Memory, bias: Tensor | None) -> Tensor:
        """x is [B, T, width]; `bias` is added to the [B, heads, T, S] attention logits.

        In a beam search, the hypotheses of a sentence are its T queries of the source.
        """
        queries = self.query(x).view(len(memory.keys), -1, self.heads, x.shape[2] // self.heads)
        queries = self._for_attention(queries.transpose(1, 2))
        rate = self.rate if self.training else 0.0
        if x.is_cuda:
            mixed = functional.scaled_dot_product_attention(
                queries, memory.keys, memory.values, bias, rate
            )
        else:  # for sentences, the CPU's fused kernel is the slower way
            with torch.autocast("cpu", enabled=False):
                logits, scale = queries @ memory.keys.transpose(2, 3), queries.shape[3] ** -0.5
                logits = (
                    logits * scale if bias is None else bias.to(logits).add(logits, alpha=scale)
                )
                mixed = dropout(_softmax(logits), rate, self.training) @ memory.values
        return self.output(mixed.transpose(1, 2).reshape(x.shape).to(x.dtype))  # type: ignore[no-any-return]

    def _for_attention(self, x: Tensor) -> Tensor:
        """On a CPU, the tiny products of a search are several times faster in float32."""
        if x.is_cuda:
            return x
        kind = x.dtype if self.training else torch.float32
        return x.to(kind, copy=True, memory_format=torch.contiguous_format)


def _softmax(logits: Tensor) -> Tensor:
    """Along the last axis. There, a CPU takes what does not fill a vector one number at a time."""
    if logits.shape[3] % _VECTOR == 0:
        return logits.softmax(3)
    return logits.movedim(3, 0).softmax(0).movedim(0, 3).contiguous()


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
        wanted: Tensor | None = None,
    ) -> Tensor:
        """[B, T, width], or [len(wanted), width] for those of the B × T places."""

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
        if wanted is not None:
            x = x.flatten(0, 1).index_select(0, wanted)
        return self._residual(x, self.feed_forward_norm, self.feed_forward)

    def _residual(
        self, x: Tensor, norm: Callable[[Tensor], Tensor], sublayer: Callable[[Tensor], Tensor]
    ) -> Tensor:
        if self.settings.norm == "pre":
            return dropout(sublayer(norm(x)), self.settings.dropout, self.training, added_to=x)
        return norm(dropout(sublayer(x), self.settings.dropout, self.training, added_to=x))
