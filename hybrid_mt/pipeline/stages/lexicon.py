"""The stages that find word translations, and the word-by-word system."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from hybrid_mt.lexicon.comparability import LEAST_FIT, fit
from hybrid_mt.lexicon.counting import lexicons_from_counts
from hybrid_mt.lexicon.dictionary import Pairs, with_entries
from hybrid_mt.lexicon.embeddings import Embeddings, read_embeddings, train_embeddings
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.lexicon.mapping import cosine_lexicons, find_mapping, identical_pairs, mutual_pairs
from hybrid_mt.lexicon.names import copying_names
from hybrid_mt.pipeline.settings import Settings
from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages.encoder import encoder_vectors
from hybrid_mt.pipeline.stages.given import seed_digests, seed_words
from hybrid_mt.pipeline.stages.systems import Publisher, dev_digests
from hybrid_mt.pipeline.stages.text import UNSPLIT, Text, texts, unsplit
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import read_json, relative, write_json
from hybrid_mt.runtime.parallel import cores
from hybrid_mt.runtime.progress import note
from hybrid_mt.text.corpus import Corpus

_REPORT_FILE = "report.json"


def lexicon(workspace: Workspace, split: bool = True) -> Stage:
    settings, sides = workspace.settings, list(texts(workspace, "lexicon", split).values())
    depends_on: dict[str, Any] = {
        "lexicon": replace(settings.lexicon, on_failure="warn"),
        "files": [t.part for t in sides],
    }
    depends_on["seeds"] = seed_digests(workspace)
    vectors, maps = [], settings.lexicon.method == "embeddings"
    if maps:
        vectors = [_vectors(workspace, text) for text in sides]
        depends_on |= {"mapping": settings.mapping, "seed": settings.seed}
    elif settings.pretrained.guides_lexicon:
        vectors = [encoder_vectors(workspace, text, unsplit(workspace, split)) for text in sides]
    if not maps or settings.mapping.start == "cooccurrence":
        depends_on["cooccurrence"] = settings.cooccurrence

    def build(folder: Path) -> None:
        corpora, seeds = (sides[0].corpus(), sides[1].corpus()), seed_words(workspace, sides)
        with threadpool_limits(cores(settings.threads)):
            loaded = [Embeddings.load(stage.folder) for stage in vectors]
            method = _from_embeddings if maps else _from_counts
            lexicons = method(settings, corpora, seeds, loaded, folder)
        if settings.lexicon.copy_names:
            lexicons = copying_names(lexicons, corpora, [x.codec().letters for x in sides])
        for (source, to), found in zip(settings.directions, lexicons, strict=True):
            with_entries(found, seeds).save(folder / f"{source}-{to}")
            seeds = [(second, first) for first, second in seeds]

    needs = (*(text.stage for text in sides), *vectors)
    return Stage(
        workspace.stages / f"lexicon{unsplit(workspace, split)}",
        depends_on,
        needs,
        build,
        after=partial(_check_verdict, workspace),
    )


def _check_verdict(workspace: Workspace, stage: Stage) -> None:
    if problem := read_json(stage.folder / _REPORT_FILE)["problem"]:
        if workspace.settings.lexicon.on_failure == "stop":
            raise HybridMTError(
                f"The {stage.name} has failed: {problem} To train on it anyway, add "
                "--set lexicon.on_failure=warn."
            )
        note(f"Warning: the {stage.name} has failed: {problem}")


def word_by_word(workspace: Workspace, split: bool = True) -> Stage:
    words = lexicon(workspace, split)
    publisher = Publisher.of(workspace, words, split)

    def build(folder: Path) -> None:
        publisher.publish(folder, "word-by-word", lexicon=relative(words.folder, folder))

    home = workspace.systems / f"wbw{unsplit(workspace, split)}"
    return Stage(home, {"dev": dev_digests(workspace)}, (words, *publisher.needs), build)


def _from_counts(
    settings: Settings,
    corpora: tuple[Corpus, Corpus],
    seeds: Pairs,
    vectors: list[Embeddings],
    folder: Path,
) -> tuple[Lexicon, Lexicon]:
    score, problem = fit(*corpora), None
    if score < LEAST_FIT and not seeds and not vectors:
        sizes = " and ".join(f"{len(corpus.rows.values):,}" for corpus in corpora)
        problem = (
            f"the commonest words of the two texts ({sizes} tokens) match with a score of "
            f"{score:.2f}, where chance gives about 0.12 and a good lexicon 0.2 or more. Texts on "
            "the same topics and in the same style would help most; so would more text or a seed "
            "dictionary."
        )
    write_json(folder / _REPORT_FILE, {"fit": score, "problem": problem})
    return lexicons_from_counts(corpora, settings.cooccurrence, settings.lexicon, seeds, vectors)


def _from_embeddings(
    settings: Settings,
    corpora: tuple[Corpus, Corpus],
    seeds: Pairs,
    vectors: list[Embeddings],
    folder: Path,
) -> tuple[Lexicon, Lexicon]:
    source, target = vectors
    seed_pairs = None
    if settings.mapping.start == "identical":
        seed_pairs = identical_pairs(source, target) + seeds
    elif settings.mapping.start == "cooccurrence":
        seed_pairs = mutual_pairs(
            *lexicons_from_counts(corpora, settings.cooccurrence, settings.lexicon, seeds)
        )
    neighbours = settings.lexicon.neighbours
    found = find_mapping(source, target, seed_pairs, settings.mapping, neighbours, settings.seed)
    problem = (
        f"the mapped words agree in frequency by {found.agreement:.2f}, which is no better than "
        "chance. On little text, set lexicon.method=cooccurrence."
    )
    report = {
        "criterion": found.criterion,
        "agreement": found.agreement,
        "problem": problem if found.failed else None,
    }
    write_json(folder / _REPORT_FILE, report)
    for language, mapped in zip(settings.languages, (found.source, found.target), strict=True):
        mapped.save(folder / f"vectors.{language}")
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
        "files": text.part,
        "given": workspace.inputs.digests(given or []),
    }
    return Stage(home, depends_on, (text.stage,), build)
