"""The neural stages: which data each trains on, and which network it starts from."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hybrid_mt.pipeline.stage import Stage, in_order, last_record
from hybrid_mt.pipeline.stages import pbt
from hybrid_mt.pipeline.stages.bitext import training_bitext
from hybrid_mt.pipeline.stages.encoder import encoder_network
from hybrid_mt.pipeline.stages.lexicon import lexicon
from hybrid_mt.pipeline.stages.systems import Publisher, dev_digests
from hybrid_mt.pipeline.stages.text import SUBWORDS_FILE, subwords, texts
from hybrid_mt.pipeline.trainers import check_trainer, trainer_name
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import relative

SCRATCH, PRETRAIN, NO_BITEXT = "scratch", "pretrain", "none"
_RESERVED_NAMES = r"scratch|pretrain|copy|wbw.*|iter[0-9]+"


@dataclass(frozen=True)
class Request:
    """The arguments of the `nmt` command."""

    with_pbt: str | None = None
    start: "str | Request | None" = None  # None for the recipe's
    name: str | None = None
    trainer: str | None = None
    share: float = 1.0  # of the usual number of updates


def pretrained(workspace: Workspace, asked: str | None = None, default: str | None = None) -> Stage:
    """`asked` and `default` are trainers, as for `trainer_name`."""
    settings, pieces = workspace.settings, subwords(workspace)
    if settings.pretrained.starts_network:
        return encoder_network(workspace, workspace.stages / PRETRAIN)
    trainer = trainer_name(workspace.stages / PRETRAIN, asked, default)
    sides = texts(workspace, "pretrain", settings.curriculum.split_compounds == "always")

    def build(folder: Path) -> None:
        from hybrid_mt.pipeline.training import pretrain  # imports torch

        pretrain(workspace, sides, pieces.folder / SUBWORDS_FILE, trainer, folder)

    depends_on = {
        "model": settings.model,
        "pretrain": settings.pretrain,
        "files": [text.part for text in sides.values()],
        "dev": dev_digests(workspace),
        "seed": settings.seed,
        "trainer": trainer,
    }
    needs = (pieces, *(text.stage for text in sides.values()))
    return Stage(
        workspace.stages / PRETRAIN,
        depends_on,
        needs,
        build,
        partial(check_trainer, workspace, trainer),
    )


def neural(
    workspace: Workspace,
    request: Request,
    default_trainer: str | None = None,
    descendants: tuple[str, ...] = (),
) -> Stage:
    settings, plan, pieces = workspace.settings, workspace.settings.curriculum, subwords(workspace)
    with_pbt = None if request.with_pbt == NO_BITEXT else request.with_pbt
    start = request.start or (plan.start_with_pbt if with_pbt else plan.start)
    if start == SCRATCH and not request.start and settings.pretrained.starts_network:
        start = PRETRAIN
    default_trainer = request.trainer or default_trainer
    origin, updates, inherited = None, settings.nmt.updates, set()
    if start == PRETRAIN:
        origin = pretrained(workspace, default=default_trainer)
    elif start != SCRATCH:
        if start in (*descendants, request.name):
            raise HybridMTError(f"The system {start} cannot start from itself; use another --name.")
        parent = request_for(workspace, start) if isinstance(start, str) else start
        origin = neural(workspace, parent, default_trainer, (*descendants, request.name or ""))
        updates = plan.fine_tuning_updates or updates
        inherited = set(origin.settings["objectives so far"])
    name = _name(request.name, origin.name if origin else SCRATCH, with_pbt)
    if origin and name in [stage.name for stage in in_order([origin])]:
        raise HybridMTError(f"The system {name} cannot start from itself; use another --name.")
    trainer = trainer_name(workspace.systems / name, request.trainer, default_trainer)
    training = replace(settings.nmt, updates=max(round(request.share * updates), 1))
    if origin and settings.pretrained.starts_network:
        training = replace(training, learning_rate=settings.pretrained.learning_rate)
    wanted = plan.denoising == "always" or (
        plan.denoising == "once" and "denoising" not in inherited
    )
    denoising = wanted and not with_pbt
    so_far = inherited | {
        objective for objective, used in [("denoising", denoising), ("bitext", with_pbt)] if used
    }
    split = plan.split_compounds == "always" or "bitext" in so_far
    sides = texts(workspace, "nmt", split)
    publisher = Publisher.of(workspace, lexicon(workspace, split), split)
    bitexts = _bitexts(workspace, with_pbt) if with_pbt else {}

    def build(folder: Path) -> None:
        from hybrid_mt.pipeline.training import Lesson, train_translation  # imports torch

        path = pieces.folder / SUBWORDS_FILE
        data = {to: stage.folder for to, stage in bitexts.items()}
        lesson = Lesson(sides, path, training, data, denoising, origin.folder if origin else None)
        train_translation(workspace, lesson, publisher, trainer, folder)
        publisher.publish(folder, "neural", subwords=relative(path, folder), trainer=trainer)

    depends_on = {
        "with_pbt": with_pbt,
        "start": origin.name if origin else SCRATCH,
        "forward": settings.pbt.forward_translations,
        "share": request.share,
        "denoising": denoising,
        "objectives so far": sorted(so_far),
        "model": settings.model,
        "nmt": training,
        "files": [text.part for text in sides.values()],
        "dev": dev_digests(workspace),
        "seed": settings.seed,
        "trainer": trainer,
    }
    needs = (
        pieces,
        *(text.stage for text in sides.values()),
        *bitexts.values(),
        *filter(None, [origin]),
        *publisher.needs,
    )
    return Stage(
        workspace.systems / name,
        depends_on,
        needs,
        build,
        partial(check_trainer, workspace, trainer),
    )


def request_for(workspace: Workspace, name: str) -> Request:
    """How the system of that name was last built, or else what the name itself says."""
    last = last_record(workspace.systems / name).get("settings", {})
    if "start" in last:
        return Request(last["with_pbt"], last["start"], name, share=last["share"])
    if name == "nmt":
        return Request()
    before, _, data = name.rpartition("+")
    if not before or (data != NO_BITEXT and pbt.iteration_number(data) is None):
        raise HybridMTError(
            f"There is no neural system '{name}' to start from; use scratch, pretrain, or a name "
            "such as nmt+iter1."
        )
    return Request(data, None if before == "nmt" and data != NO_BITEXT else before, name)


def _name(given: str | None, start: str, with_pbt: str | None) -> str:
    if given is None:
        if start in (SCRATCH, PRETRAIN):
            return f"nmt+{with_pbt}" if with_pbt else "nmt"
        return f"{start}+{with_pbt or NO_BITEXT}"
    if not re.fullmatch(r"\w[\w.+-]{0,99}", given) or re.fullmatch(_RESERVED_NAMES, given):
        raise HybridMTError(
            f"'{given}' cannot name a neural system; use letters, digits and . + -, and not the "
            "name of another kind of system."
        )
    return given


def _bitexts(workspace: Workspace, with_pbt: str) -> dict[str, Stage]:
    """By target language."""
    number, settings = pbt.iteration_number(with_pbt), workspace.settings
    if number is None:
        raise HybridMTError(
            f"Phrase-based data comes from a system such as iter1, not '{with_pbt}'."
        )
    system = pbt.iteration(workspace, number)
    forward_only = settings.curriculum.bitext_directions == "forward"
    return {to: training_bitext(workspace, system, to) for to in settings.languages[forward_only:]}
