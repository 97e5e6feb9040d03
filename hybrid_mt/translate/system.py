"""A finished system in one direction, from raw lines to raw lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.nmt.settings import SearchSettings
from hybrid_mt.pbt.engine import INI_FILE, Decoder, Engine
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.addresses import MaskedLine
from hybrid_mt.text.codec import Codec, Writer
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.segments import cut_lines, join_lines
from hybrid_mt.text.verbatim import Verbatim, glued, repaired, unglued
from hybrid_mt.translate.manifest import Manifest

MAX_LINE_CHARACTERS = 100_000
_LONGEST_PHRASE_BASED_PIECE = 200


@dataclass(frozen=True)
class Decoding:
    """How to search; none of it is part of a system."""

    engine: Callable[[str], Engine]  # from the name of the engine that built the system
    beam: int
    neural: SearchSettings
    threads: int


class System:
    def __init__(self, folder: Path, to: str, decoding: Decoding) -> None:
        manifest = Manifest.load(folder)
        languages = manifest.source_of(to), to
        self._source = Codec.load(languages[0], folder / manifest.codecs[languages[0]])
        self._target = Writer.load(to, folder / manifest.codecs[to])
        self._verbatim = []
        if manifest.verbatim:
            self._verbatim = [Verbatim.load(folder / manifest.verbatim, x) for x in languages]
        self._model = _load(folder, manifest, to, decoding, *self._verbatim[:1])

    def translate(self, lines: Sequence[str]) -> list[str]:
        if (longest := max(map(len, lines), default=0)) > MAX_LINE_CHARACTERS:
            raise HybridMTError(
                f"A line has {longest:,} characters; the limit is {MAX_LINE_CHARACTERS:,}."
            )
        if not self._verbatim:
            return self._translate_lines(lines)
        masked = [MaskedLine.of(line, self._source.letters) for line in lines]
        output = self._translate_lines([line.text for line in masked])
        return list(map(MaskedLine.unmask, masked, output))

    def translate_tokens(self, source: Corpus) -> Corpus:
        if not self._verbatim:
            return self._model(source)
        source = glued(source, self._verbatim[0])
        return unglued(repaired(source, self._model(source), *self._verbatim))

    def _translate_lines(self, lines: Sequence[str]) -> list[str]:
        return self._target.write(self.translate_tokens(self._source.encode(lines)))


def _load(
    folder: Path, manifest: Manifest, to: str, decoding: Decoding, verbatim: Verbatim | None = None
) -> Callable[[Corpus], Corpus]:
    if manifest.lexicon:
        return Lexicon.load(folder / manifest.lexicon / manifest.direction(to)).word_by_word
    if manifest.engine:
        ini = MosesIni.read(folder / manifest.direction(to) / INI_FILE)
        return partial(_decode, decoding.engine(manifest.engine).decoder(ini, decoding.beam))

    # Only neural systems wait for torch.
    from hybrid_mt.nmt.file_names import MODEL_FILE
    from hybrid_mt.nmt.hardware import best_device, keep_freed_memory, use_threads, working_copy
    from hybrid_mt.nmt.storage import load_network
    from hybrid_mt.nmt.text_model import TextModel
    from hybrid_mt.text.subwords import Subwords

    use_threads(decoding.threads)
    keep_freed_memory()
    network = working_copy(load_network(folder / MODEL_FILE).to(best_device()))
    model = TextModel(network, Subwords(folder / str(manifest.subwords)), decoding.neural)
    return partial(model.translate, to=manifest.languages.index(to), verbatim=verbatim)


def _decode(decoder: Decoder, source: Corpus) -> Corpus:
    sizes = np.ones(len(source.words), np.int64)
    pieces, first_piece = cut_lines(source, sizes, _LONGEST_PHRASE_BASED_PIECE)
    return join_lines(decoder.decode(pieces).text, first_piece)
