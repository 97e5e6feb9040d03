"""What all stages that make a system share."""

from dataclasses import dataclass, replace
from pathlib import Path

from hybrid_mt.pipeline.engines import decoding
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages.criterion import criterion, judges
from hybrid_mt.pipeline.stages.text import texts
from hybrid_mt.pipeline.stages.verbatim import verbatim
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.files import relative
from hybrid_mt.runtime.progress import note
from hybrid_mt.scoring.reporting import corpus_bleu
from hybrid_mt.translate.manifest import Kind, Manifest
from hybrid_mt.translate.system import System


def dev_digests(workspace: Workspace) -> list[str]:
    return workspace.inputs.parallel_digests(workspace.settings.data.dev)


def dev_lines(workspace: Workspace) -> dict[str, list[str]] | None:
    dev = workspace.settings.data.dev
    return workspace.inputs.lines(dev) if dev else None


@dataclass(frozen=True)
class Publisher:
    """Makes a folder of models a system: writes its manifest, and scores it."""

    workspace: Workspace
    split: bool
    verbatim: Stage | None
    criterion: Stage | None

    @classmethod
    def of(cls, workspace: Workspace, lexicon: Stage, split: bool = True) -> "Publisher":
        return cls(
            workspace, split, verbatim(workspace, lexicon, split), criterion(workspace, split)
        )

    @property
    def needs(self) -> list[Stage]:
        return [stage for stage in (self.verbatim, self.criterion) if stage]

    def publish(self, folder: Path, kind: Kind, **parts: str) -> None:
        sides = texts(self.workspace, split=self.split)
        codecs = {code: relative(text.stage.folder, folder) for code, text in sides.items()}
        if self.verbatim:
            parts["verbatim"] = relative(self.verbatim.folder, folder)
        manifest = Manifest(
            kind, list(sides), codecs, "criterion" if self.criterion else "dev_bleu", {}, **parts
        )
        manifest.save(folder)
        scores = self._scores(
            {to: System(folder, to, decoding(self.workspace, folder)) for to in sides}
        )
        replace(manifest, scores=scores).save(folder)
        shown = ", ".join(f"{manifest.direction(to)} {score:.1f}" for to, score in scores.items())
        note(f"  {'criterion' if self.criterion else 'dev BLEU'}: {shown}")

    def _scores(self, systems: dict[str, System]) -> dict[str, float]:
        directions, dev = self.workspace.settings.directions, dev_lines(self.workspace) or {}
        if not self.criterion:
            return {to: corpus_bleu(systems[to].translate(dev[s]), dev[to]) for s, to in directions}
        judge = judges(self.workspace, self.criterion)
        return {
            to: judge[to].score(
                systems[to].translate_tokens(judge[to].source), systems[source].translate_tokens
            )
            for source, to in directions
        }
