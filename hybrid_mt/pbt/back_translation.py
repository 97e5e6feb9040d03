"""Translating a corpus shard by shard, into a synthetic bitext."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from hybrid_mt.align.links import Bitext, flipped
from hybrid_mt.pbt.engine import Decoder
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.files import build_once, discard
from hybrid_mt.runtime.parallel import spans
from hybrid_mt.runtime.workers import Workers, one_by_one
from hybrid_mt.text.corpus import Corpus


def back_translate(
    open_decoder: Callable[[], Decoder], corpus: Corpus, size: int, folder: Path, workers: Workers
) -> None:
    """Save a bitext whose target is `corpus`. Shards that an earlier try finished are kept."""
    shards = (
        (folder / "shards" / f"{start}-{end}", corpus.slice(start, end).by_frequency())
        for start, end in spans(len(corpus), size)
    )
    done = list(workers.map(partial(_translate_shard, open_decoder), shards, one_by_one))
    source = Corpus.concatenate(map(Corpus.load, done)).by_frequency()
    Bitext(source, corpus, Ragged.concatenate(Ragged.load(x, "links") for x in done)).save(folder)
    discard(folder / "shards")


def _translate_shard(open_decoder: Callable[[], Decoder], shard: tuple[Path, Corpus]) -> Path:
    def write(folder: Path) -> None:
        found = open_decoder().decode(shard[1])
        found.text.save(folder)
        flipped(found.links).save(folder, "links")

    return build_once(shard[0], write)
