"""The user's files: finding them, checking them, and knowing when they have changed."""

import glob
import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path

from hybrid_mt.lexicon.dictionary import Pairs, read_dictionary
from hybrid_mt.pipeline.settings import Files, Settings
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import digest, read_json, stamp_of, write_json
from hybrid_mt.text.reading import ALL_FILES, UTF8, encoding_name, read_blocks, read_lines

UNNAMED_TEST_SET = "test"
_CACHE_FILE = "inputs.json"


@dataclass(frozen=True)
class Summary:
    stamp: list[int | str]  # the size, time and encoding of the file when the rest was taken
    digest: str
    lines: int = 0
    words: int = 0


class Inputs:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        cached = read_json(folder / _CACHE_FILE) if (folder / _CACHE_FILE).exists() else {}
        self._summaries = {name: Summary(**x) for name, x in cached.get("files", {}).items()}
        self._examined = cached.get("examined", [])  # the digests of the files at that time
        self._overlap: dict[str, list[str]] = cached.get("overlap", {})

    def files(self, names: str | list[str]) -> list[Path]:
        """Relative names start at the workspace. A name that is no file is tried as a glob."""
        paths = []
        for name in [names] if isinstance(names, str) else names:
            path = self._folder / Path(name).expanduser()
            root = next(folder for folder in path.parents if folder.exists())
            pattern = str(path.relative_to(root))
            matches = [] if path.exists() else sorted(glob.glob(pattern, root_dir=root))  # noqa: PTH207
            paths += [root / match for match in matches] or [path]
        return paths

    def mono(self, language: str) -> list[Path]:
        return list(dict.fromkeys(self.files(self._settings.data.mono.get(language, []))))

    def encoding(self, path: Path) -> str:
        named = self._settings.data.encodings
        own = (x for name, x in named.items() if name != ALL_FILES and path in self.files(name))
        return encoding_name(next(own, named.get(ALL_FILES, UTF8)))

    def mono_with_encodings(self, language: str) -> dict[Path, str]:
        return {path: self.encoding(path) for path in self.mono(language)}

    def overlap(self, language: str) -> list[str]:
        """The development and test lines that `check` last found in the language's corpus."""
        return self._overlap.get(language, [])

    def encoder_folder(self) -> Path | None:
        name = self._settings.pretrained.encoder
        folder = self._folder / Path(name).expanduser()
        return folder if name and folder.is_dir() else None

    def encoder_files(self) -> list[Path]:
        folder = self.encoder_folder()
        return sorted(filter(Path.is_file, folder.iterdir())) if folder else []

    def test_sets(self) -> dict[str, Files]:
        data = self._settings.data
        return {**({UNNAMED_TEST_SET: data.test} if data.test else {}), **data.tests}

    def lines(self, parallel: Files) -> dict[str, list[str]]:
        """Both sides of a parallel set, by language."""
        paths = self._sides(parallel)
        sides = {
            code: [x for path in its for x in read_lines(path, self.encoding(path))]
            for code, its in paths.items()
        }
        _check_lengths(paths, [len(lines) for lines in sides.values()])
        return sides

    def digests(self, *names: str | list[str]) -> list[str]:
        """What `check` last found. A file that has changed since gets no valid digest."""
        found = []
        for path in (path for name in names for path in self.files(name)):
            summary = self._summaries.get(self._key(path))
            fresh = summary and path.exists() and summary.stamp == self._stamp(path)
            found.append(summary.digest if summary and fresh else "changed")
        return found

    def parallel_digests(self, parallel: Files) -> list[str]:
        return self.digests(*(parallel[language] for language in sorted(parallel)))

    def words(self, language: str) -> int:
        """As `check` last found."""
        return sum(summary.words for summary in self._mono_summaries(language))

    def sentences(self, language: str) -> int:
        return sum(summary.lines for summary in self._mono_summaries(language))

    def check(self) -> None:
        """Raise at the first fault of a file, or mistake in the choice of files."""
        self.read()
        self.examine()

    def examine(self) -> None:
        data, languages = self._settings.data, self._settings.languages
        held_out = {"development": data.dev, **self.test_sets()}
        sets = {name: x for name, x in {"parallel": data.parallel, **held_out}.items() if x}
        digests = [self.parallel_digests(files) for files in (data.mono, *sets.values())]
        if digests != self._examined:
            from hybrid_mt.pipeline.preflight import examine  # loads the language detector

            lines = {name: self.lines(files) for name, files in sets.items()}
            self._overlap = examine(
                {x: self.mono_with_encodings(x) for x in languages},
                {x: self.words(x) for x in languages},
                lines,
                {x: [y for k in held_out if k in lines for y in lines[k][x]] for x in languages},
            )
            self._examined = digests

    def dictionary(self, path: Path) -> Pairs:
        return read_dictionary(path, self._settings.languages, self.encoding(path))

    def read(self) -> None:
        """Every file that is new or has changed."""
        data = self._settings.data
        for paths in self._sides(data.mono).values():
            for path in paths:
                self._summarize(path)
        for parallel in filter(None, [data.parallel, data.dev, *self.test_sets().values()]):
            sides = self._sides(parallel)
            _check_lengths(
                sides, [sum(self._summarize(p).lines for p in s) for s in sides.values()]
            )
        for path in self.files(data.seed_dictionary or []):
            self._summarize(path)
            self.dictionary(path)
        vectors = [path for names in data.vectors.values() for path in self.files(names)]
        for path in [*vectors, *self.encoder_files()]:
            self._summarize(path, binary=True)

    def save(self) -> None:
        summaries = {name: asdict(summary) for name, summary in self._summaries.items()}
        write_json(
            self._folder / _CACHE_FILE,
            {"files": summaries, "examined": self._examined, "overlap": self._overlap},
        )

    def _sides(self, files: Files) -> dict[str, list[Path]]:
        languages = self._settings.languages
        if set(files) != set(languages) or not all(files.values()):
            raise HybridMTError(
                f"Each text under [data] needs files for {' and '.join(languages)}, but one has "
                f"them for {' and '.join(filter(files.get, files)) or 'neither'}."
            )
        return {language: self.files(files[language]) for language in languages}

    def _summarize(self, path: Path, binary: bool = False) -> Summary:
        if not path.is_file():
            raise HybridMTError(
                f"{path} {'is not a regular file' if path.exists() else 'does not exist'}."
            )
        summary, stamp = self._summaries.get(self._key(path)), self._stamp(path)
        if summary is None or summary.stamp != stamp:
            summary = Summary(stamp, digest(path)) if binary else _summarize_text(path, stamp)
            self._summaries[self._key(path)] = summary
        return summary

    def _mono_summaries(self, language: str) -> list[Summary]:
        return [x for path in self.mono(language) if (x := self._summaries.get(self._key(path)))]

    def _stamp(self, path: Path) -> list[int | str]:
        return [*stamp_of(path), self.encoding(path)]

    def _key(self, path: Path) -> str:
        inside = path.is_relative_to(self._folder)
        return (path.relative_to(self._folder) if inside else path).as_posix()


def _summarize_text(path: Path, stamp: list[int | str]) -> Summary:
    sha, lines, words = hashlib.sha256(), 0, 0
    for block in read_blocks(path, encoding=str(stamp[-1])):
        sha.update(block.data)
        lines += block.data.count(b"\n")
        words += len(block.data.split())
    if not words:
        raise HybridMTError(f"{path} is empty.")
    return Summary(stamp, sha.hexdigest(), lines, words)


def _check_lengths(sides: dict[str, list[Path]], lengths: list[int]) -> None:
    first, second = (paths[0] for paths in sides.values())
    if lengths[0] != lengths[1]:
        raise HybridMTError(
            f"{first} has {lengths[0]:,} lines and {second} has {lengths[1]:,}, but they should "
            "be translations of each other, line by line."
        )
    if not lengths[0]:
        raise HybridMTError(f"{first} is empty.")
