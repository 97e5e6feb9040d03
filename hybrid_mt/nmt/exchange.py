"""The folder through which a trainer in another process gets its job and returns its networks.

That process may have only torch and NumPy, so weights travel as NumPy arrays.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.settings import ModelSettings, NMTSettings, PretrainSettings
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.files import atomic, read_json, write_json, write_text


@dataclass(frozen=True)
class Exchange:
    folder: Path

    def write_job(self, job: Job, start: Transformer, owner: str) -> None:
        """A trainer that an earlier, killed run left behind stops when it sees the new owner."""
        self.folder.mkdir(parents=True, exist_ok=True)
        write_text(self.folder / "owner", owner)
        if (self.folder / "job.json").exists():
            return
        for language, text in enumerate(job.texts):
            text.save(self.folder, f"text{language}")
        for to, (source, target) in job.bitexts.items():
            source.save(self.folder, f"source{to}")
            target.save(self.folder, f"target{to}")
        _write_weights(start, self.folder / "start.npz", 0.0)
        description = {
            "model": asdict(job.model),
            "vocabulary": job.vocabulary,
            "pretrain" if isinstance(job.training, PretrainSettings) else "nmt": asdict(
                job.training
            ),
            "seed": job.seed,
            "bitexts": list(job.bitexts),
            "denoising": job.denoising,
        }
        write_json(self.folder / "job.json", description)

    def read_job(self) -> Job:
        stored = read_json(self.folder / "job.json")
        return Job(
            ModelSettings(**stored["model"]),
            stored["vocabulary"],
            NMTSettings(**stored["nmt"])
            if "nmt" in stored
            else PretrainSettings(**stored["pretrain"]),
            stored["seed"],
            [Ragged.load(self.folder, f"text{language}") for language in (0, 1)],
            {
                to: (
                    Ragged.load(self.folder, f"source{to}"),
                    Ragged.load(self.folder, f"target{to}"),
                )
                for to in stored["bitexts"]
            },
            stored["denoising"],
        )

    def owner(self) -> str:
        return (self.folder / "owner").read_text(encoding="ascii")

    def read_start(self, network: Transformer) -> None:
        _read_weights(network, self.folder / "start.npz")

    def write_snapshot(self, network: Transformer, update: int, loss: float) -> None:
        _write_weights(network, self.folder / f"{update:012}.snapshot", loss)

    def take_snapshots(self, network: Transformer) -> Iterator[tuple[int, float]]:
        """Load each waiting snapshot into `network`, yield its update and loss, and delete it."""
        for path in sorted(self.folder.glob("[0-9]*.snapshot")):
            yield int(path.stem), _read_weights(network, path)
            path.unlink()


def _write_weights(network: Transformer, path: Path, loss: float) -> None:
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    with atomic(path) as temporary, temporary.open("wb") as file:
        np.savez(file, loss=loss, **weights)


def _read_weights(network: Transformer, path: Path) -> float:
    with np.load(path) as stored:
        network.load_state_dict(
            {name: torch.from_numpy(stored[name]) for name in network.state_dict()}
        )
        return float(stored["loss"])
