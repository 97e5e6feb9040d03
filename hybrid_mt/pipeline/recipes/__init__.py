"""Recipes: named sets of settings. `default` is worked out from the text and the machine."""

from collections.abc import Sequence
from pathlib import Path

from hybrid_mt.pipeline.configuration import Tree, merged, read_toml
from hybrid_mt.pipeline.inputs import Inputs
from hybrid_mt.pipeline.recipes.sizing import default_recipe
from hybrid_mt.pipeline.stages.text import matching_files
from hybrid_mt.runtime.errors import unknown

_FOLDER = Path(__file__).parent


def resolve_recipe(name: str, languages: Sequence[str], inputs: Inputs) -> Tree:
    if name == "default":
        return default_recipe(min(inputs.words(language) for language in languages))
    tree = read_recipe(name)
    # A recipe chooses among the files of the corpus that it was written for. Others are used whole.
    tree["corpora"] = {
        use: {
            language: patterns
            for language, patterns in choice.items()
            if matching_files(inputs.mono(language), patterns)
        }
        for use, choice in tree.get("corpora", {}).items()
    }
    return tree


def read_recipe(name: str) -> Tree:
    names = sorted(path.stem for path in _FOLDER.glob("*.toml"))
    if name not in names:
        raise unknown("recipe", name, ["default", *names])
    tree = read_toml(_FOLDER / f"{name}.toml")
    return merged(read_recipe(tree.pop("extends")), tree) if "extends" in tree else tree
