"""Translating with a workspace's finished systems, or with an exported model."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import overload

from hybrid_mt.pipeline.engines import decoding
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError, unknown
from hybrid_mt.text.languages import language_code
from hybrid_mt.translate.exported import INDEX_FILE, ExportedModel, system_folder
from hybrid_mt.translate.manifest import Kind, Manifest
from hybrid_mt.translate.system import System


class Translator:
    """Raw text to raw text.

    >>> Translator("my-workspace", to="cs").translate("Ein Hund rennt über die Wiese.")

    The folder is a workspace, or a model that `hybrid-mt export` wrote. `system` defaults to the
    one with the best score in training in that direction.
    """

    def __init__(
        self,
        workspace: str | PathLike[str] | Workspace = ".",
        *,
        to: str,
        system: str | None = None,
    ) -> None:
        self.to = language_code(to)
        if not isinstance(workspace, Workspace) and (Path(workspace) / INDEX_FILE).exists():
            model = ExportedModel.load(Path(workspace))
            _check_language(self.to, model.systems)
            self.system = model.systems[self.to]
            if system not in (None, self.system):
                raise unknown("exported system", str(system), [self.system])
            self._system = System(system_folder(Path(workspace), self.to), self.to, model.decoding)
            return
        workspace = workspace if isinstance(workspace, Workspace) else Workspace(workspace)
        _check_language(self.to, workspace.settings.languages)
        self.system = chosen_system(workspace, self.to, system)
        self._system = System(
            workspace.finished_systems()[self.system], self.to, decoding(workspace)
        )

    @overload
    def translate(self, text: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str]) -> list[str]: ...
    def translate(self, text: str | Iterable[str]) -> str | list[str]:
        """A string keeps its line breaks; a list gives a list of the same length."""
        if isinstance(text, str):
            return "\n".join(self._system.translate(text.split("\n")))
        return self._system.translate(list(text))


def chosen_system(
    workspace: Workspace, to: str, asked: str | None = None, kind: Kind | None = None
) -> str:
    """By default the best on the development set or, without one, by the unsupervised criterion."""
    found = {name: Manifest.load(folder) for name, folder in workspace.finished_systems().items()}
    found = {name: manifest for name, manifest in found.items() if kind in (None, manifest.kind)}
    what = f"{kind} system" if kind else "system"
    if not found:
        raise HybridMTError(f"No {what} is finished yet; train some with `hybrid-mt run`.")
    if asked and asked not in found:
        raise unknown(f"finished {what}", asked, found)
    # The two measures cannot be compared, and older systems may have the other one.
    measure = "dev_bleu" if workspace.settings.data.dev else "criterion"
    best = max(reversed(found), key=lambda x: (found[x].measure == measure, found[x].scores[to]))
    return asked or best


def _check_language(code: str, known: Iterable[str]) -> None:
    if code not in known:
        raise unknown("language", code, known)
