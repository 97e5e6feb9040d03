"""A workspace: a folder with a hybrid-mt.toml, and the stages built in it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from filelock import FileLock, Timeout

from hybrid_mt.pipeline.configuration import merged, parse_overrides, read_toml, validated
from hybrid_mt.pipeline.inputs import Inputs
from hybrid_mt.pipeline.settings import Settings
from hybrid_mt.pipeline.stage import Stage, check_tools, finish, in_order, last_finished
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import check_format, write_text
from hybrid_mt.runtime.progress import note

SETTINGS_FILE, RECIPE_FILE = "hybrid-mt.toml", "recipe.toml"
_LOCK_FILE, _RUNNING_FILE = ".lock", ".running"


class Workspace:
    def __init__(self, folder: str | PathLike[str] = ".", overrides: Iterable[str] = ()) -> None:
        """`overrides` are like the values of `--set`, and last as long as this object."""
        self.folder = Path(folder).resolve()
        if not (self.folder / SETTINGS_FILE).exists():
            raise HybridMTError(
                f"{self.folder} has no {SETTINGS_FILE}; make one with `hybrid-mt init`, or name "
                "a workspace with -w."
            )
        recipe = read_toml(self.folder / RECIPE_FILE)
        check_format(recipe.pop("format", 1), self.folder / RECIPE_FILE)
        own = read_toml(self.folder / SETTINGS_FILE)
        self.settings = validated(merged(recipe, own, parse_overrides(overrides)))
        self.inputs = Inputs(self.folder, self.settings)
        self.stages, self.systems = self.folder / "stages", self.folder / "systems"
        self._lock = FileLock(self.folder / _LOCK_FILE)

    def finished_systems(self) -> dict[str, Path]:
        """Each system's last finished build, in the order of the pipeline."""
        homes = sorted(
            self.systems.glob("*"),
            key=lambda home: (
                home.name[:3] != "wbw",
                home.name[:4] != "iter",
                len(home.name),
                home.name,
            ),
        )
        return {home.name: folder for home in homes if (folder := last_finished(home))}

    def finished_lexicon(self) -> Path:
        if folder := last_finished(self.stages / "lexicon"):
            return folder
        raise HybridMTError("There is no lexicon yet; build it with `hybrid-mt lexicon`.")

    def build(self, goals: Iterable[Stage]) -> None:
        """Build whatever the goals need that is missing or out of date."""
        goals = list(goals)
        check_tools(goals)
        self.settings.workers.check()
        with self.writing():
            built = False
            for stage in in_order(goals):
                write_text(self.folder / _RUNNING_FILE, stage.name)
                built |= finish(stage)
            (self.folder / _RUNNING_FILE).unlink(missing_ok=True)
        if not built:
            note(f"Up to date: {', '.join(goal.name for goal in goals)}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            self._lock.acquire(timeout=1)  # `status` may hold it for an instant
        except Timeout:
            raise HybridMTError(f"Another hybrid-mt is training in {self.folder}.") from None
        try:
            self.inputs.save()
            yield
        finally:
            self._lock.release()

    def running(self) -> str | None:
        """The stage that some process is building."""
        try:
            name = (self.folder / _RUNNING_FILE).read_text(encoding="utf-8")
            with FileLock(self.folder / _LOCK_FILE, timeout=0):
                return None  # left by a process that was killed
        except Timeout:
            return name
        except OSError:
            return None


def settings_near(folder: Path, overrides: Iterable[str]) -> tuple[Settings, Path | None]:
    """For commands that also work outside a workspace: its settings and folder, or the defaults."""
    if (folder / SETTINGS_FILE).exists():
        workspace = Workspace(folder, overrides)
        return workspace.settings, workspace.folder
    return validated({"languages": ["a", "b"], **parse_overrides(overrides)}), None
