"""Mistakes in the choice of files, found before any work starts."""

from collections.abc import Mapping
from pathlib import Path

from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.progress import note
from hybrid_mt.text.language_filter import main_language
from hybrid_mt.text.preparation import canonical
from hybrid_mt.text.reading import even_sample, read_lines

LEAST_WORDS, ADVISED_WORDS = 200, 50_000
_LONGEST_MEAN_WORD = 24  # characters; Inuktitut and Greenlandic stay under 20
_SHORTEST_TELLING_LINE = 4  # words; shorter lines recur by chance
_SAME_TEXT = 0.9  # the share of one sample's lines that the other has too

Lines = Mapping[str, list[str]]  # by language


def examine(
    corpora: Mapping[str, Mapping[Path, str]],
    words: Mapping[str, int],
    parallel: Mapping[str, Lines],
    held_out: Lines,
) -> dict[str, list[str]]:
    """Raise at the first mistake. Returns the `held_out` lines that each corpus has as well."""
    samples, overlap = {}, {}
    for language, files in corpora.items():
        samples[language], overlap[language] = _scan(files, held_out[language])
    names = {language: next(iter(files)) for language, files in corpora.items()}
    for language, sample in samples.items():
        _check_spaces(sample, names[language])
        if words[language] < LEAST_WORDS:
            raise HybridMTError(
                f"{names[language]} has too little text: {words[language]:,} words, where a "
                f"useful translator takes {ADVISED_WORDS:,} or more."
            )
    _check_languages(samples, names)
    for name, sides in parallel.items():
        _check_order(name, sides, samples)
    for language, lines in overlap.items():
        if words[language] < ADVISED_WORDS:
            note(f"{names[language]} has only {words[language]:,} words; expect poor translations.")
        if lines:
            note(
                f"{len(lines):,} development or test sentences are also in the {language} "
                "training text, and are left out of training."
            )
    return overlap


def _scan(files: Mapping[Path, str], held_out: list[str]) -> tuple[list[str], list[str]]:
    wanted = {canonical(x) for x in held_out if len(x.split()) >= _SHORTEST_TELLING_LINE}
    found = set()

    def noting(line: str) -> str:
        if wanted and (form := canonical(line)) in wanted:
            found.add(form)
        return line

    sample = even_sample(noting(line) for file in files.items() for line in read_lines(*file))
    return list(map(canonical, sample)), sorted(found)


def _words(lines: list[str]) -> list[str]:
    return " ".join(lines).lower().split()


def _share_known(words: list[str], known: list[str]) -> float:
    return sum(map(set(known).__contains__, words)) / max(len(words), 1)


def _check_spaces(sample: list[str], name: Path) -> None:
    words = _words(sample)
    # Short sentences with no spaces show as lines of one word in a script without case.
    unbroken = sum(" " not in x and x.lower() == x.upper() and len(x) > 8 for x in sample)
    if sum(map(len, words)) > _LONGEST_MEAN_WORD * len(words) or unbroken > len(sample) / 2:
        raise HybridMTError(
            f"{name} seems to be written without spaces between words; run a word segmenter for "
            "its language on it first."
        )


def _check_languages(samples: Lines, names: Mapping[str, Path]) -> None:
    (first, one), (second, other) = samples.items()
    files = f"{names[first]} and {names[second]}"
    if len(set(one) & set(other)) > _SAME_TEXT * len(set(one)):
        raise HybridMTError(f"{files} hold the same text; give one text in each language.")
    found = main_language(one), main_language(other)
    # The detector takes a language that it does not know for a neighbour, perhaps the other one.
    if found[0] != first and found[1] != second and (found[0] == second or found[1] == first):
        raise HybridMTError(f"{files} seem to be swapped; the {first} text comes first.")


def _check_order(name: str, sides: Lines, samples: Lines) -> None:
    corpora = [_words(sample) for sample in samples.values()]
    own = [_words(even_sample(sides[language])) for language in samples]
    right, swapped = (sum(map(_share_known, own, order)) for order in (corpora, corpora[::-1]))
    if swapped > 1.5 * right + 0.1:
        raise HybridMTError(
            f"The two files of the {name} set and the two corpora are in opposite orders; in each "
            f"pair, {next(iter(samples))} comes first."
        )
