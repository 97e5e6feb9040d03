"""Which phrase-based engine a workspace uses, and where its tools run."""

import os
from pathlib import Path

from hybrid_mt.pbt.embedded.engine import EmbeddedEngine
from hybrid_mt.pbt.engine import Engine
from hybrid_mt.pbt.moses.engine import MosesEngine
from hybrid_mt.pbt.moses.tools import Tools
from hybrid_mt.pipeline.settings import Settings
from hybrid_mt.pipeline.stage import last_record
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.parallel import cores
from hybrid_mt.runtime.runners import LocalRunner, Runner
from hybrid_mt.translate.system import Decoding

_MOSES_IN_IMAGE = "/opt/moses"


def engine_name(workspace: Workspace) -> str:
    if workspace.settings.pbt.engine != "last":
        return workspace.settings.pbt.engine
    return str(
        last_record(workspace.systems / "iter0").get("settings", {}).get("engine", "embedded")
    )


def open_engine(settings: Settings, root: Path, name: str, folder: Path) -> Engine:
    """Moses keeps its logs and temporary files in `folder`."""
    if name == "embedded":
        return EmbeddedEngine(settings.workers)
    tools = moses_tools(settings, root, folder)
    return MosesEngine(tools, settings.moses, cores(settings.threads))


def check_engine(workspace: Workspace, name: str) -> None:
    if name == "moses":
        tools = moses_tools(workspace.settings, workspace.folder, workspace.folder)
        tools.check(workspace.settings.moses.mert_script)
    elif workspace.settings.extract.reordering:
        raise HybridMTError("The setting extract.reordering needs `--engine moses`.")


def moses_tools(settings: Settings, root: Path, folder: Path) -> Tools:
    if home := settings.moses.home or os.environ.get("MOSES_HOME"):
        start = root if settings.moses.home else Path()
        return Tools(LocalRunner(root), str((start / Path(home).expanduser()).resolve()), folder)
    return Tools(container(settings, root, "Moses", "MOSES_HOME"), _MOSES_IN_IMAGE, folder)


def container(
    settings: Settings, root: Path, tool: str, variable: str, gpus: bool = False
) -> Runner:
    from hybrid_mt.runtime.containers import ContainerRunner  # imports the Docker SDK

    try:
        return ContainerRunner(root, settings.docker.image, gpus)
    except HybridMTError as error:
        raise HybridMTError(f"{tool} needs {variable} or Docker. {error}") from None


def decoding(workspace: Workspace, scratch: Path | None = None) -> Decoding:
    """A system is decoded by the engine that built it, unless the settings name one."""
    settings = workspace.settings

    def engine(builder: str) -> Engine:
        name = builder if settings.pbt.engine == "last" else settings.pbt.engine
        return open_engine(settings, workspace.folder, name, scratch or workspace.folder)

    return Decoding(engine, settings.decode.beam, settings.search, settings.threads)
