"""The commands that get data and tools."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from hybrid_mt.cli import tables
from hybrid_mt.cli.options import Folder, Overrides, located
from hybrid_mt.runtime.errors import HybridMTError

app = typer.Typer()
image = typer.Typer(no_args_is_help=True, help="The Docker image with Moses and fairseq.")
app.add_typer(image, name="image")


@app.command()
def download(
    name: Annotated[str, typer.Argument(help="wmt19 or multi30k.")],
    folder: Annotated[
        Path | None, typer.Argument(help="Where; by default a folder of that name.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(help="A mirror of the data's own site.")] = None,
    year: Annotated[
        list[int] | None, typer.Option(help="Only this year of NewsCrawl; may be repeated.")
    ] = None,
) -> None:
    """Get the paper's corpora, or the image captions."""
    from hybrid_mt.pipeline import datasets

    arguments = datasets.download(name, folder or Path(name), base_url, year or ())
    print(shlex.join(["hybrid-mt", "init", *arguments]))


@app.command()
def doctor(context: typer.Context, folder: Folder = None, overrides: Overrides = None) -> None:
    """Say which engines, trainers and devices are usable, and how to get the others."""
    from hybrid_mt.pipeline.doctor import examine
    from hybrid_mt.pipeline.workspace import settings_near

    findings = examine(*settings_near(*located(context, folder, overrides)))
    tables.show(
        ["part", "usable", ""], [(f.part, "yes" if f.usable else "no", f.detail) for f in findings]
    )


@image.command()
def build(
    context: typer.Context,
    build_arg: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="For the Dockerfile; an archive may be a local file."
        ),
    ] = None,
    network: Annotated[str | None, typer.Option(help="Docker's network during the build.")] = None,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Build the image that the setting docker.image names."""
    from hybrid_mt.pipeline.image import build_image
    from hybrid_mt.pipeline.workspace import settings_near

    if not all("=" in argument for argument in build_arg or []):
        raise HybridMTError("--build-arg takes NAME=VALUE.")
    settings, _ = settings_near(*located(context, folder, overrides))
    build_image(settings.docker.image, dict(a.split("=", 1) for a in build_arg or []), network)
