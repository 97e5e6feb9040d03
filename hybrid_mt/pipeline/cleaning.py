"""`clean`: the builds that nothing needs any more."""

import re
from pathlib import Path

from hybrid_mt.pipeline.stage import PARTIAL, RECORD_FILE, in_order, last_finished
from hybrid_mt.pipeline.status import all_goals
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.runtime.files import discard, read_json


def unneeded(workspace: Workspace) -> list[Path]:
    """Kept: each stage's last build, all that those were made from, and what `run` would use."""
    homes = {x.name: x for root in (workspace.stages, workspace.systems) for x in root.glob("*")}
    wanted = [stage.folder for stage in in_order(all_goals(workspace))]
    waiting = [*wanted, *filter(None, map(last_finished, homes.values()))]
    kept = {folder.with_suffix(PARTIAL) for folder in wanted if not folder.exists()}
    while waiting:
        if (folder := waiting.pop()) not in kept and (folder / RECORD_FILE).exists():
            kept.add(folder)
            needs = read_json(folder / RECORD_FILE)["needs"]
            waiting += [homes[name] / its for name, its in needs.items() if name in homes]
    builds = (x for home in homes.values() if not home.is_symlink() for x in home.glob("*"))
    return sorted(folder for folder in builds if _is_build(folder) and folder not in kept)


def delete(workspace: Workspace, folders: list[Path]) -> None:
    """Those that are still unneeded once no other command can train."""
    with workspace.writing():
        for folder in set(folders).intersection(unneeded(workspace)):
            discard(folder)


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


def _is_build(folder: Path) -> bool:
    if not folder.is_dir() or folder.is_symlink() or not re.fullmatch("[0-9a-f]{12}", folder.stem):
        return False
    return folder.suffix == PARTIAL or (not folder.suffix and (folder / RECORD_FILE).exists())
