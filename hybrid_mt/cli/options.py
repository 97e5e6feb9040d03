"""Options that several commands share.

The commands import the rest of the package only when they run, so that `--help` is instant.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from hybrid_mt.pipeline.workspace import Workspace

Folder = Annotated[
    Path | None,
    typer.Option("--workspace", "-w", metavar="DIR", help="The workspace, if not this folder."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Override a setting; may be repeated."),
]
Engine = Annotated[
    Literal["embedded", "moses"] | None,
    typer.Option(help="By default the one used last, at first the embedded one."),
]
Trainer = Annotated[
    Literal["torch", "fairseq"] | None,
    typer.Option(help="By default the one used last for that system, at first torch."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run shards on this Dask scheduler's workers.")
]
Encodings = Annotated[
    list[str] | None,
    typer.Option(
        "--encoding", metavar="[FILE=]NAME", help="Of text that is not UTF-8; may be repeated."
    ),
]
Memory = Annotated[float, typer.Option(min=0.01, metavar="GB", help="For working data.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Threads = Annotated[int, typer.Option(min=0, help="Cores to use; 0 for all.")]
InputFile = Annotated[
    Path, typer.Argument(metavar="[FILE]", help="A file, or - for standard input.")
]


def located(
    context: typer.Context, folder: Path | None, overrides: list[str] | None
) -> tuple[Path, list[str]]:
    """`-w` and `--set` may stand before or after the command's name."""
    early_folder, early_overrides = context.obj
    return folder or early_folder or Path(), [*(early_overrides or []), *(overrides or [])]


def open_workspace(
    context: typer.Context,
    folder: Path | None,
    overrides: list[str] | None,
    scheduler: str | None = None,
    **flags: object,
) -> "Workspace":
    """`flags` are short forms of settings in the `pbt` section."""
    from hybrid_mt.pipeline.workspace import Workspace

    folder, overrides = located(context, folder, overrides)
    overrides += [f"pbt.{name}={value}" for name, value in flags.items() if value is not None]
    return Workspace(folder, overrides + [f"scheduler={json.dumps(scheduler)}"] * bool(scheduler))


def encoding_of(path: Path, options: list[str] | None) -> str:
    from hybrid_mt.text.reading import ALL_FILES, UTF8, parse_encodings

    named = {Path(file): name for file, name in parse_encodings(options or ()).items()}
    return named.get(path, named.get(Path(ALL_FILES), UTF8))
