"""The built-in training loop."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from hybrid_mt.nmt.curriculum import learning_rate
from hybrid_mt.nmt.hardware import keep_freed_memory
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.storage import save_tensors
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.progress import progress

_CHECKPOINT = "checkpoint.safetensors"


def train(
    job: Job, network: Transformer, folder: Path, review: Callable[[int, float, Transformer], None]
) -> None:
    """Call `review(updates done, mean loss, network)` at intervals; resume from `folder`."""
    settings, curriculum = job.training, job.curriculum()
    optimizer = torch.optim.AdamW(
        network.parameters(),
        betas=(0.9, settings.beta2),
        weight_decay=settings.weight_decay,
        fused=True,
    )
    checkpoint = folder / _CHECKPOINT
    first = _restore(network, optimizer, checkpoint) if checkpoint.exists() else 0
    losses = []
    network.train()
    keep_freed_memory()
    with progress("training", settings.updates, first) as advance:
        for update in range(first, settings.updates):
            optimizer.param_groups[0]["lr"] = learning_rate(settings, update)
            optimizer.zero_grad()
            for part in range(settings.accumulate):
                loss = curriculum.loss(network, update, part)
                (loss / settings.accumulate).backward()
                losses.append(loss.detach())
            norm = torch.nn.utils.clip_grad_norm_(network.parameters(), settings.clip, foreach=True)
            if not norm.isfinite():
                raise HybridMTError(
                    f"Training diverged at update {update + 1}; set a lower learning_rate."
                )
            optimizer.step()
            advance(1)
            done = update + 1
            if settings.validates_after(done):
                review(done, float(torch.stack(losses).mean()), network)
                _save(network, optimizer, done, checkpoint)
                losses.clear()
    checkpoint.unlink()


def _save(network: Transformer, optimizer: torch.optim.Optimizer, done: int, path: Path) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors.update({f"{index}/{name}": value for name, value in state.items()})
    save_tensors({**tensors, "progress/done": torch.tensor(done)}, path)


def _restore(network: Transformer, optimizer: torch.optim.Optimizer, path: Path) -> int:
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in load_file(path).items():
        group, name = key.split("/")
        groups[group][name] = value.clone()  # the file is about to be replaced
    network.load_state_dict(groups.pop("network"))
    done = int(groups.pop("progress")["done"])
    states = {int(index): state for index, state in groups.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": states})
    return done
