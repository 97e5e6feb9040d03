"""Using a pretrained multilingual encoder of BERT's kind, such as XLM-R."""

from collections.abc import Sequence
from dataclasses import replace
from html import unescape
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hybrid_mt.lexicon.csls import unit_rows
from hybrid_mt.lexicon.embeddings import Embeddings
from hybrid_mt.nmt.batches import cut_batches
from hybrid_mt.nmt.hardware import best_device, fast_kernels
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.settings import ModelSettings
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.progress import progress
from hybrid_mt.text import symbols
from hybrid_mt.text.corpus import Corpus

_KINDS = "bert", "camembert", "roberta", "xlm-roberta"
_EXAMPLES_PER_WORD, _MOST_SENTENCES, _TOKENS_PER_BATCH = 3, 1_000_000, 2048
_ALIGNED_DEPTH = 2 / 3  # languages are most alike at this share of the layers
_LAYER_PARTS = {
    "attention.query": ["attention.self.query"],
    "attention.key_value": ["attention.self.key", "attention.self.value"],
    "attention.output": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "feed_forward.0": ["intermediate.dense"],
    "feed_forward.2": ["output.dense"],
    "feed_forward_norm": ["output.LayerNorm"],
}


def check_encoder(name: str) -> Any:
    """Returns its configuration."""
    try:
        from transformers import AutoConfig
    except ImportError:
        raise HybridMTError("A pretrained encoder needs the extra `pretrained`.") from None
    config = _loaded(AutoConfig, name)
    if config.model_type not in _KINDS or config.hidden_act != "gelu":
        raise HybridMTError(f"{name} is not an encoder of one of these kinds: {', '.join(_KINDS)}.")
    return config


def _loaded(kind: Any, name: str, **options: object) -> Any:
    from transformers import logging

    logging.set_verbosity_error()  # it would list the layers that are left out
    logging.disable_progress_bar()
    try:
        return kind.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise HybridMTError(f"The encoder {name} cannot be loaded: {reason}") from None


