"""The neural stages: which data each trains on, and which network it starts from."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid_mt.pipeline.stage import Stage, last_record
from hybrid_mt.pipeline.stages import pbt
from hybrid_mt.pipeline.stages.systems import codec_folders, dev_digests, publish
from hybrid_mt.pipeline.stages.text import SUBWORDS_FILE, subwords, texts
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import relative
from hybrid_mt.translate.manifest import Manifest

SCRATCH, PRETRAIN, NO_BITEXT = "scratch", "pretrain", "none"
_RESERVED_NAMES = r"scratch|pretrain|copy|wbw.*|iter[0-9]+"


@dataclass(frozen=True)
class Request:
    """The arguments of the `nmt` command."""

    with_pbt: str | None = None
    start: str | None = None  # None for the recipe's
    name: str | None = None
    trainer: str | None = None


def pretrained(workspace: Workspace, trainer: str | None = None) -> Stage:
    settings, pieces, trainer = workspace.settings, subwords(workspace), "torch"
    sides = texts(workspace, "pretrain", settings.curriculum.split_compounds == "always")

    def build(folder: Path) -> None:
        from hybrid_mt.pipeline.training import pretrain  # imports torch

        pretrain(workspace, sides, pieces.folder / SUBWORDS_FILE, folder)

    depends_on = {
        "model": settings.model,
        "pretrain": settings.pretrain,
        "files": [text.files for text in sides.values()],
        "dev": dev_digests(workspace),
        "seed": settings.seed,
        "trainer": trainer,
    }
    needs = (pieces, *(text.stage for text in sides.values()))
    return Stage(workspace.stages / PRETRAIN, depends_on, needs, build)


def neural(workspace: Workspace, request: Request, descendants: tuple[str, ...] = ()) -> Stage:
    settings, plan, pieces = workspace.settings, workspace.settings.curriculum, subwords(workspace)
    with_pbt = None if request.with_pbt == NO_BITEXT else request.with_pbt
    start = request.start or (plan.start_with_pbt if with_pbt else plan.start)
    name, trainer = _name(request.name, start, with_pbt), "torch"
    if name in descendants or name == start:
        raise HybridMTError(f"The system {name} cannot start from itself; give it another --name.")

    origin, training, inherited = None, settings.nmt, set()
    if start == PRETRAIN:
        origin = pretrained(workspace)
    elif start != SCRATCH:
        origin = neural(workspace, request_for(workspace, start), (*descendants, name))
        training = replace(training, updates=plan.fine_tuning_updates or training.updates)
        inherited = set(origin.settings["objectives so far"])
    wanted = plan.denoising == "always" or (
        plan.denoising == "once" and "denoising" not in inherited
    )
    denoising = wanted and not with_pbt
    so_far = inherited | {
        objective for objective, used in [("denoising", denoising), ("bitext", with_pbt)] if used
    }
    sides = texts(workspace, "nmt", plan.split_compounds == "always" or "bitext" in so_far)
    bitexts = _bitexts(workspace, with_pbt) if with_pbt else {}

    def build(folder: Path) -> None:
        from hybrid_mt.pipeline.training import train_translation  # imports torch

        path = pieces.folder / SUBWORDS_FILE
        data = {to: stage.folder for to, stage in bitexts.items()}
        start_folder = origin.folder if origin else None
        train_translation(workspace, sides, path, training, data, denoising, start_folder, folder)
        codecs = codec_folders(sides, folder)
        manifest = Manifest(
            "neural", list(sides), codecs, subwords=relative(path, folder), trainer=trainer
        )
        publish(workspace, manifest, folder)

    depends_on = {
        "with_pbt": with_pbt,
        "start": start,
        "denoising": denoising,
        "objectives so far": sorted(so_far),
        "model": settings.model,
        "nmt": training,
        "files": [text.files for text in sides.values()],
        "dev": dev_digests(workspace),
        "seed": settings.seed,
        "trainer": trainer,
    }
    needs = (
        pieces,
        *(text.stage for text in sides.values()),
        *bitexts.values(),
        *filter(None, [origin]),
    )
    return Stage(workspace.systems / name, depends_on, needs, build)


def request_for(workspace: Workspace, name: str) -> Request:
    """How the system of that name was last built, or else what the name itself says."""
    last = last_record(workspace.systems / name).get("settings", {})
    if "start" in last:
        return Request(last["with_pbt"], last["start"], name)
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
    return {
        to: pbt.synthetic_bitext(workspace, system, to) for to in settings.languages[forward_only:]
    }
