"""moses.ini: which models a system uses, and their weights."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np

from hybrid_mt.runtime.arrays import Array
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import write_text
from hybrid_mt.text.reading import place, read_lines

TABLE, LM, DISTORTION = "PhraseDictionaryMemory", "KENLM", "Distortion"
WORD_PENALTY, PHRASE_PENALTY, UNKNOWN_PENALTY = "WordPenalty", "PhrasePenalty", "UnknownWordPenalty"
# Moses lists features that keep a state first, in n-best lists and so in every weight vector here.
_STATEFUL = {LM, DISTORTION, "LexicalReordering"}


@dataclass(frozen=True)
class Feature:
    kind: str
    name: str
    arguments: dict[str, str]
    weights: tuple[float, ...]
    place: str

    def argument(self, key: str, default: str | None = None) -> str:
        value = self.arguments.get(key, default)
        if value is None:
            raise HybridMTError(f"{self.place}: {self.kind} needs {key}=.")
        return value


@dataclass(frozen=True)
class MosesIni:
    path: Path
    lines: list[str]
    features: list[Feature]
    distortion_limit: int  # negative for no limit

    @classmethod
    def render(cls, template: str, path: Path, **values: object) -> "MosesIni":
        """Fill in a template from `moses_configs`, and write it to `path`."""
        text = files("hybrid_mt.moses_configs").joinpath(template).read_text(encoding="utf-8")
        write_text(path, Template(text).substitute(values))
        return cls.read(path)

    @classmethod
    def read(cls, path: Path) -> "MosesIni":
        lines = list(read_lines(path))
        sections = _sections(path, lines)
        features = _features(sections["feature"], _weights(sections["weight"]))
        limit = -1
        for where, text in sections["distortion-limit"]:
            limit = whole_number(text, where)
        return cls(path, lines, sorted(features, key=lambda f: f.kind not in _STATEFUL), limit)

    @property
    def tuned(self) -> list[Feature]:
        """The features of n-best lists: all but the unknown-word penalty, as in Moses."""
        return [feature for feature in self.features if feature.kind != UNKNOWN_PENALTY]

    @property
    def weights(self) -> Array:
        return np.array([weight for feature in self.tuned for weight in feature.weights])

    def positions(self, kind: str) -> list[int]:
        """Where the features of that kind are in `weights`."""
        by_weight = (feature.kind for feature in self.tuned for _ in feature.weights)
        return [position for position, its in enumerate(by_weight) if its == kind]

    def split(self, vector: Array) -> dict[str, Array]:
        """Cut a vector that is ordered like `weights` into its features' parts."""
        ends = np.cumsum([len(feature.weights) for feature in self.tuned])
        parts = np.split(vector, ends[:-1])
        return {feature.name: part for feature, part in zip(self.tuned, parts, strict=True)}

    def with_weights(self, weights: Array) -> "MosesIni":
        parts = self.split(weights)
        features = [
            replace(f, weights=tuple(float(f"{w:.6g}") for w in parts[f.name]))
            if f.name in parts
            else f
            for f in self.features
        ]
        written = {f.name: " ".join([f"{f.name}=", *map(str, f.weights)]) for f in features}
        lines = [written.get(line.partition("=")[0].strip(), line) for line in self.lines]
        return replace(self, lines=lines, features=features)

    def write(self, path: Path) -> None:
        write_text(path, "\n".join(self.lines) + "\n")

    def files(self) -> list[Path]:
        return [self.file_of(feature) for feature in self.features if "path" in feature.arguments]

    def with_paths(self, name: Callable[[Path], str]) -> "MosesIni":
        """Only for writing: the lines name each file as `name` says."""
        lines = self.lines
        for feature in self.features:
            if old := feature.arguments.get("path"):
                new = name(self.file_of(feature))
                lines = [line.replace(f"path={old}", f"path={new}") for line in lines]
        return replace(self, lines=lines)

    def file_of(self, feature: Feature) -> Path:
        """A relative path starts at moses.ini's folder or, as in Moses, at the current one."""
        given = Path(feature.argument("path"))
        beside = self.path.parent / given
        return given if given.exists() and not beside.exists() else beside


def whole_number(text: str, where: str) -> int:
    if not re.fullmatch(r"-?[0-9]+", text):
        raise HybridMTError(f"{where}: '{text}' is not a whole number.")
    return int(text)


def _sections(path: Path, lines: list[str]) -> dict[str, list[tuple[str, str]]]:
    """Each section's lines, with their places."""
    sections = defaultdict(list)
    name = ""
    for number, line in enumerate(lines, 1):
        text = line.partition("#")[0].strip()
        if text.startswith("[") and text.endswith("]"):
            name = text[1:-1]
        elif text:
            sections[name].append((place(path, number), text))
    if not sections["feature"]:
        raise HybridMTError(f"{path} is not a moses.ini: it has no [feature] section.")
    return sections


def _weights(lines: list[tuple[str, str]]) -> dict[str, tuple[float, ...]]:
    weights = {}
    for where, text in lines:
        name, _, values = text.partition("=")
        try:
            numbers = np.array(values.split(), float)
        except ValueError:
            numbers = np.array([np.nan])
        if not (np.abs(numbers) < 1e9).all():  # scores are single floats
            raise HybridMTError(f"{where}: expected a feature's name, '=' and numbers.")
        weights[name.strip()] = tuple(numbers.tolist())
    return weights


def _features(lines: list[tuple[str, str]], weights: dict[str, tuple[float, ...]]) -> list[Feature]:
    features = []
    seen: Counter[str] = Counter()
    for where, text in lines:
        kind, *rest = text.split()
        arguments = dict(argument.partition("=")[::2] for argument in rest)
        name = arguments.get("name", f"{kind}{seen[kind]}")
        seen[kind] += 1
        values = weights.get(name, (1.0,) if kind == UNKNOWN_PENALTY else ())
        needed = whole_number(arguments.get("num-features", "1"), where)
        if len(values) != needed:
            raise HybridMTError(f"{where}: {name} needs {needed} weights but has {len(values)}.")
        features.append(Feature(kind, name, arguments, values, where))
    return features