class Encoder:
    def __init__(self, name: str, layers: int | None = None) -> None:
        """`name` is a folder or a name on the hub. By default, with the layers that align best."""
        total = check_encoder(name).num_hidden_layers
        from transformers import AutoModel, AutoTokenizer

        layers = round(_ALIGNED_DEPTH * total) if layers is None else min(layers or total, total)
        self._tokenizer = _loaded(AutoTokenizer, name)
        self._model = _loaded(AutoModel, name, num_hidden_layers=layers, add_pooling_layer=False)
        # RoBERTa's positions start after its padding.
        self._first_position = getattr(self._model.embeddings, "padding_idx", -1) + 1

    def word_vectors(self, corpus: Corpus, most_words: int) -> Embeddings:
        """The frequent words' mean states in a few sentences each, centred within the language."""
        corpus, words = corpus.sample(_MOST_SENTENCES, 0), corpus.words[:most_words]
        spelled = self._spell([f" {unescape(word)}" for word in corpus.words])
        corpus = corpus.take(_examples(corpus, len(words)))
        pieces = corpus.rows.replace_each(spelled)
        owners = Ragged(
            corpus.rows.values.repeat(spelled.lengths[corpus.rows.values]), pieces.offsets
        )
        order = np.argsort(pieces.lengths, kind="stable")
        sums = torch.zeros(len(words) + 1, self._model.config.hidden_size, device=best_device())
        self._model.to(best_device())
        with progress("encoding", len(order)) as advance, torch.no_grad():
            for start, end in pairwise(cut_batches(pieces.lengths[order], _TOKENS_PER_BATCH)):
                states, kept = self._states(pieces.take(order[start:end]))
                owner = np.minimum(owners.take(order[start:end]).values[kept], len(words))
                sums.index_add_(0, torch.from_numpy(owner).to(sums.device), states)
                advance(end - start)
        vectors = unit_rows(sums[:-1].cpu().numpy())
        return Embeddings(words, unit_rows(vectors - vectors.mean(axis=0)))

    def network(self, pieces: Sequence[str], settings: ModelSettings) -> Transformer:
        """With embeddings only for our subwords: each the mean of the encoder's pieces of it."""
        config, weights = self._model.config, self._model.state_dict()
        positions = weights["embeddings.position_embeddings.weight"][self._first_position + 1 :]
        settings = replace(
            settings,
            width=config.hidden_size,
            heads=config.num_attention_heads,
            feed_forward=config.intermediate_size,
            encoder_layers=config.num_hidden_layers,
            norm="post",
            positions=min(settings.positions, len(positions)),
        )
        network = Transformer(settings, len(pieces))
        kind = weights["embeddings.token_type_embeddings.weight"][0]
        # A layer norm follows the sum of the embeddings, so neither their common part nor their
        # scale matters there. But the words' also give the logits, which should start small.
        words = self._embeddings(pieces)
        common = words.mean(dim=0)
        scale = settings.width**-0.5 / (words - common).std()
        state = {
            "words.weight": scale * (words - common),
            "positions.weight": scale * (positions[: settings.positions] + kind + common),
            "languages.weight": torch.zeros(2, settings.width),
        }
        for part in ("weight", "bias"):
            state[f"embedding_norm.{part}"] = weights[f"embeddings.LayerNorm.{part}"]
            for layer in range(settings.encoder_layers):
                for ours, theirs in _LAYER_PARTS.items():
                    found = [weights[f"encoder.layer.{layer}.{name}.{part}"] for name in theirs]
                    state[f"encoder.{layer}.{ours}.{part}"] = torch.cat(found)
        network.load_state_dict(state, strict=False)
        network.copy_encoder_to_decoder()
        for block in network.decoder:  # the source is in the same space as the target
            own = block.get_submodule("attention").state_dict()
            block.get_submodule("source_attention").load_state_dict(own)
        return network

    def _embeddings(self, pieces: Sequence[str]) -> Tensor:
        table, known = (
            self._model.embeddings.word_embeddings.weight.data,
            self._tokenizer.get_vocab(),
        )
        texts = [unescape(piece).replace("▁", " ") for piece in pieces]
        rows = list(self._spell(texts).lists())
        for row, text in enumerate(texts):  # a tokenizer would take any piece for a word's start
            if not text.startswith(" "):
                rows[row] = [known[x] for x in (f"##{text}", text) if x in known][:1] or rows[row]
        for ours, theirs in ((symbols.START, "cls"), (symbols.END, "sep"), (symbols.MASK, "mask")):
            rows[ours] = [getattr(self._tokenizer, f"{theirs}_token_id")]
        return torch.stack([table[row].mean(dim=0) for row in rows])

    def _spell(self, texts: list[str]) -> Ragged:
        rows = self._tokenizer(texts, add_special_tokens=False)["input_ids"]
        return Ragged.of([row or [self._tokenizer.unk_token_id] for row in rows])

    def _states(self, sentences: Ragged) -> tuple[Tensor, Array]:
        """Those of the pieces that are within the encoder's reach, and which those are."""
        reach = self._model.config.max_position_embeddings - self._first_position - 2
        first, last = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        rows = [[first, *row[:reach], last] for row in sentences.lists()]
        batch = self._tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(best_device())
        with fast_kernels(self._model):
            states = self._model(**batch).last_hidden_state[:, 1:-1]
        within = np.arange(len(sentences.values)) - sentences.offsets[sentences.row_of_value]
        return states[batch["attention_mask"][:, 2:] > 0].float(), within < reach


def _examples(corpus: Corpus, words: int) -> Array:
    """The sentences with the first few occurrences of each of the most frequent words."""
    by_word = Ragged(np.argsort(corpus.rows.values, kind="stable"), offsets_of(corpus.counts()))
    counts = np.minimum(by_word.lengths[:words], _EXAMPLES_PER_WORD)
    tokens = Ragged.gather(by_word.values, by_word.offsets[:words], counts).values
    return np.unique(np.searchsorted(corpus.rows.offsets, tokens, side="right") - 1)
