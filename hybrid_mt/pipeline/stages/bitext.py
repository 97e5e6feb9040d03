"""The parallel data that a phrase-based system yields for the next system to train on."""

from functools import partial
from pathlib import Path

import numpy as np

from hybrid_mt.align.aligner import align
from hybrid_mt.align.links import Bitext
from hybrid_mt.pbt.back_translation import back_translate
from hybrid_mt.pbt.engine import INI_FILE, Decoder
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pipeline.engines import open_engine
from hybrid_mt.pipeline.settings import Settings
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages.given import given_bitext, given_digests
from hybrid_mt.pipeline.stages.text import texts
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.files import SCRATCH
from hybrid_mt.text.corpus import Corpus


def training_bitext(workspace: Workspace, system: Stage, to: str) -> Stage:
    """The synthetic bitext, realigned if the settings say so, and the user's real one if any."""
    settings, synthetic = workspace.settings, _synthetic_bitext(workspace, system, to)
    given = given_digests(workspace)
    if not settings.pbt.realign and not given:
        return synthetic

    def build(folder: Path) -> None:
        decoded = Bitext.load(synthetic.folder)
        source, target = decoded.source, decoded.target
        if given:
            real = _real_bitext(workspace, to)
            source, target = (
                Corpus.concatenate([source, real[0]]),
                Corpus.concatenate([target, real[1]]),
            )
        links = align(source, target, settings.align, folder / SCRATCH, settings.workers)
        if not settings.pbt.realign:
            links = Ragged.concatenate([decoded.links, links.slice(decoded.links.size, links.size)])
        Bitext(source, target, links).save(folder)

    depends_on = {
        "align": settings.align,
        "realign": settings.pbt.realign,
        "given": given,
    }
    home = workspace.stages / synthetic.name.replace("bitext", "aligned", 1)
    return Stage(home, depends_on, (synthetic,), build)


def _real_bitext(workspace: Workspace, to: str) -> list[Corpus]:
    """The source and the target, without pairs that are empty or too long."""
    settings, given = workspace.settings, given_bitext(workspace, texts(workspace))
    corpora = given[settings.other_language(to)], given[to]
    lengths = np.stack([corpus.rows.lengths for corpus in corpora])
    usable = np.flatnonzero(((lengths > 0) & (lengths <= settings.prepare.max_words)).all(axis=0))
    return [corpus.take(usable) for corpus in corpora]


def _open_decoder(
    settings: Settings, root: Path, engine: str, folder: Path, ini: MosesIni
) -> Decoder:
    return open_engine(settings, root, engine, folder).decoder(ini, settings.pbt.beam)


def _synthetic_bitext(workspace: Workspace, system: Stage, to: str) -> Stage:
    """Real text in `to`, with the system's translation of it as the source."""
    settings, text = workspace.settings, texts(workspace, "pbt")[to]
    engine = system.settings["engine"]
    source = settings.other_language(to)

    def build(folder: Path) -> None:
        ini = MosesIni.read(system.folder / f"{to}-{source}" / INI_FILE)
        decoder = partial(_open_decoder, settings, workspace.folder, engine, folder, ini)
        corpus = text.corpus().sample(settings.pbt.sentences, settings.seed)
        back_translate(decoder, corpus, settings.pbt.shard, folder, settings.workers)

    depends_on = {"to": to, "sentences": settings.pbt.sentences, "files": text.part}
    return Stage(
        workspace.stages / f"bitext.{system.name}.{source}-{to}",
        depends_on,
        (system,),
        build,
        system.check,
    )
