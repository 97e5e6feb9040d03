"""A workspace on a synthetic sample, which needs no download."""

from pathlib import Path

from hybrid_mt.pipeline.creation import create_workspace
from hybrid_mt.pipeline.demo.grammar import distinct_pairs
from hybrid_mt.pipeline.workspace import SETTINGS_FILE, Workspace
from hybrid_mt.runtime.errors import HybridMTError

LANGUAGES = ("de", "cs")
_SAMPLE_FOLDER = "synthetic-sample"
_MONO, _DEV, _TEST = 4000, 200, 200


def write_sample(folder: Path) -> dict[str, list[Path]]:
    """Write `mono`, `dev` and `test` files. No sentence is in two of them, even translated."""
    pairs = distinct_pairs(2 * _MONO + _DEV + _TEST, seed=1)
    dev, test, mono = pairs[:_DEV], pairs[_DEV : _DEV + _TEST], pairs[_DEV + _TEST :]
    folder.mkdir(parents=True, exist_ok=True)
    files: dict[str, list[Path]] = {"mono": [], "dev": [], "test": []}
    for side, language in enumerate(LANGUAGES):
        for part, its_pairs in (("mono", mono[side::2]), ("dev", dev), ("test", test)):
            files[part].append(folder / f"{part}.{language}")
            files[part][-1].write_bytes("".join(f"{pair[side]}\n" for pair in its_pairs).encode())
    return files


def demo_workspace(folder: Path, overrides: list[str]) -> Workspace:
    """A new one, or the one that an earlier demo left."""
    if (folder / _SAMPLE_FOLDER).exists() and (folder / SETTINGS_FILE).exists():
        return Workspace(folder, overrides)
    if (folder / SETTINGS_FILE).exists():
        raise HybridMTError(f"{folder} is already a workspace; give the demo another folder.")
    files = write_sample(folder / _SAMPLE_FOLDER)
    return create_workspace(
        folder, LANGUAGES, files["mono"], files["dev"], files["test"], "demo", overrides
    )
