"""Translating with a workspace's finished systems."""

from collections.abc import Iterable
from os import PathLike
from typing import overload

from hybrid_mt.pipeline.engines import decoding
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError, unknown
from hybrid_mt.text.tokens import language_code
from hybrid_mt.translate.manifest import Manifest
from hybrid_mt.translate.system import System


class Translator:
    """Raw text to raw text.

    >>> Translator("my-workspace", to="cs").translate("Ein Hund rennt über die Wiese.")

    `system` defaults to the one with the best score in training in that direction.
    """

    def __init__(
        self,
        workspace: str | PathLike[str] | Workspace = ".",
        *,
        to: str,
        system: str | None = None,
    ) -> None:
        workspace = workspace if isinstance(workspace, Workspace) else Workspace(workspace)
        self.to = language_code(to)
        if self.to not in workspace.settings.languages:
            raise unknown("language", to, workspace.settings.languages)
        systems = workspace.finished_systems()
        if not systems:
            raise HybridMTError("No system is finished yet; train some with `hybrid-mt run`.")
        self.system = system or best_system(workspace, self.to)
        if self.system not in systems:
            raise unknown("finished system", self.system, systems)
        self._system = System(systems[self.system], self.to, decoding(workspace))

    @overload
    def translate(self, text: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str]) -> list[str]: ...
    def translate(self, text: str | Iterable[str]) -> str | list[str]:
        """A string keeps its line breaks; a list gives a list of the same length."""
        if isinstance(text, str):
            return "\n".join(self._system.translate(text.split("\n")))
        return self._system.translate(list(text))


def best_system(workspace: Workspace, to: str) -> str:
    """By BLEU on the development set; without one, by the unsupervised criterion."""
    found = {name: Manifest.load(folder) for name, folder in workspace.finished_systems().items()}
    # The two measures cannot be compared, and older systems may have the other one.
    measure = "dev_bleu" if workspace.settings.data.dev else "criterion"
    return max(reversed(found), key=lambda x: (found[x].measure == measure, found[x].scores[to]))
