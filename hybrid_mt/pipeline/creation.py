"""`init`: check the files, resolve the recipe, and write a new workspace."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from hybrid_mt.pipeline.configuration import Tree, merged, parse_overrides, validated
from hybrid_mt.pipeline.inputs import Inputs
from hybrid_mt.pipeline.recipes import resolve_recipe
from hybrid_mt.pipeline.workspace import RECIPE_FILE, SETTINGS_FILE, Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import FORMAT_VERSION, write_text
from hybrid_mt.text.languages import language_code
from hybrid_mt.text.reading import ALL_FILES, STANDARD_INPUT, parse_encodings

_SETTINGS_HEADER = """\
# Settings here override those of recipe.toml, which lists them all. For example:
#   [nmt]
#   updates = 8000
# A corpus may be a list of files or globs. Relative paths start at this folder.

"""
_RECIPE_HEADER = """\
# The recipe `{}`, as `init` resolved it. It keeps this workspace's meaning the same on other
# machines and in later releases. Make changes in hybrid-mt.toml.

"""


@dataclass(frozen=True)
class Extras:
    """What a user may have besides two texts and the sets to score on."""

    parallel: Sequence[Path] | None = None
    seed_dictionary: Path | None = None
    encoder: str | None = None
    encodings: Sequence[str] = ()  # as for `--encoding`


def create_workspace(
    folder: Path,
    languages: Sequence[str],
    mono: Sequence[Path],
    dev: Sequence[Path] | None = None,
    test: Sequence[Path] | None = None,
    recipe: str = "default",
    overrides: Iterable[str] = (),
    extras: Extras = Extras(),
) -> Workspace:
    """Nothing is left behind unless every file and setting is sound."""
    folder, codes = folder.resolve(), [language_code(language) for language in languages]
    for name in (SETTINGS_FILE, RECIPE_FILE):
        if (folder / name).exists():
            raise HybridMTError(f"{folder / name} already exists; edit it, or use another folder.")
    parts = {"mono": mono, "parallel": extras.parallel, "dev": dev, "test": test}
    with ExitStack() as undo:
        names: dict[Path, str] = {}

        def stored(path: Path, name: str) -> str:
            is_pipe = path == STANDARD_INPUT or path.is_fifo()
            return names.setdefault(
                path, _stored(_keep(path, folder / name, undo) if is_pipe else path, folder)
            )

        data: Tree = {
            part: {x: stored(path, f"{part}.{x}") for x, path in zip(codes, paths, strict=True)}
            for part, paths in parts.items()
            if paths
        }
        if extras.seed_dictionary:
            data["seed_dictionary"] = stored(extras.seed_dictionary, "seed-dictionary")
        for file, encoding in parse_encodings(extras.encodings).items():
            name = file if file == ALL_FILES else names.get(Path(file), _stored(Path(file), folder))
            data.setdefault("encodings", {})[name] = encoding
        own: Tree = {"languages": codes, "data": data}
        if encoder := extras.encoder:
            is_folder = Path(encoder).is_dir()
            own["pretrained"] = {
                "encoder": _stored(Path(encoder), folder) if is_folder else encoder
            }
        _write(folder, merged(own, parse_overrides(overrides)), recipe)
        undo.pop_all()
    return Workspace(folder)


def _keep(pipe: Path, path: Path, undo: ExitStack) -> Path:
    """A pipe can be read only once, so the workspace gets a copy."""
    for new in reversed([parent for parent in path.parents if not parent.exists()]):
        new.mkdir()
        undo.callback(new.rmdir)
    with (
        path.open("xb") as copy,
        sys.stdin.buffer if pipe == STANDARD_INPUT else pipe.open("rb") as file,
    ):
        undo.callback(path.unlink)
        shutil.copyfileobj(file, copy)
    return path


def _write(folder: Path, own: Tree, recipe: str) -> None:
    codes = own["languages"]
    inputs = Inputs(
        folder, validated({x: own[x] for x in ("languages", "data", "pretrained") if x in own})
    )
    inputs.read()
    recipe_tree = resolve_recipe(recipe, codes, inputs)
    validated(merged(recipe_tree, own))
    inputs.examine()
    resolved = validated({**recipe_tree, "languages": codes})
    stored = resolved.model_dump(mode="json", exclude={"languages", "data"})

    folder.mkdir(parents=True, exist_ok=True)
    text = tomlkit.dumps({"format": FORMAT_VERSION, **stored})
    write_text(folder / RECIPE_FILE, _RECIPE_HEADER.format(recipe) + text)
    inputs.save()
    write_text(folder / SETTINGS_FILE, _SETTINGS_HEADER + tomlkit.dumps(own))


def _stored(path: Path, folder: Path) -> str:
    """Relative only inside the workspace, so that moving the workspace breaks neither kind."""
    path = path.parent.resolve() / path.name
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
