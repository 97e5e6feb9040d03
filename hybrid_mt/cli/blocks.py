"""The building blocks, which work on tokenized text in Moses' formats without a workspace."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from hybrid_mt.cli.options import Encodings, InputFile, Memory, Threads, encoding_of
from hybrid_mt.pbt.settings import DecodeSettings, ExtractSettings, LMSettings, Search, Smoothing
from hybrid_mt.runtime.workers import DEFAULT_MEMORY, Workers

app = typer.Typer()
PANEL = "Building blocks, for tokenized text"


@app.command(rich_help_panel=PANEL)
def lm(
    corpus: InputFile = Path("-"),
    order: Annotated[
        int, typer.Option("--order", "-o", min=1, max=16, help="The longest n-gram.")
    ] = LMSettings.order,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write here, with the arrays for `decode --cache` beside it."
        ),
    ] = None,
    threads: Threads = 0,
    memory: Memory = DEFAULT_MEMORY,
    encodings: Encodings = None,
) -> None:
    """Estimate a modified Kneser-Ney language model, and write it as ARPA."""
    from hybrid_mt.lm.arpa_writing import write_arpa
    from hybrid_mt.lm.estimation import estimate
    from hybrid_mt.text.corpus import Corpus

    text = Corpus.read(corpus, encoding_of(corpus, encodings), threads)
    workers = Workers(threads, memory)
    if output:
        from hybrid_mt.pbt.embedded.engine import store_lm
        from hybrid_mt.pbt.embedded.model import mapped_folder
        from hybrid_mt.runtime.files import discard

        discard(mapped_folder(output))  # it may hold the shards of another text
        store_lm(text, order, output, workers)
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        estimate(text, order, Path(folder), workers)
        write_arpa(Path(folder), sys.stdout.buffer, threads)


@app.command(rich_help_panel=PANEL)
def extract(
    source: Path,
    target: Path,
    alignment: Path,
    max_length: Annotated[
        int, typer.Option(min=1, max=20, help="The longest phrase.")
    ] = ExtractSettings.max_length,
    smoothing: Annotated[
        Smoothing, typer.Option(help="Of the phrase probabilities.")
    ] = ExtractSettings.smoothing,
    threads: Threads = 0,
    memory: Memory = DEFAULT_MEMORY,
    encodings: Encodings = None,
) -> None:
    """Extract and score phrase pairs, and write a phrase table."""
    from hybrid_mt.align.links import Bitext, read_links
    from hybrid_mt.pbt.embedded.phrase_scores import extract_table
    from hybrid_mt.pbt.table_file import write_table
    from hybrid_mt.text.corpus import Corpus

    first, second = (Corpus.read(x, encoding_of(x, encodings), threads) for x in (source, target))
    bitext, settings = (
        Bitext(first, second, read_links(alignment)),
        ExtractSettings(max_length, smoothing),
    )
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for part in extract_table(
            bitext, settings, Path(folder) / "spill", Workers(threads, memory)
        ):
            write_table(part, sys.stdout.buffer, threads)


@app.command(rich_help_panel=PANEL)
def decode(
    config: Annotated[Path, typer.Option("--config", "-f", help="A moses.ini.")],
    file: InputFile = Path("-"),
    beam: Annotated[
        int, typer.Option(min=1, max=10**6, help="Hypotheses made for each stack.")
    ] = DecodeSettings.beam,
    n_best: Annotated[
        int,
        typer.Option(
            min=0, max=10_000, help="Write this many distinct translations in Moses' n-best format."
        ),
    ] = 0,
    search: Annotated[
        Search, typer.Option(help="exact takes up to 12 words and a trigram model.")
    ] = "stack",
    cache: Annotated[
        bool,
        typer.Option("--cache", help="Keep arrays beside the models, which then load at once."),
    ] = False,
    threads: Threads = 0,
    encodings: Encodings = None,
) -> None:
    """Translate with a phrase table and an ARPA language model."""
    from hybrid_mt.pbt.embedded.decoder import Decoder
    from hybrid_mt.pbt.embedded.model import cache_arrays
    from hybrid_mt.pbt.moses_ini import MosesIni
    from hybrid_mt.text.corpus import Corpus
    from hybrid_mt.text.fields import read_fields

    ini = MosesIni.read(config)
    if cache:
        cache_arrays(ini)
    decoder = Decoder(ini, beam, threads, cache, search)
    for fields in read_fields(file, 1 << 20, not file.is_file(), encoding_of(file, encodings)):
        found = decoder.decode(Corpus.of_fields(fields), max(n_best, 1))
        if n_best:
            found.write_n_best(ini, sys.stdout.buffer, fields.block.first_line - 1)
        else:
            found.text.write(sys.stdout.buffer)
        sys.stdout.buffer.flush()
