"""The Transformer's layers (Vaswani et al. 2017). B is the batch, T and S are lengths."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

from hybrid_mt.nmt.attention import Attention, Memory
from hybrid_mt.nmt.dropout import dropout
from hybrid_mt.nmt.settings import ModelSettings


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
                cache.target.extend(memory)
                memory = cache.target
            elif cache:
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
