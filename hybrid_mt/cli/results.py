"""The commands that use a workspace without changing it."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from hybrid_mt.cli import tables
from hybrid_mt.cli.options import (
    AsJson,
    Encodings,
    Engine,
    Folder,
    InputFile,
    Overrides,
    encoding_of,
    located,
    open_workspace,
)
from hybrid_mt.runtime.errors import HybridMTError

app = typer.Typer()


@app.command()
def translate(
    context: typer.Context,
    to: Annotated[str, typer.Option(help="The language to translate into.")],
    file: InputFile = Path("-"),
    system: Annotated[
        str | None, typer.Option(help="By default the one that scored best in training.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="An exported model, instead of a workspace.")
    ] = None,
    engine: Engine = None,
    encodings: Encodings = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Translate raw text, one line for each line."""
    from hybrid_mt.pipeline.translator import Translator
    from hybrid_mt.text.reading import read_blocks
    from hybrid_mt.translate.exported import INDEX_FILE

    if model and not (model / INDEX_FILE).exists():
        raise HybridMTError(f"{model} has no {INDEX_FILE}; make a model with `hybrid-mt export`.")
    if model and (engine or located(context, folder, overrides) != (Path(), [])):
        raise HybridMTError("--model takes no workspace, engine or settings.")
    source = model or open_workspace(context, folder, overrides, engine=engine)
    translator = Translator(source, to=to, system=system)
    for block in read_blocks(file, 1 << 20, not file.is_file(), encoding_of(file, encodings)):
        print(*translator.translate(block.lines()), sep="\n", flush=True)


@app.command()
def evaluate(
    context: typer.Context,
    dictionary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Word pairs to score the lexicon against.")
    ] = None,
    as_json: AsJson = False,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Score every finished system with BLEU and chrF."""
    from hybrid_mt.pipeline import evaluation

    results = evaluation.evaluate(open_workspace(context, folder, overrides), dictionary)
    if as_json:
        print(json.dumps(results, indent=1))
    else:
        tables.show_evaluation(results)


@app.command()
def status(
    context: typer.Context,
    as_json: AsJson = False,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Show what is finished, running or out of date."""
    from hybrid_mt.pipeline.status import status

    state = status(open_workspace(context, folder, overrides))
    if as_json:
        print(json.dumps(state, indent=1))
    else:
        tables.show_status(state)


@app.command()
def report(
    context: typer.Context,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default report.html in the workspace.")
    ] = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Write one HTML page with scores, samples, the lexicon and how training went."""
    from hybrid_mt.pipeline.reporting import PAGE_FILE, write_report

    workspace = open_workspace(context, folder, overrides)
    write_report(workspace, path := output or workspace.folder / PAGE_FILE)
    print(path)


@app.command()
def export(
    context: typer.Context,
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    what: Annotated[
        Literal["model", "dictionary", "vectors", "bitext", "moses"], typer.Option()
    ] = "model",
    system: Annotated[
        str | None, typer.Option(help="By default the best, or for a bitext the last.")
    ] = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Write a model, the dictionary, vectors, the synthetic bitext or a Moses model."""
    from hybrid_mt.pipeline.export import export

    export(open_workspace(context, folder, overrides), what, directory, system)
    print(*sorted(directory.iterdir()), sep="\n")
