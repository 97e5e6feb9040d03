"""A Moses installation, local or in a container."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.runners import Argument, Runner

LM_BINARY_FILE = "lm.binary"
_BINARIES = (
    "lmplz build_binary moses extract score consolidate lexical-reordering-score extractor mert"
)
_SCRIPTS = "train-model.perl", "mert-moses.pl"
_WANTED_BY_MERT_SCRIPT = "pro", "kbmira", "evaluator"  # it stops without them, used or not


@dataclass(frozen=True)
class Tools:
    runner: Runner
    home: str  # holds bin/ and scripts/
    folder: Path  # inside the workspace, for logs and temporary files

    def check(self, mert_script: bool) -> None:
        if not re.fullmatch(r"[\w./+-]+", self.home, re.ASCII):
            raise HybridMTError(
                f"Moses' scripts cannot run from {self.home}; move them to a path of plain letters."
            )
        names = [*_BINARIES.split(), *_SCRIPTS, *(_WANTED_BY_MERT_SCRIPT if mert_script else ())]
        needed = ["perl", *map(self.program, names)]
        if missing := self.runner.missing(needed):
            raise HybridMTError(f"These parts of Moses are missing: {', '.join(missing)}.")

    def program(self, name: str) -> str:
        return f"{self.home}/{'scripts/training' if name in _SCRIPTS else 'bin'}/{name}"

    def run(self, name: str, *arguments: Argument, scratch: Path) -> None:
        log = self.folder / "logs" / f"{name}.log"
        self.runner.run(name, [self.program(name), *arguments], scratch, log, {"LC_ALL": "C"})

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.folder) as name:
            yield Path(name)

    def runnable(self, ini: MosesIni, scratch: Path) -> Path:
        """A copy of `ini` with the paths that the tools see, and the binary language model."""

        def seen(file: Path) -> str:
            binary = file.with_name(LM_BINARY_FILE)
            return self.runner.path(binary if binary.exists() else file)

        ini.with_paths(seen).write(scratch / "start.ini")
        return scratch / "start.ini"
