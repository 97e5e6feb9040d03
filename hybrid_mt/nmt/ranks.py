"""Training under `torchrun`. Rank 0 does all that a single process would; the others only train."""

import os
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from torch import distributed

from hybrid_mt.nmt.exchange import Exchange
from hybrid_mt.nmt.hardware import best_device
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import SCRATCH

_PATIENCE = timedelta(days=365)  # the others wait while rank 0 builds the stages before

# Ranks talk through a group of our own, held only here, because dropping a group is what stops its
# threads. One that is still freeing a tensor when Python shuts down aborts the process. The default
# group cannot be dropped: modules that torch imports late keep it as a default argument.
_group: Any = None


def own_rank() -> tuple[int, int]:
    """This process's number, and how many there are."""
    if not distributed.is_available() or not distributed.is_initialized():
        return 0, 1
    return distributed.get_rank(), distributed.get_world_size()


def lead_or_follow(
    lead: Callable[[], None], train: Callable[[Job, Transformer, Path], None]
) -> None:
    """If rank 0 fails, torchrun stops the others."""
    global _group
    if torch.cuda.is_available():
        ranks, gpus = int(os.environ["LOCAL_WORLD_SIZE"]), torch.cuda.device_count()
        if ranks > gpus:
            raise HybridMTError(
                f"Each rank needs a GPU of its own, but --nproc-per-node is {ranks} and this "
                f"machine has {gpus}."
            )
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group(
        "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo", timeout=_PATIENCE
    )
    _group = distributed.new_group(timeout=_PATIENCE)
    if own_rank()[0] == 0:
        lead()
        _tell(None)
    else:
        while folder := _tell(None):
            exchange = _exchange(folder)
            job = exchange.read_job()
            exchange.read_start(network := job.network())
            train(job, network.to(best_device()), folder)
    distributed.destroy_process_group()
    _group = None


def invite_others(job: Job, network: Transformer, folder: Path) -> None:
    if own_rank()[1] > 1:
        _exchange(folder).write_job(job, network, "torchrun")
        _tell(folder)


def average_gradients(network: Transformer) -> None:
    if (processes := own_rank()[1]) > 1:
        gradients = [weights.grad for weights in network.parameters() if weights.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]).div_(processes)
        distributed.all_reduce(flat, group=_group)
        for gradient, mean in zip(
            gradients, flat.split([g.numel() for g in gradients]), strict=True
        ):
            gradient.copy_(mean.view_as(gradient))


def _exchange(folder: Path) -> Exchange:
    return Exchange(folder / SCRATCH / "ranks")


def _tell(folder: Path | None) -> Path | None:
    """What rank 0 passed."""
    message = [folder]
    distributed.broadcast_object_list(message, group=_group, device=torch.device("cpu"))
    return message[0]
