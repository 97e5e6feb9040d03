"""What is finished, running or out of date. Nothing here reads the corpora."""

from typing import Any

from hybrid_mt.pipeline.commands import neural_goal, phrase_based_goals
from hybrid_mt.pipeline.stage import PARTIAL, Stage, in_order, last_finished, last_record
from hybrid_mt.pipeline.stages import lexicon, nmt, pbt
from hybrid_mt.pipeline.stages.text import UNSPLIT
from hybrid_mt.pipeline.translator import chosen_system
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.files import relative
from hybrid_mt.translate.manifest import Manifest


def status(workspace: Workspace) -> dict[str, Any]:
    """`stages` covers the recipe and whatever else was built; `systems` only finished builds."""
    systems, running = workspace.finished_systems(), workspace.running()
    stages: dict[str, dict[str, Any]] = {}
    for stage in in_order(all_goals(workspace)):
        stages.setdefault(stage.name, _describe(workspace, stage))
    if running:
        stages.setdefault(running, {})["state"] = "running"
    described = {}
    for name, folder in systems.items():
        manifest = Manifest.load(folder)
        maker = (
            {"trainer": manifest.trainer}
            if manifest.trainer
            else {"engine": manifest.engine or "embedded"}
        )
        scores = {manifest.direction(to): score for to, score in manifest.scores.items()}
        described[name] = {
            "kind": manifest.kind,
            **maker,
            **stages.get(name, {}),
            manifest.measure: scores,
        }
    languages = workspace.settings.languages
    defaults = {to: chosen_system(workspace, to) for to in languages} if systems else {}
    return {
        "languages": languages,
        "stages": stages,
        "systems": described,
        "default_systems": defaults,
    }


def all_goals(workspace: Workspace) -> list[Stage]:
    """The recipe's, and whatever else was built, as the settings now define them."""
    others = [_system(workspace, name) for name in workspace.finished_systems()]
    goals = [*phrase_based_goals(workspace), *others, neural_goal(workspace)]
    if last_finished(workspace.stages / nmt.PRETRAIN):
        goals.append(nmt.pretrained(workspace))
    return goals


def _system(workspace: Workspace, name: str) -> Stage:
    if name.startswith("wbw"):
        return lexicon.word_by_word(workspace, split=not name.endswith(UNSPLIT))
    if (number := pbt.iteration_number(name)) is not None:
        return pbt.iteration(workspace, number)
    return nmt.neural(workspace, nmt.request_for(workspace, name))


def _describe(workspace: Workspace, stage: Stage) -> dict[str, Any]:
    last = last_finished(stage.home)
    if last is None:
        started = stage.folder.with_suffix(PARTIAL).exists()
        return {"state": "interrupted" if started else "missing"}
    return {
        "state": "finished" if last == stage.folder else "out of date",
        "path": relative(last, workspace.folder),
        "seconds": last_record(stage.home)["seconds"],
    }
