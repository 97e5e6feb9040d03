"""The commands that use a workspace without changing it."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hybrid_mt.cli import tables
from hybrid_mt.cli.options import AsJson, Engine, Folder, InputFile, Overrides, open_workspace

app = typer.Typer()


@app.command()
def translate(
    context: typer.Context,
    to: Annotated[str, typer.Option(help="The language to translate into.")],
    file: InputFile = Path("-"),
    system: Annotated[
        str | None, typer.Option(help="By default the one that scored best in training.")
    ] = None,
    engine: Engine = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Translate raw text, one line for each line."""
    from hybrid_mt.pipeline.translator import Translator
    from hybrid_mt.text.reading import read_blocks

    translator = Translator(
        open_workspace(context, folder, overrides, engine=engine), to=to, system=system
    )
    for block in read_blocks(file, 1 << 20, eager=not file.is_file()):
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
