"""Training under fairseq's loop, in another interpreter or a container."""

import shutil
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hybrid_mt.nmt.exchange import Exchange
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import SCRATCH
from hybrid_mt.runtime.progress import progress
from hybrid_mt.runtime.runners import Argument, Runner

_PLUGIN = "hybrid_mt"
_FIND_FAIRSEQ = "import importlib.util as u, sys; sys.exit(not u.find_spec('fairseq'))"


@dataclass(frozen=True)
class FairseqTrainer:
    runner: Runner
    python: str
    threads: int

    def check(self) -> None:
        if self.runner.missing([self.python]):
            raise HybridMTError(f"There is no interpreter {self.python} to run fairseq with.")
        with tempfile.TemporaryDirectory() as logs:
            command = [self.python, "-c", _FIND_FAIRSEQ]
            try:
                self.runner.run("python", command, self.runner.workspace, Path(logs) / "log")
            except HybridMTError:
                raise HybridMTError(f"The interpreter {self.python} has no fairseq.") from None

    def train(
        self,
        job: Job,
        network: Transformer,
        folder: Path,
        review: Callable[[int, float, Transformer], None],
    ) -> None:
        """Like `torch_trainer.train`. Snapshots are reviewed here while fairseq goes on."""
        exchange, owner = Exchange(folder / SCRATCH / "fairseq"), uuid.uuid4().hex
        exchange.write_job(job, network, owner)
        # The other interpreter gets this very code, and none of this one's libraries.
        package = exchange.folder / "code" / "hybrid_mt"
        without_caches = shutil.ignore_patterns("__pycache__")
        shutil.copytree(
            Path(__file__).parents[1], package, ignore=without_caches, dirs_exist_ok=True
        )
        environment = {
            "PYTHONPATH": self.runner.path(package.parent),
            "OMP_NUM_THREADS": str(self.threads),
            # fairseq pickles its own checkpoint, which torch 2.6 and later refuse by default.
            "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
        }
        shown = 0
        with progress("training in fairseq", job.training.updates) as advance:

            def review_snapshots() -> None:
                nonlocal shown
                for update, loss in exchange.take_snapshots(network):
                    review(update, loss, network)
                    advance(update - shown)
                    shown = update

            command = self._command(job, exchange.folder, package / "nmt" / "fairseq_plugin", owner)
            log = folder / "logs" / "fairseq.log"
            self.runner.run("fairseq-train", command, folder, log, environment, review_snapshots)
            review_snapshots()

    def _command(self, job: Job, folder: Path, plugin: Path, owner: str) -> list[Argument]:
        settings = job.training
        return [
            *(
                self.python,
                "-m",
                "fairseq_cli.train",
                folder,
                "--user-dir",
                plugin,
                "--owner",
                owner,
            ),
            *(
                "--task",
                _PLUGIN,
                "--arch",
                _PLUGIN,
                "--criterion",
                _PLUGIN,
                "--lr-scheduler",
                _PLUGIN,
            ),
            *("--optimizer", "adam", "--adam-betas", f"(0.9, {settings.beta2})"),
            *("--lr", settings.learning_rate, "--weight-decay", settings.weight_decay),
            *("--clip-norm", settings.clip, "--max-update", settings.updates),
            *("--batch-size", 1, "--required-batch-size-multiple", 1, "--num-workers", 0),
            *("--update-freq", settings.accumulate, "--seed", job.seed),
            # This backend averages gradients after the backward pass, whatever made the loss.
            *("--ddp-backend", "legacy_ddp"),
            # With one checkpoint file, fairseq replaces it atomically.
            *("--save-dir", folder / "checkpoints", "--no-epoch-checkpoints"),
            *("--disable-validation", "--log-format", "simple"),
        ]
