"""The commands that make a workspace and train in it."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hybrid_mt.cli import tables
from hybrid_mt.cli.options import (
    AsJson,
    Encodings,
    Engine,
    Folder,
    Overrides,
    Scheduler,
    Trainer,
    located,
    open_workspace,
)

if TYPE_CHECKING:
    from hybrid_mt.pipeline.workspace import Workspace

app = typer.Typer()

TwoFiles = tuple[Path, Path]


@app.command()
def init(
    context: typer.Context,
    languages: Annotated[
        tuple[str, str], typer.Argument(help="Two language codes, such as de cs.")
    ],
    mono: Annotated[TwoFiles, typer.Option(metavar="A B", help="Unrelated text in each language.")],
    dev: Annotated[
        TwoFiles | None, typer.Option(metavar="A B", help="Parallel text to tune on.")
    ] = None,
    test: Annotated[
        TwoFiles | None, typer.Option(metavar="A B", help="Parallel text to report on.")
    ] = None,
    parallel: Annotated[
        TwoFiles | None, typer.Option(metavar="A B", help="Parallel text to train on as well.")
    ] = None,
    seed_dictionary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Word pairs to train on as well.")
    ] = None,
    pretrained: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A multilingual encoder: a hub name or a folder."),
    ] = None,
    encodings: Encodings = None,
    recipe: Annotated[str, typer.Option(help="default, wmt19 or wmt19-small.")] = "default",
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Check the files and write hybrid-mt.toml."""
    from hybrid_mt.pipeline.creation import Extras, create_workspace
    from hybrid_mt.runtime.progress import note

    folder, overrides = located(context, folder, overrides)
    extras = Extras(parallel, seed_dictionary, pretrained, encodings or ())
    workspace = create_workspace(folder, languages, mono, dev, test, recipe, overrides, extras)
    note(f"Made a workspace in {workspace.folder}. Train there with `hybrid-mt run`.")


@app.command()
def run(
    context: typer.Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only list what would be built, with rough costs.")
    ] = False,
    scheduler: Scheduler = None,
    engine: Engine = None,
    trainer: Trainer = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Train the whole recipe, then print the scores and write the report."""
    from hybrid_mt.pipeline.planning import plan

    workspace = open_workspace(context, folder, overrides, scheduler, engine=engine)
    if dry_run:
        tables.show_plan(plan(workspace))
    else:
        _run_and_show(workspace, trainer)


def _run_and_show(workspace: "Workspace", trainer: str | None = None) -> None:
    from hybrid_mt.pipeline import commands, evaluation
    from hybrid_mt.pipeline.reporting import PAGE_FILE, write_report
    from hybrid_mt.runtime.progress import note

    commands.run(workspace, trainer)
    if trials := evaluation.run_trials(workspace):
        tables.show_evaluation(evaluation.evaluate(workspace, trials=trials))
    write_report(workspace, workspace.folder / PAGE_FILE, trials)
    note(f"The report is {workspace.folder / PAGE_FILE}")


@app.command()
def prepare(
    context: typer.Context,
    scheduler: Scheduler = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Tokenize, truecase and clean the corpora, and learn subwords."""
    from hybrid_mt.pipeline import commands

    commands.prepare(open_workspace(context, folder, overrides, scheduler))


@app.command()
def lexicon(context: typer.Context, folder: Folder = None, overrides: Overrides = None) -> None:
    """Find word translations: the system wbw."""
    from hybrid_mt.pipeline import commands

    commands.lexicon(open_workspace(context, folder, overrides))


@app.command()
def pbt(
    context: typer.Context,
    iterations: Annotated[
        int | None, typer.Option(min=0, help="The last iteration to build.")
    ] = None,
    engine: Engine = None,
    scheduler: Scheduler = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Phrase-based back-translation: the systems iter0, iter1 and so on."""
    from hybrid_mt.pipeline import commands

    commands.pbt(
        open_workspace(context, folder, overrides, scheduler, iterations=iterations, engine=engine)
    )


@app.command()
def pretrain(
    context: typer.Context,
    trainer: Trainer = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Train the cross-lingual masked language model."""
    from hybrid_mt.pipeline import commands

    commands.pretrain(open_workspace(context, folder, overrides), trainer)


@app.command()
def nmt(
    context: typer.Context,
    with_pbt: Annotated[
        str | None,
        typer.Option(metavar="iterN", help="Also train on this system's back-translations."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="START", help="scratch, pretrain or a neural system."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The new system's name.")] = None,
    trainer: Trainer = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Train a neural system: nmt, or nmt+iterN."""
    from hybrid_mt.pipeline import commands
    from hybrid_mt.pipeline.stages.nmt import Request

    commands.nmt(
        open_workspace(context, folder, overrides), Request(with_pbt, start, name, trainer)
    )


@app.command()
def reproduce(
    context: typer.Context,
    engine: Engine = None,
    trainer: Trainer = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Train and score every row of the paper's Tables 2 to 4."""
    from hybrid_mt.pipeline import reproduction

    rows = reproduction.reproduce(
        open_workspace(context, folder, overrides, scheduler, engine=engine), trainer
    )
    if as_json:
        print(json.dumps(rows, indent=1))
    else:
        tables.show(["table", "row", "test set", "BLEU", "paper"], (list(r.values()) for r in rows))


@app.command()
def clean(
    context: typer.Context,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Delete without asking.")] = False,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """List the old results that nothing needs, and offer to delete them."""
    from hybrid_mt.pipeline import cleaning

    workspace = open_workspace(context, folder, overrides)
    if not (old := cleaning.unneeded(workspace)):
        print("There is nothing to delete.")
        return
    rows = [(x.relative_to(workspace.folder).as_posix(), cleaning.size_of(x) / 1e6) for x in old]
    tables.show(["folder", "MB"], rows)
    if yes or (sys.stdin.isatty() and typer.confirm("Delete these?")):
        cleaning.delete(workspace, old)
        print("Deleted.")
    else:
        print("Nothing was deleted; --yes deletes these.")


@app.command()
def demo(
    context: typer.Context,
    directory: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where; by default hybrid-mt-demo.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Run every stage on a built-in synthetic sample, offline."""
    from hybrid_mt.pipeline.demo import demo_workspace
    from hybrid_mt.pipeline.translator import Translator

    folder, overrides = located(
        context, directory or context.obj[0] or Path("hybrid-mt-demo"), overrides
    )
    workspace = demo_workspace(folder, overrides)
    _run_and_show(workspace)
    test = workspace.inputs.lines(workspace.settings.data.test)
    for source, to in workspace.settings.directions:
        translator = Translator(workspace, to=to)
        print(f"\nSynthetic sentences, translated by {translator.system}:")
        for line in test[source][:3]:
            print(f"  {source}  {line}\n  {to}  {translator.translate(line)}")
    print("\nThe sample is synthetic and has a tiny vocabulary. Real text scores far lower.")
