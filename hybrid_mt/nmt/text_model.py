"""A network with its subwords: tokens in, tokens out."""

from dataclasses import dataclass

import numpy as np

from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.search import translate
from hybrid_mt.nmt.settings import SearchSettings
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.placeholders import hide, reveal
from hybrid_mt.text.segments import cut_lines, join_lines
from hybrid_mt.text.subwords import Subwords
from hybrid_mt.text.verbatim import Verbatim


@dataclass(frozen=True)
class TextModel:
    network: Transformer
    subwords: Subwords
    search: SearchSettings

    def translate(self, source: Corpus, to: int, verbatim: Verbatim | None = None) -> Corpus:
        limit = self.network.settings.positions // 2  # the translation may be longer
        sizes = self.subwords.spell(source.words).lengths
        if verbatim:
            sizes[[word in verbatim for word in source.words]] = 1
        pieces, first_piece = cut_lines(source, sizes, limit)
        encoded = self.subwords.encode(hide(pieces, verbatim) if verbatim else pieces)
        # A single word that is longer than the network can read is copied.
        fits = encoded.lengths <= limit
        rows, copies = np.flatnonzero(fits), np.flatnonzero(~fits)
        found = translate(self.network, encoded.take(rows), np.full(len(rows), to), self.search)
        output = Ragged.concatenate([found, encoded.take(copies)])
        output = output.take(np.argsort(np.concatenate([rows, copies])))
        words = self.subwords.decode(output)
        return join_lines(reveal(pieces, words, verbatim) if verbatim else words, first_piece)
