"""The stages that find word translations, and the word-by-word system."""

from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from hybrid_mt.lexicon.counting import lexicons_from_counts
from hybrid_mt.lexicon.embeddings import Embeddings, read_embeddings, train_embeddings
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.lexicon.mapping import cosine_lexicons, find_mapping, identical_pairs, mutual_pairs
from hybrid_mt.pipeline.settings import Settings
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages.systems import codec_folders, dev_digests, publish
from hybrid_mt.pipeline.stages.text import Text, splits_compounds, texts
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.files import read_json, relative, write_json
from hybrid_mt.runtime.parallel import cores
from hybrid_mt.runtime.progress import note
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.translate.manifest import Manifest

UNSPLIT = "-unsplit"
_REPORT_FILE = "report.json"


def lexicon(workspace: Workspace, split: bool = True) -> Stage:
    settings, sides = workspace.settings, list(texts(workspace, "lexicon", split).values())
    depends_on: dict[str, Any] = {"lexicon": settings.lexicon, "files": [t.files for t in sides]}
    vectors = []
    if settings.lexicon.method == "embeddings":
        vectors = [_vectors(workspace, text) for text in sides]
        depends_on |= {"mapping": settings.mapping, "seed": settings.seed}
    if not vectors or settings.mapping.start == "cooccurrence":
        depends_on["cooccurrence"] = settings.cooccurrence

    def build(folder: Path) -> None:
        corpora = sides[0].corpus(), sides[1].corpus()
        with threadpool_limits(cores(settings.threads)):
            if vectors:
                lexicons = _from_embeddings(settings, corpora, vectors, folder)
            else:
                lexicons = lexicons_from_counts(corpora, settings.cooccurrence, settings.lexicon)
        for (source, to), found in zip(settings.directions, lexicons, strict=True):
            found = found.copying_symbols() if settings.lexicon.copy_symbols else found
            found.save(folder / f"{source}-{to}")

    needs = (*(text.stage for text in sides), *vectors)
    return Stage(
        workspace.stages / f"lexicon{_suffix(workspace, split)}",
        depends_on,
        needs,
        build,
        after=warn_if_failed,
    )


def warn_if_failed(stage: Stage) -> None:
    report = stage.folder / _REPORT_FILE
    if report.exists() and read_json(report)["failed"]:
        note(
            f"Warning: the {stage.name} has failed: its mapping looks no better than chance, so "
            "systems built on it will be poor. On little text, set lexicon.method=cooccurrence."
        )


def word_by_word(workspace: Workspace, split: bool = True) -> Stage:
    words, sides = lexicon(workspace, split), texts(workspace, split=split)

    def build(folder: Path) -> None:
        codecs, path = codec_folders(sides, folder), relative(words.folder, folder)
        publish(workspace, Manifest("word-by-word", list(sides), codecs, lexicon=path), folder)

    home = workspace.systems / f"wbw{_suffix(workspace, split)}"
    return Stage(home, {"dev": dev_digests(workspace)}, (words,), build)


def _suffix(workspace: Workspace, split: bool) -> str:
    return UNSPLIT if splits_compounds(workspace) and not split else ""


def _from_embeddings(
    settings: Settings, corpora: tuple[Corpus, Corpus], vectors: list[Stage], folder: Path
) -> tuple[Lexicon, Lexicon]:
    source, target = (Embeddings.load(stage.folder) for stage in vectors)
    seed_pairs = None
    if settings.mapping.start == "identical":
        seed_pairs = identical_pairs(source, target)
    elif settings.mapping.start == "cooccurrence":
        seed_pairs = mutual_pairs(
            *lexicons_from_counts(corpora, settings.cooccurrence, settings.lexicon)
        )
    neighbours = settings.lexicon.neighbours
    found = find_mapping(source, target, seed_pairs, settings.mapping, neighbours, settings.seed)
    report = {"criterion": found.criterion, "agreement": found.agreement, "failed": found.failed}
    write_json(folder / _REPORT_FILE, report)
    return cosine_lexicons(found.source, found.target, settings.lexicon)


def _vectors(workspace: Workspace, text: Text) -> Stage:
    settings, given = workspace.settings, workspace.settings.data.vectors.get(text.language)

    def build(folder: Path) -> None:
        if given:
            vectors = read_embeddings(
                workspace.inputs.files(given)[0], text.corpus(), settings.embeddings
            )
        else:
            vectors = train_embeddings(text.corpus(), settings.embeddings, folder, settings.threads)
        vectors.save(folder)

    whole = text.language in settings.compounds.languages and text.stage is text.prepared
    home = workspace.stages / f"vectors{UNSPLIT if whole else ''}.{text.language}"
    depends_on = {
        "embeddings": settings.embeddings,
        "files": text.files,
        "given": workspace.inputs.digests(given or []),
    }
    return Stage(home, depends_on, (text.stage,), build)
