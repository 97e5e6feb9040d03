"""`init`: check the files, resolve the recipe, and write a new workspace."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import tomlkit

from hybrid_mt.pipeline.configuration import Tree, merged, parse_overrides, validated
from hybrid_mt.pipeline.inputs import Inputs
from hybrid_mt.pipeline.recipes import resolve_recipe
from hybrid_mt.pipeline.workspace import RECIPE_FILE, SETTINGS_FILE, Workspace
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import FORMAT_VERSION, write_text
from hybrid_mt.text.tokens import language_code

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


def create_workspace(
    folder: Path,
    languages: Sequence[str],
    mono: Sequence[Path],
    dev: Sequence[Path] | None = None,
    test: Sequence[Path] | None = None,
    recipe: str = "default",
    overrides: Iterable[str] = (),
    parallel: Sequence[Path] | None = None,
    seed_dictionary: Path | None = None,
) -> Workspace:
    """Nothing is written unless every file and setting is sound."""
    folder, codes = folder.resolve(), [language_code(language) for language in languages]
    for name in (SETTINGS_FILE, RECIPE_FILE):
        if (folder / name).exists():
            raise HybridMTError(f"{folder / name} already exists; edit it, or use another folder.")
    data: Tree = {
        part: {code: _stored(path, folder) for code, path in zip(codes, paths, strict=True)}
        for part, paths in (("mono", mono), ("parallel", parallel), ("dev", dev), ("test", test))
        if paths
    }
    if seed_dictionary:
        data["seed_dictionary"] = _stored(seed_dictionary, folder)
    own: Tree = merged({"languages": codes, "data": data}, parse_overrides(overrides))
    inputs = Inputs(folder, validated({key: own[key] for key in ("languages", "data")}))
    inputs.check()
    recipe_tree = resolve_recipe(recipe, codes, inputs)
    validated(merged(recipe_tree, own))
    resolved = validated({**recipe_tree, "languages": codes})
    stored = resolved.model_dump(mode="json", exclude={"languages", "data"})

    folder.mkdir(parents=True, exist_ok=True)
    text = tomlkit.dumps({"format": FORMAT_VERSION, **stored})
    write_text(folder / RECIPE_FILE, _RECIPE_HEADER.format(recipe) + text)
    inputs.save()
    write_text(folder / SETTINGS_FILE, _SETTINGS_HEADER + tomlkit.dumps(own))
    return Workspace(folder)


def _stored(path: Path, folder: Path) -> str:
    """Relative only inside the workspace, so that moving the workspace breaks neither kind."""
    path = path.parent.resolve() / path.name
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
