"""What all stages that make a system share."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hybrid_mt.pipeline.engines import decoding
from hybrid_mt.pipeline.stages.text import Text
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.files import relative
from hybrid_mt.runtime.progress import note
from hybrid_mt.scoring.reporting import corpus_bleu
from hybrid_mt.translate.manifest import Manifest
from hybrid_mt.translate.system import System


def dev_digests(workspace: Workspace) -> list[str]:
    return workspace.inputs.parallel_digests(workspace.settings.data.dev)


def dev_lines(workspace: Workspace) -> dict[str, list[str]] | None:
    dev = workspace.settings.data.dev
    return workspace.inputs.lines(dev) if dev else None


def codec_folders(sides: Mapping[str, Text], folder: Path) -> dict[str, str]:
    return {language: relative(text.stage.folder, folder) for language, text in sides.items()}


def publish(workspace: Workspace, manifest: Manifest, folder: Path) -> None:
    """Write a system's manifest, with the dev scores by which the default system is chosen."""
    manifest.save(folder)
    if dev := dev_lines(workspace):
        scores = {
            to: corpus_bleu(
                System(folder, to, decoding(workspace, folder)).translate(dev[source]), dev[to]
            )
            for source, to in workspace.settings.directions
        }
        replace(manifest, dev_bleu=scores).save(folder)
        note(
            "  dev BLEU: "
            + ", ".join(f"{manifest.direction(to)} {x:.1f}" for to, x in scores.items())
        )
