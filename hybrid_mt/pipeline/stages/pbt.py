"""Phrase-based back-translation: each iteration learns from the other direction's last one."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from hybrid_mt.align.links import Bitext
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.pbt.systems import SystemBuilder
from hybrid_mt.pbt.word_table import word_table
from hybrid_mt.pipeline.engines import check_engine, engine_name, open_engine
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages.bitext import training_bitext
from hybrid_mt.pipeline.stages.criterion import judges
from hybrid_mt.pipeline.stages.lexicon import lexicon
from hybrid_mt.pipeline.stages.systems import Publisher, dev_digests, dev_lines
from hybrid_mt.pipeline.stages.text import texts
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.files import SCRATCH


def iteration_number(name: str) -> int | None:
    match = re.fullmatch(r"iter(0|[1-9][0-9]?)", name)
    return int(match[1]) if match else None


def iteration(workspace: Workspace, number: int) -> Stage:
    """The system `iter<number>`, in both directions."""
    settings, sides, engine = (
        workspace.settings,
        texts(workspace, "lexicon"),
        engine_name(workspace),
    )
    lms = {language: _language_model(workspace, language) for language in settings.languages}
    publisher = Publisher.of(workspace, lexicon(workspace))
    criterion = publisher.criterion
    depends_on: dict[str, Any] = {
        "engine": engine,
        "decode": settings.decode,
        "beam": settings.pbt.beam,
        "tuning": settings.tuning,
        "dev": dev_digests(workspace),
        "seed": settings.seed,
    }
    if engine == "moses":
        depends_on["mert_script"] = settings.moses.mert_script
    if number:
        previous = iteration(workspace, number - 1)
        data = {to: training_bitext(workspace, previous, to) for to in settings.languages}
        depends_on |= {"extract": settings.extract, "forward": settings.pbt.forward_translations}
    else:
        data = dict.fromkeys(settings.languages, lexicon(workspace))

    def build_direction(source: str, to: str, folder: Path) -> None:
        lines = dev_lines(workspace)
        dev = {code: sides[code].codec().encode(text) for code, text in (lines or {}).items()}
        builder = SystemBuilder(
            engine=open_engine(settings, workspace.folder, engine, folder),
            folder=folder / f"{source}-{to}",
            lm_folder=lms[to].folder,
            lm_order=settings.lm.order,
            dev=judges(workspace, criterion)[to] if criterion else (dev[source], dev[to]),
            decoding=settings.decode,
            beam=settings.pbt.beam,
            tuning=settings.tuning,
            seed=settings.seed,
        )
        builder.folder.mkdir(exist_ok=True)
        if number:
            bitext = Bitext.load(data[to].folder)
            if settings.pbt.forward_translations:
                bitext = bitext.with_reverse_of(Bitext.load(data[source].folder))
            builder.from_bitext(bitext, settings.extract)
        else:
            names = f"{source}-{to}", f"{to}-{source}"
            forward, backward = (Lexicon.load(data[to].folder / name) for name in names)
            corpora = sides[source].corpus(), sides[to].corpus()
            builder.from_words(word_table(forward, backward, *corpora))

    def build(folder: Path) -> None:
        for source, to in settings.directions:
            if not (finished := folder / SCRATCH / to).exists():
                build_direction(source, to, folder)
                finished.mkdir(parents=True)
        publisher.publish(folder, "phrase-based", engine=engine)

    needs = (*data.values(), *lms.values(), *publisher.needs)
    return Stage(
        workspace.systems / f"iter{number}",
        depends_on,
        needs,
        build,
        partial(check_engine, workspace, engine),
    )


def _language_model(workspace: Workspace, language: str) -> Stage:
    settings, text, engine = (
        workspace.settings.lm,
        texts(workspace, "lm")[language],
        engine_name(workspace),
    )

    def build(folder: Path) -> None:
        open_engine(workspace.settings, workspace.folder, engine, folder).estimate_lm(
            text.corpus(), settings.order, folder
        )

    depends_on = {"engine": engine, "lm": settings, "files": text.part}
    return Stage(workspace.stages / f"lm.{language}", depends_on, (text.stage,), build)
