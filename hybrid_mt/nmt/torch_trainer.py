"""The built-in training loop."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from hybrid_mt.nmt.curriculum import learning_rate
from hybrid_mt.nmt.gradients import Gradients
from hybrid_mt.nmt.hardware import keep_freed_memory
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.optimizer import Optimizer
from hybrid_mt.nmt.ranks import average_gradients, invite_others, own_rank
from hybrid_mt.nmt.storage import save_tensors
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import SCRATCH
from hybrid_mt.runtime.progress import progress

_CHECKPOINT = "checkpoint.safetensors"


def train(
    job: Job,
    network: Transformer,
    folder: Path,
    review: Callable[[int, float, Transformer], None] | None = None,
) -> None:
    """Call `review(updates done, mean loss, network)` at intervals; resume from `folder`.

    Under torchrun the ranks share an update's batches, and only rank 0 reviews and saves.
    """
    settings, (rank, processes) = job.training, own_rank()
    parts = range(rank, -(-settings.accumulate // processes) * processes, processes)
    if rank == 0:
        invite_others(job, network, folder)
    optimizer = Optimizer(network, settings)
    checkpoint = folder / SCRATCH / _CHECKPOINT
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    first = _restore(network, optimizer, checkpoint) if checkpoint.exists() else 0
    losses = []
    gradients = Gradients(network, job.curriculum(parts), job.seed)
    keep_freed_memory()
    with progress("training", settings.updates, first) as advance:
        for update in range(first, settings.updates):
            losses += [gradients.add(update, part, 1 / len(parts)) for part in parts]
            average_gradients(network)
            if not optimizer.step(learning_rate(settings, update)):
                raise HybridMTError(
                    f"Training diverged at update {update + 1}; set a lower learning_rate."
                )
            advance(1)
            done = update + 1
            if settings.validates_after(done):
                if review:
                    review(done, float(torch.stack(losses).mean()), network)
                    _save(network, optimizer, done, checkpoint)
                losses.clear()


def _save(network: Transformer, optimizer: Optimizer, done: int, path: Path) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimizer.state().items():
        tensors.update({f"{index}/{name}": value for name, value in state.items()})
    save_tensors({**tensors, "progress/done": torch.tensor(done)}, path)


def _restore(network: Transformer, optimizer: Optimizer, path: Path) -> int:
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in load_file(path).items():
        group, name = key.split("/")
        groups[group][name] = value.clone()  # the file is about to be replaced
    network.load_state_dict(groups.pop("network"))
    done = int(groups.pop("progress")["done"])
    optimizer.restore({int(index): state for index, state in groups.items()})
    return done
