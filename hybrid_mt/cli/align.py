"""Word alignment on the command line."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from hybrid_mt.align.settings import AlignSettings, Combination, ModelName
from hybrid_mt.cli.blocks import PANEL
from hybrid_mt.cli.options import Encodings, Overrides, Threads, encoding_of
from hybrid_mt.runtime.errors import HybridMTError

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def align(
    bitext: Annotated[
        Path, typer.Argument(help="'source ||| target' lines, or - for standard input.")
    ] = Path("-"),
    target: Annotated[
        Path | None, typer.Argument(help="The target side, if BITEXT has only the source.")
    ] = None,
    model: Annotated[
        ModelName | None, typer.Option(help=f"By default {AlignSettings.model}.")
    ] = None,
    symmetrize: Annotated[
        Combination | None, typer.Option(help=f"By default {AlignSettings.symmetrize}.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Also write the model to this file.")] = None,
    load: Annotated[
        Path | None, typer.Option(help="Apply a saved model instead of training.")
    ] = None,
    gold: Annotated[
        Path | None, typer.Option(help="Score the first lines against these links.")
    ] = None,
    show: Annotated[
        int | None,
        typer.Option(min=1, metavar="LINE", help="Draw this pair instead of writing links."),
    ] = None,
    threads: Threads = 0,
    encodings: Encodings = None,
    overrides: Overrides = None,
) -> None:
    """Align words, and write a line of i-j links for each pair."""
    from hybrid_mt.align.aligner import Aligner
    from hybrid_mt.align.bitext_file import read_pairs
    from hybrid_mt.align.evaluation import quality, read_gold
    from hybrid_mt.align.grid import draw_grid
    from hybrid_mt.align.links import write_links
    from hybrid_mt.align.model import AlignmentModel
    from hybrid_mt.pipeline.configuration import overridden
    from hybrid_mt.runtime.progress import note
    from hybrid_mt.text.corpus import Corpus

    saved = AlignmentModel.load(load) if load else None
    flags = [f"align.{k}={v}" for k, v in (("model", model), ("symmetrize", symmetrize)) if v]
    settings = overridden(
        "align", saved.settings if saved else AlignSettings(), [*(overrides or []), *flags]
    )
    if saved and settings.model != saved.settings.model:
        raise HybridMTError(f"{load} holds a model of the kind {saved.settings.model}.")
    if save and not save.parent.is_dir():
        raise HybridMTError(f"The folder {save.parent} does not exist.")
    gold_links = read_gold(gold) if gold else None
    if target:
        sides = tuple(Corpus.read(x, encoding_of(x, encodings), threads) for x in (bitext, target))
    else:
        sides = read_pairs(bitext, encoding_of(bitext, encodings))
    if (show or 0) > len(sides[0]):
        raise HybridMTError(f"There is no line {show}; the text has {len(sides[0]):,}.")

    aligner = Aligner(
        sides[0], sides[1], replace(saved, settings=settings) if saved else settings, threads
    )
    if not saved:
        aligner.train()
    if save:
        (saved or aligner.model).save(save)
    links = aligner.links()
    if show:
        source_words, target_words = (next(iter(side.slice(show - 1, show))) for side in sides)
        print(draw_grid(source_words, target_words, links.row(show - 1).tolist()))
    else:
        write_links(links, sys.stdout.buffer)
    if gold_links:
        note("AER {:.4f}, precision {:.4f}, recall {:.4f}".format(*quality(links, gold_links)))


@app.command(rich_help_panel=PANEL)
def symmetrize(
    forward: Annotated[
        Path, typer.Argument(help="Source-target links, at most one to a target word.")
    ],
    reverse: Annotated[Path, typer.Argument(help="Source-target links from the other direction.")],
    method: Combination = "grow-diag-final-and",
) -> None:
    """Combine another aligner's two directions."""
    from hybrid_mt.align import symmetrization
    from hybrid_mt.align.links import read_links, write_links

    if method == "posterior":
        raise HybridMTError("Files of links have no posteriors; that method is for `align`.")
    links = symmetrization.symmetrize(read_links(forward), read_links(reverse), method)
    write_links(links, sys.stdout.buffer)
