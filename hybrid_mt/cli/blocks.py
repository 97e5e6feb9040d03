"""The building blocks, which work on tokenized text in Moses' formats without a workspace."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hybrid_mt.cli.options import InputFile, Threads
from hybrid_mt.pbt.settings import DecodeSettings, ExtractSettings, LMSettings, Search, Smoothing

app = typer.Typer()
PANEL = "Building blocks, for tokenized text"


@app.command(rich_help_panel=PANEL)
def lm(
    corpus: InputFile = Path("-"),
    order: Annotated[
        int, typer.Option("--order", "-o", min=1, max=16, help="The longest n-gram.")
    ] = LMSettings.order,
    threads: Threads = 0,
) -> None:
    """Estimate a modified Kneser-Ney language model, and write it as ARPA."""
    from hybrid_mt.lm.arpa import write_arpa
    from hybrid_mt.lm.estimation import estimate
    from hybrid_mt.text.corpus import Corpus

    write_arpa(estimate(Corpus.read(corpus), order), sys.stdout.buffer, threads)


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
) -> None:
    """Extract and score phrase pairs, and write a phrase table."""
    from hybrid_mt.align.links import Bitext, read_links
    from hybrid_mt.pbt.embedded.phrase_scores import extract_table
    from hybrid_mt.pbt.table_file import write_table
    from hybrid_mt.text.corpus import Corpus

    bitext = Bitext(Corpus.read(source), Corpus.read(target), read_links(alignment))
    write_table(
        extract_table(bitext, ExtractSettings(max_length, smoothing)), sys.stdout.buffer, threads
    )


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
    threads: Threads = 0,
) -> None:
    """Translate with a phrase table and an ARPA language model."""
    from hybrid_mt.pbt.embedded.decoder import Decoder
    from hybrid_mt.pbt.moses_ini import MosesIni
    from hybrid_mt.text.corpus import Corpus
    from hybrid_mt.text.fields import read_fields

    ini = MosesIni.read(config)
    decoder = Decoder(ini, beam, threads, search=search)
    for fields in read_fields(file, 1 << 20, eager=not file.is_file()):
        found = decoder.decode(Corpus.of_fields(fields), max(n_best, 1))
        if n_best:
            found.write_n_best(ini, sys.stdout.buffer, fields.block.first_line - 1)
        else:
            found.text.write(sys.stdout.buffer)
        sys.stdout.buffer.flush()
