"""The translations that the user has: a real bitext and a seed dictionary."""

from collections.abc import Mapping

from hybrid_mt.lexicon.dictionary import Pairs
from hybrid_mt.pipeline.stages.text import Text
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.corpus import Corpus


def seed_digests(workspace: Workspace) -> list[str]:
    return workspace.inputs.digests(workspace.settings.data.seed_dictionary or [])


def given_digests(workspace: Workspace) -> list[str]:
    parallel = workspace.inputs.parallel_digests(workspace.settings.data.parallel)
    return [*parallel, *seed_digests(workspace)]


def given_bitext(workspace: Workspace, sides: Mapping[str, Text]) -> dict[str, Corpus]:
    """The bitext and then the dictionary's entries, prepared like the corpora; by language."""
    parallel, entries = workspace.settings.data.parallel, _entries(workspace)
    lines = workspace.inputs.lines(parallel) if parallel else {}
    return {
        code: text.codec().encode([*lines.get(code, []), *(entry[side] for entry in entries)])
        for side, (code, text) in enumerate(sides.items())
    }


def seed_words(workspace: Workspace, sides: list[Text]) -> Pairs:
    """The dictionary's entries that are one token on each side."""
    if not (entries := _entries(workspace)):
        return []
    source, target = (
        text.codec().encode(e[side] for e in entries) for side, text in enumerate(sides)
    )
    pairs = [(s[0], t[0]) for s, t in zip(source, target, strict=True) if len(s) == len(t) == 1]
    first, second = ({word.lower() for word in text.corpus().words} for text in sides)
    found = [
        sum((s.lower() in one) + (t.lower() in other) for s, t in pairs)
        for one, other in ((first, second), (second, first))
    ]
    if found[1] > found[0]:
        raise HybridMTError(
            f"The seed dictionary seems to have {sides[1].language} first; swap its columns."
        )
    return pairs


def _entries(workspace: Workspace) -> Pairs:
    files = workspace.inputs.files(workspace.settings.data.seed_dictionary or [])
    return [entry for path in files for entry in workspace.inputs.dictionary(path)]
