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
_BY_BITEXT = {"bitext": (35.0, 20), "aligned": (30.0, 20)}
_EXTRACTION = 15.0, 1000
_LEXICON_SECONDS, _ENCODER_SECONDS = 100, 80
_SECONDS_PER_TUNED_SENTENCE, _USUAL_ROUNDS = 0.003, 8
_OPERATIONS_PER_CORE_SECOND = 1.2e11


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
    shares = {x: min(settings.pbt.sentences / inputs.sentences(x), 1) for x in languages}
    sampled = sum(inputs.words(x) * share for x, share in shares.items()) / 1e6
    if kind in _BY_CORPUS:
        return _BY_CORPUS[kind][0] * millions, _BY_CORPUS[kind][1] * millions
    if kind in _BY_BITEXT:
        beam = max(settings.pbt.beam / 100, 1) if kind == "bitext" else 1
        return _BY_BITEXT[kind][0] * beam * sampled, _BY_BITEXT[kind][1] * sampled
    if kind.startswith("iter"):
        rounds = min(settings.tuning.rounds, _USUAL_ROUNDS) if settings.data.dev else 1
        tuning = _SECONDS_PER_TUNED_SENTENCE * rounds * settings.tuning.sentences
        seconds, size = (x * sampled * (kind != "iter0") for x in _EXTRACTION)
        return tuning + seconds, 20 + size
    if kind == "lexicon":
        share, mapping = min(0.08 + millions / 15, 1), settings.mapping
        adversarial = settings.lexicon.method == "embeddings" and mapping.start == "adversarial"
        samples = 2 * mapping.epochs * mapping.epoch_size * (mapping.discriminator_steps + 1)
        seconds = 6 * mapping.hidden**2 * samples * adversarial / _OPERATIONS_PER_CORE_SECOND
        return _LEXICON_SECONDS * share + seconds, 40 * share
    if kind == "encode":
        return _ENCODER_SECONDS * min(1 + millions, 5), 50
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
