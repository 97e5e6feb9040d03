"""Byte-pair encoding of tokens, learned on both languages together."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import sentencepiece

from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.text import symbols
from hybrid_mt.text.corpus import Corpus


def learn_subwords(corpora: Sequence[Corpus], merges: int, path: Path) -> None:
    """Learn up to `merges` merges; a small text may not have that many."""
    counted = [zip(corpus.words, corpus.counts().tolist(), strict=True) for corpus in corpora]
    lines = [f"{word}\t{count}" for word, count in chain(*counted) if count]
    letters = {letter for corpus in corpora for word in corpus.words for letter in word}
    with path.open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),  # the model would record the path of a file
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=symbols.RESERVED
            + 256
            + len(symbols.PLACEHOLDERS)
            + len(letters)
            + 1
            + merges,
            hard_vocab_limit=False,
            character_coverage=1.0,
            byte_fallback=True,  # letters that training never saw can still be written
            normalization_rule_name="identity",
            split_by_unicode_script=False,  # keeps an escape such as &quot; in one piece
            split_by_number=False,
            pad_id=symbols.PAD,
            unk_id=symbols.UNKNOWN,
            bos_id=symbols.START,
            eos_id=symbols.END,
            control_symbols=["<mask>"],
            user_defined_symbols=[f"▁{word}" for word in symbols.PLACEHOLDERS],
            minloglevel=2,
        )


class Subwords:
    def __init__(self, path: Path) -> None:
        self._model = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())

    def __len__(self) -> int:
        return len(self._model)

    def pieces(self) -> list[str]:
        return list(self._model.id_to_piece(list(range(len(self)))))

    def spell(self, words: list[str]) -> Ragged:
        return Ragged.of(self._model.encode(words) if words else [])

    def encode(self, corpus: Corpus) -> Ragged:
        return corpus.rows.replace_each(self.spell(corpus.words))

    def decode(self, pieces: Ragged) -> Corpus:
        return Corpus.of(self._model.decode(row).split() if row else [] for row in pieces.lists())
