"""Multi-head attention. B is the batch, T and S are lengths."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hybrid_mt.nmt.dropout import dropout
from hybrid_mt.nmt.settings import ModelSettings

_VECTOR = 32  # numbers in bfloat16 that one instruction takes


class Memory:
    """Keys and values that attention looks at.

    A search reorders and drops hypotheses at every step. That changes only `places`.
    """

    def __init__(self, keys_and_values: Tensor) -> None:
        """From [B, S, 2 × width]."""
        self.table = keys_and_values.flatten(0, 1)
        self._filled, self._in_order = len(self.table), True
        rows = torch.arange(self._filled, device=self.table.device)
        self.places = rows.view(keys_and_values.shape[:2])  # [B, S] rows of the table

    def select(self, rows: Tensor) -> None:
        self.places, self._in_order = self.places.index_select(0, rows), False

    def extend(self, more: "Memory") -> None:
        start, end = self._filled, self._filled + len(more.table)
        if end > len(self.table):
            old, self.table = self.table, self.table.new_empty(2 * end, self.table.shape[1])
            self.table[:start] = old[:start]
        self.table[start:end] = more.table
        self.places = torch.cat([self.places, more.places + start], dim=1)
        self._filled, self._in_order = end, False

    def gathered(self) -> Tensor:
        """[B, S, 2 × width]."""
        rows = self.table if self._in_order else self.table.index_select(0, self.places.flatten())
        return rows.view(*self.places.shape, -1)


class Attention(nn.Module):
    uses_numba = True  # for a search on a CPU

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.heads, self.rate = settings.heads, settings.attention_dropout
        self.query = nn.Linear(settings.width, settings.width)
        self.key_value = nn.Linear(settings.width, 2 * settings.width)
        self.output = nn.Linear(settings.width, settings.width)

    def remember(self, x: Tensor) -> Memory:
        return Memory(self.key_value(x))

    def forward(self, x: Tensor, memory: Memory, bias: Tensor | None) -> Tensor:
        """x is [B, T, width]; `bias` is added to the [B, heads, T, S] attention logits.

        In a beam search, the hypotheses of a sentence are its T queries of the source.
        """
        queries = self.query(x).view(len(memory.places), -1, self.heads, x.shape[2] // self.heads)
        searching = x.shape[1] == 1 and not (self.training or torch.is_grad_enabled())
        if searching and x.is_cpu and self.uses_numba:
            from hybrid_mt.nmt.attention_step import attend_in_place

            mixed = attend_in_place(queries, memory.table, memory.places, bias)
        else:
            both = memory.gathered().unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
            mixed = self._attend(queries.transpose(1, 2), both, bias).transpose(1, 2)
        return self.output(mixed.reshape(x.shape).to(x.dtype))  # type: ignore[no-any-return]

    def _attend(self, queries: Tensor, both: Tensor, bias: Tensor | None) -> Tensor:
        rate = self.rate if self.training else 0.0
        if queries.is_cuda:
            keys, values = both.unbind()
            bias = bias if bias is None else bias.to(queries.dtype)
            return functional.scaled_dot_product_attention(queries, keys, values, bias, rate)
        # For sentences, the CPU's fused kernel is the slower way, and a search's tiny products are
        # several times faster in float32.
        kind = queries.dtype if self.training else torch.float32
        queries = queries.to(kind, copy=True, memory_format=torch.contiguous_format)
        keys, values = both.to(kind, copy=True, memory_format=torch.contiguous_format).unbind()
        with torch.autocast("cpu", enabled=False):
            logits, scale = queries @ keys.transpose(2, 3), queries.shape[3] ** -0.5
            logits = logits * scale if bias is None else bias.to(logits).add(logits, alpha=scale)
            return dropout(_softmax(logits), rate, self.training) @ values


def _softmax(logits: Tensor) -> Tensor:
    """Along the last axis. There, a CPU takes what does not fill a vector one number at a time."""
    if logits.shape[3] % _VECTOR == 0:
        return logits.softmax(3)
    return logits.movedim(3, 0).softmax(0).movedim(0, 3).contiguous()
