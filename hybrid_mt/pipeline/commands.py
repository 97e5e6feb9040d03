"""The training commands. Each checks the input files, then builds what is missing."""

import os
from collections.abc import Callable

from hybrid_mt.pipeline.stage import Stage, check_tools
from hybrid_mt.pipeline.stages import lexicon as lexicon_stages
from hybrid_mt.pipeline.stages import nmt as nmt_stages
from hybrid_mt.pipeline.stages import pbt as pbt_stages
from hybrid_mt.pipeline.stages.nmt import Request
from hybrid_mt.pipeline.stages.text import subwords, texts
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.translate.manifest import Manifest


def prepare(workspace: Workspace) -> None:
    workspace.inputs.check()
    workspace.build([*(text.stage for text in texts(workspace).values()), subwords(workspace)])


def lexicon(workspace: Workspace) -> None:
    workspace.inputs.check()
    workspace.build([lexicon_stages.word_by_word(workspace)])


def pbt(workspace: Workspace) -> None:
    workspace.inputs.check()
    workspace.build(phrase_based_goals(workspace))


def pretrain(workspace: Workspace, trainer: str | None = None) -> None:
    _on_all_ranks(workspace, lambda: nmt_stages.pretrained(workspace, trainer))


def nmt(workspace: Workspace, request: Request) -> None:
    _on_all_ranks(workspace, lambda: nmt_stages.neural(workspace, request))


def _on_all_ranks(workspace: Workspace, goal: Callable[[], Stage]) -> None:
    def lead() -> None:
        workspace.inputs.check()
        workspace.build([goal()])

    if "TORCHELASTIC_RUN_ID" not in os.environ:
        lead()
        return
    from hybrid_mt.nmt import ranks, torch_trainer  # imports torch

    if goal().settings.get("trainer") == "fairseq":
        raise HybridMTError("fairseq starts its own processes; run it without torchrun.")
    ranks.lead_or_follow(lead, torch_trainer.train)


def run(workspace: Workspace, trainer: str | None = None) -> None:
    """The whole recipe."""
    workspace.inputs.check()
    check_tools([*phrase_based_goals(workspace), neural_goal(workspace, trainer)])
    with workspace.writing():
        workspace.build(phrase_based_goals(workspace))
        workspace.build([neural_goal(workspace, trainer)])


def phrase_based_goals(workspace: Workspace) -> list[Stage]:
    numbers = range(workspace.settings.pbt.iterations + 1)
    return [
        lexicon_stages.word_by_word(workspace),
        *(pbt_stages.iteration(workspace, n) for n in numbers),
    ]


def neural_goal(workspace: Workspace, trainer: str | None = None) -> Stage:
    """The last system of `run`. Until the iterations are built, the last one counts as the best."""
    with_pbt = workspace.settings.curriculum.run_with_pbt
    if with_pbt == "best":
        iterations = phrase_based_goals(workspace)[:0:-1]
        if all(stage.folder.exists() for stage in iterations):
            iterations.sort(key=lambda stage: -sum(Manifest.load(stage.folder).scores.values()))
        with_pbt = iterations[0].name
    return nmt_stages.neural(workspace, Request(with_pbt, trainer=trainer))
