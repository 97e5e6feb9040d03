"""The phrase-based engine and the search settings that a workspace asks for."""

from hybrid_mt.pbt.embedded.engine import EmbeddedEngine
from hybrid_mt.pbt.engine import Engine
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.translate.system import Decoding


def engine_name(workspace: Workspace) -> str:
    return "embedded"


def open_engine(workspace: Workspace, name: str) -> Engine:
    return EmbeddedEngine(workspace.settings.threads)


def decoding(workspace: Workspace) -> Decoding:
    settings = workspace.settings
    return Decoding(
        lambda name: open_engine(workspace, name),
        settings.decode.beam,
        settings.search,
        settings.threads,
    )
