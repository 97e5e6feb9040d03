"""Which engines, trainers and devices are usable here."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch

from hybrid_mt.nmt.hardware import has_bfloat16
from hybrid_mt.pipeline.engines import moses_tools
from hybrid_mt.pipeline.settings import Settings
from hybrid_mt.pipeline.trainers import fairseq_trainer
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.parallel import cores
from hybrid_mt.runtime.runners import LocalRunner, Runner

_GET_MOSES = (
    "Set MOSES_HOME to a folder with Moses' bin/ and scripts/, or start Docker and run "
    "`hybrid-mt image build`."
)
_GET_FAIRSEQ = (
    "Run `micromamba create -n fairseq -c conda-forge python=3.10 fairseq` and set FAIRSEQ_PYTHON "
    "to its interpreter, or start Docker and run `hybrid-mt image build`."
)


class Finding(NamedTuple):
    part: str
    usable: bool
    detail: str


def examine(settings: Settings, workspace: Path | None) -> list[Finding]:
    with tempfile.TemporaryDirectory() as empty:
        root = workspace or Path(empty).resolve()

        def moses() -> str:
            tools = moses_tools(settings, root, root)
            tools.check(settings.moses.mert_script)
            return _where(tools.runner, tools.home, settings)

        def fairseq() -> str:
            trainer = fairseq_trainer(settings, root)
            trainer.check()
            return _where(trainer.runner, trainer.python, settings)

        precision = "bfloat16" if has_bfloat16("cpu") else "float32"
        return [
            Finding("engine embedded", True, "built in"),
            _try("engine moses", moses, _GET_MOSES),
            Finding("trainer torch", True, f"torch {torch.__version__}"),
            _try("trainer fairseq", fairseq, _GET_FAIRSEQ),
            Finding("device cpu", True, f"{cores()} cores, {precision}"),
            _try("device cuda", _cuda, "It takes an NVIDIA driver and a CUDA build of torch."),
        ]


def _try(part: str, check: Callable[[], str], remedy: str) -> Finding:
    try:
        return Finding(part, True, check())
    except HybridMTError as error:
        return Finding(part, False, f"{error} {remedy}")


def _where(runner: Runner, location: str, settings: Settings) -> str:
    return location if isinstance(runner, LocalRunner) else f"in the image {settings.docker.image}"


def _cuda() -> str:
    if not torch.cuda.is_available():
        raise HybridMTError("torch finds no GPU.")
    return f"{torch.cuda.get_device_name()}, {'bfloat16' if has_bfloat16('cuda') else 'float32'}"
