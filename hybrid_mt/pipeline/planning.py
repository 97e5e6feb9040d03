"""`run --dry-run`: the stages that would be built, with rough costs."""

from dataclasses import replace
from typing import NamedTuple

from hybrid_mt.pipeline.commands import neural_goal, phrase_based_goals
from hybrid_mt.pipeline.stage import Stage, in_order
from hybrid_mt.pipeline.workspace import Workspace

# Core-seconds and megabytes for a million words, from the runs in docs/performance.md.
_BY_CORPUS = {
    "prepare": (2.0, 7),
    "select": (20.0, 5),
    "compounds": (3.0, 7),
    "subwords": (1.0, 0),
    "criterion": (0.5, 10),
    "lm": (1.5, 130),
    "vectors": (105.0, 10),
}
_BY_BITEXT = {"bitext": (30.0, 20), "aligned": (25.0, 20), "iter": (15.0, 900)}
_LEXICON_SECONDS, _ADVERSARIAL_SECONDS_PER_WEIGHT, _TUNING_SECONDS_PER_WORD = 300, 2e-8, 4e-4
_OPERATIONS_PER_CORE_SECOND = 1.5e11


class Planned(NamedTuple):
    stage: str
    seconds: float
    megabytes: float


def plan(workspace: Workspace) -> list[Planned]:
    workspace.inputs.check()
    stages = in_order([*phrase_based_goals(workspace), neural_goal(workspace)])
    cores = workspace.settings.workers.cores
    costs = (
        (stage.name, *_cost(workspace, stage)) for stage in stages if not stage.folder.exists()
    )
    return [Planned(name, 1 + seconds / cores, size) for name, seconds, size in costs]


def _cost(workspace: Workspace, stage: Stage) -> tuple[float, float]:
    """Core-seconds and megabytes."""
    settings, inputs = workspace.settings, workspace.inputs
    kind = stage.name.partition(".")[0].partition("-")[0]
    own = stage.name.rpartition(".")[2].rpartition("-")[2]
    languages = [own] if "." in stage.name and own in settings.languages else settings.languages
    millions = sum(map(inputs.words, languages)) / 1e6
    sampled = sum(
        inputs.words(x) * min(settings.pbt.sentences / inputs.sentences(x), 1) for x in languages
    )
    if kind in _BY_CORPUS:
        return _BY_CORPUS[kind][0] * millions, _BY_CORPUS[kind][1] * millions
    if kind in _BY_BITEXT:
        beam = max(settings.pbt.beam / 100, 1) if kind == "bitext" else 1
        return _BY_BITEXT[kind][0] * beam * sampled / 1e6, _BY_BITEXT[kind][1] * sampled / 1e6
    if kind.startswith("iter"):
        rounds = min(settings.tuning.rounds, 8) if settings.data.dev else 0
        tuning = (
            _TUNING_SECONDS_PER_WORD
            * rounds
            * 15
            * min(settings.tuning.sentences, 1000 + millions * 200)
        )
        seconds, size = (x * sampled / 1e6 * (kind != "iter0") for x in _BY_BITEXT["iter"])
        return tuning + seconds, 20 + size
    if kind in ("lexicon", "encode"):
        mapping, share = settings.mapping, min(0.04 + millions / 15, 1)
        adversarial = settings.lexicon.method == "embeddings" and mapping.start == "adversarial"
        weights = mapping.epochs * mapping.epoch_size * mapping.hidden**2 / 32 * adversarial
        return _LEXICON_SECONDS * share + _ADVERSARIAL_SECONDS_PER_WEIGHT * weights, 50 * share
    if "trainer" in stage.settings:
        return _training_cost(workspace, stage)
    return 0, 0


def _training_cost(workspace: Workspace, stage: Stage) -> tuple[float, float]:
    model, words = workspace.settings.model, workspace.settings.subwords.merges
    if workspace.settings.pretrained.starts_network:  # the sizes of a "base" encoder
        layers = workspace.settings.pretrained.layers or 12
        model = replace(model, width=768, feed_forward=3072, encoder_layers=layers)
    layer = 4 * model.width**2 + 2 * model.width * model.feed_forward
    weights = (model.encoder_layers + 4 / 3 * model.decoder_layers) * layer + words * model.width
    if training := stage.settings.get("nmt"):
        tokens = training.batch_tokens
    else:
        training = stage.settings["pretrain"]
        tokens = training.streams * training.stream_tokens / 2  # the decoder rests
    operations = 6 * weights * tokens * training.accumulate * training.updates
    return operations / _OPERATIONS_PER_CORE_SECOND, 4 * weights / 1e6
