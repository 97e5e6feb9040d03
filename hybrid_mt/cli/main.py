"""The `hybrid-mt` command."""

import atexit
import gc
import io
import os
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from hybrid_mt.cli import align, blocks, results, setup, training
from hybrid_mt.cli.options import Folder, Overrides
from hybrid_mt.runtime.errors import HybridMTError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for group in (training, results, setup, blocks, align):
    app.add_typer(group.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"hybrid-mt {version('hybrid-mt')}")
        raise typer.Exit


@app.callback()
def _before_command(
    context: typer.Context,
    folder: Folder = None,
    overrides: Overrides = None,
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Two files of unrelated monolingual text in, a translator out."""
    context.obj = folder, overrides


def main() -> None:
    # Importing Numba and torch makes a million lasting objects. Searching them for garbage, again
    # and again and once more at the end, would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop tools, as Ctrl-C does
    try:
        app(prog_name="hybrid-mt")
    except HybridMTError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = (
            f" ({os.fsdecode(error.filename)})" if isinstance(error.filename, str | bytes) else ""
        )
        sys.exit(f"Error: {error.strerror or error}{where}.")
