"""Which neural trainer a stage uses, and where fairseq runs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from hybrid_mt.pipeline.engines import container
from hybrid_mt.pipeline.settings import Settings
from hybrid_mt.pipeline.stage import last_record
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.parallel import cores
from hybrid_mt.runtime.runners import LocalRunner

if TYPE_CHECKING:
    from hybrid_mt.nmt.fairseq_trainer import FairseqTrainer


def trainer_name(home: Path, asked: str | None, default: str | None) -> str:
    """A stage keeps its last trainer unless it is the one that the command asks for."""
    last = last_record(home).get("settings", {}).get("trainer")
    return str(asked or last or default or "torch")


def check_trainer(workspace: Workspace, name: str) -> None:
    if name == "fairseq":
        fairseq_trainer(workspace.settings, workspace.folder).check()


def fairseq_trainer(settings: Settings, root: Path) -> "FairseqTrainer":
    from hybrid_mt.nmt.fairseq_trainer import FairseqTrainer  # imports torch
    from hybrid_mt.nmt.hardware import best_device

    threads = cores(settings.threads)
    if python := settings.fairseq.python or os.environ.get("FAIRSEQ_PYTHON"):
        if os.sep in python:  # not resolved: a virtual environment's interpreter is a link
            python = str(
                (root if settings.fairseq.python else Path.cwd()) / Path(python).expanduser()
            )
        return FairseqTrainer(LocalRunner(root), python, threads)
    gpus = best_device().type == "cuda"
    return FairseqTrainer(
        container(settings, root, "fairseq", "FAIRSEQ_PYTHON", gpus), "python", threads
    )
