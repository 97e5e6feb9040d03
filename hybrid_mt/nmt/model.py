"""One Transformer for both directions, with language embeddings and tied word embeddings."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from hybrid_mt.nmt.dropout import dropout
from hybrid_mt.nmt.layers import Layer, LayerCache
from hybrid_mt.nmt.settings import ModelSettings
from hybrid_mt.text.symbols import PAD


@dataclass
class DecoderState:
    """All that the decoder needs to go on from `position`."""

    languages: Tensor  # [B], of the output
    source_bias: Tensor  # [B, 1, 1, S]: minus infinity at padding
    caches: list[LayerCache]
    position: int = 0

    def select(self, rows: Tensor, sources: Tensor | None) -> None:
        """Keep the given hypotheses, equally many for each of `sources`; None for all of them."""
        for cache in self.caches:
            if cache.target:
                cache.target.select(rows)
            if sources is not None:
                cache.source.select(sources)
        self.languages = self.languages[rows]
        if sources is not None:
            self.source_bias = self.source_bias[sources]


class Transformer(nn.Module):
    def __init__(self, settings: ModelSettings, vocabulary: int) -> None:
        super().__init__()
        width = settings.width
        self.settings = settings
        self.words = nn.Embedding(vocabulary, width)
        self.positions = nn.Embedding(settings.positions, width)
        self.languages = nn.Embedding(2, width)
        for embedding in (self.words, self.positions, self.languages):
            nn.init.normal_(embedding.weight, std=width**-0.5)
        self.embedding_norm = nn.LayerNorm(width)
        self.encoder = nn.ModuleList(Layer(settings, False) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(Layer(settings, True) for _ in range(settings.decoder_layers))
        last_norm = nn.LayerNorm if settings.norm == "pre" else nn.Identity
        self.encoder_norm, self.decoder_norm = last_norm(width), last_norm(width)
        self.output_bias = nn.Parameter(torch.zeros(vocabulary))

    @property
    def device(self) -> torch.device:
        return self.output_bias.device

    def encode(self, tokens: Tensor, languages: Tensor, wanted: Tensor | None = None) -> Tensor:
        """[B, S] tokens and [B] languages to [B, S, width], or to rows for the `wanted` places."""
        x, bias = self._embed(tokens, languages, 0), _padding_bias(tokens)
        for layer in self.encoder:
            x = layer(x, bias, wanted=wanted if layer is self.encoder[-1] else None)
        return self.encoder_norm(x)  # type: ignore[no-any-return]

    def start_decoding(
        self, source: Tensor, languages: Tensor, target_languages: Tensor
    ) -> DecoderState:
        encoded = self.encode(source, languages)
        caches = [LayerCache(layer.source_attention.remember(encoded)) for layer in self._decoder()]
        return DecoderState(target_languages, _padding_bias(source), caches)

    def decode(self, tokens: Tensor, state: DecoderState) -> Tensor:
        """[B, T, width] for a whole target, or for one more token after those decoded so far."""
        x, length = self._embed(tokens, state.languages, state.position), tokens.shape[1]
        future = torch.full((length, length), -torch.inf, device=x.device).triu(1)
        for layer, cache in zip(self.decoder, state.caches, strict=True):
            x = layer(x, future if length > 1 else None, cache, state.source_bias)
        state.position += length
        return self.decoder_norm(x)  # type: ignore[no-any-return]

    def logits(self, hidden: Tensor) -> Tensor:
        return nn.functional.linear(hidden, self.words.weight, self.output_bias)

    def copy_encoder_to_decoder(self) -> None:
        """After masked-LM training. Attention to the source has no counterpart and stays random."""
        for trained, layer in zip(self.encoder, self.decoder, strict=False):
            layer.load_state_dict(trained.state_dict(), strict=False)
        self.decoder_norm.load_state_dict(self.encoder_norm.state_dict())

    def _decoder(self) -> list[Layer]:
        return [layer for layer in self.decoder if isinstance(layer, Layer)]

    def _embed(self, tokens: Tensor, languages: Tensor, start: int) -> Tensor:
        positions = self.positions.weight[start : start + tokens.shape[1]]
        x = self.embedding_norm(self.words(tokens) + positions + self.languages(languages)[:, None])
        return dropout(x, self.settings.dropout, self.training)


def _padding_bias(tokens: Tensor) -> Tensor:
    return torch.where(tokens == PAD, -torch.inf, 0.0)[:, None, None]
