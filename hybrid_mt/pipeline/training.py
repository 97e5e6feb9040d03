"""Turning a neural stage's folders into a job, and running it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from hybrid_mt.align.links import Bitext
from hybrid_mt.nmt import torch_trainer
from hybrid_mt.nmt.file_names import MODEL_FILE
from hybrid_mt.nmt.hardware import best_device, use_threads
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.settings import NMTSettings
from hybrid_mt.nmt.storage import load_network, save_network
from hybrid_mt.nmt.validation import Figures, Reviewer, TranslationFigures, masked_lm_figures
from hybrid_mt.pipeline.stages.criterion import judges
from hybrid_mt.pipeline.stages.systems import Publisher, dev_lines
from hybrid_mt.pipeline.stages.text import Text
from hybrid_mt.pipeline.trainers import fairseq_trainer
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.scoring.unsupervised import Judge
from hybrid_mt.text.placeholders import hide, hide_in_pairs
from hybrid_mt.text.subwords import Subwords
from hybrid_mt.text.verbatim import Verbatim


def pretrain(
    workspace: Workspace, sides: dict[str, Text], subwords_file: Path, trainer: str, folder: Path
) -> None:
    settings, subwords, lines = workspace.settings, Subwords(subwords_file), dev_lines(workspace)
    texts = [subwords.encode(text.corpus()) for text in sides.values()]
    job = Job(settings.model, len(subwords), settings.pretrain, settings.seed, texts, {})
    dev = (
        [subwords.encode(t.codec().encode(lines[code])) for code, t in sides.items()]
        if lines
        else None
    )
    measure = partial(masked_lm_figures, dev=dev, settings=settings.pretrain)
    _train(workspace, job, job.network(), measure, trainer, folder)
    network = load_network(folder / MODEL_FILE)
    network.copy_encoder_to_decoder()
    save_network(network, folder / MODEL_FILE)


class Lesson(NamedTuple):
    """What a translation network trains on, and from where."""

    sides: dict[str, Text]
    subwords_file: Path
    training: NMTSettings
    bitexts: dict[str, Path]  # by target language
    denoising: bool
    start: Path | None


def train_translation(
    workspace: Workspace, lesson: Lesson, publisher: Publisher, trainer: str, folder: Path
) -> None:
    settings, sides, lines = workspace.settings, lesson.sides, dev_lines(workspace)
    subwords = Subwords(lesson.subwords_file)
    corpora = [text.corpus() for text in sides.values()]
    codecs = [text.codec() for text in sides.values()]
    verbatim = [
        Verbatim.load(publisher.verbatim.folder, code) if publisher.verbatim else None
        for code in sides
    ]
    random = Random(settings.seed)
    texts = [
        subwords.encode(hide(corpus, its, random) if its else corpus)
        for corpus, its in zip(corpora, verbatim, strict=True)
    ]
    bitexts, stored = {}, {to: Bitext.load(path) for to, path in lesson.bitexts.items()}
    for to, bitext in stored.items():
        side, reverse = settings.languages.index(to), stored.get(settings.other_language(to))
        if reverse and settings.pbt.forward_translations:
            bitext = bitext.with_reverse_of(reverse)
        source, target = bitext.source, bitext.target
        if its := verbatim[side]:
            target, source = hide_in_pairs(target, source, its, random)
        bitexts[side] = subwords.encode(source), subwords.encode(target)
    network = load_network(lesson.start / MODEL_FILE) if lesson.start else None
    model = network.settings if network else settings.model
    job = Job(
        model, len(subwords), lesson.training, settings.seed, texts, bitexts, lesson.denoising
    )
    if publisher.criterion:
        judge = judges(workspace, publisher.criterion)
        dev: list[Judge] | list[list[str]] = [judge[language] for language in sides]
    else:
        dev = [(lines or {})[language] for language in sides]
    measure = TranslationFigures(subwords, codecs, texts, dev, verbatim)
    _train(workspace, job, network or job.network(), measure, trainer, folder)


def _train(
    workspace: Workspace,
    job: Job,
    network: Transformer,
    measure: Callable[[Transformer], Figures],
    trainer: str,
    folder: Path,
) -> None:
    use_threads(workspace.settings.threads)
    train: Callable[[Job, Transformer, Path, Reviewer], None] = torch_trainer.train
    if trainer == "fairseq":
        train = fairseq_trainer(workspace.settings, workspace.folder).train
    if (reviewer := Reviewer(folder, measure)).last_update() < job.training.updates:
        train(job, network.to(best_device()), folder, reviewer)
