"""Training under `torchrun`. Rank 0 does all that a single process would; the others only train."""

import os
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import distributed

from hybrid_mt.nmt.exchange import Exchange
from hybrid_mt.nmt.hardware import best_device
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.runtime.files import SCRATCH

_PATIENCE = timedelta(days=365)  # the others wait while rank 0 builds the stages before


def own_rank() -> tuple[int, int]:
    """This process's number, and how many there are."""
    if not distributed.is_available() or not distributed.is_initialized():
        return 0, 1
    return distributed.get_rank(), distributed.get_world_size()


def lead_or_follow(
    lead: Callable[[], None], train: Callable[[Job, Transformer, Path], None]
) -> None:
    """If rank 0 fails, torchrun stops the others."""
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group(
        "nccl" if torch.cuda.is_available() else "gloo", timeout=_PATIENCE
    )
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


def invite_others(job: Job, network: Transformer, folder: Path) -> None:
    if own_rank()[1] > 1:
        _exchange(folder).write_job(job, network, "torchrun")
        _tell(folder)


def average_gradients(network: Transformer) -> None:
    if (processes := own_rank()[1]) > 1:
        gradients = [weights.grad for weights in network.parameters() if weights.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]).div_(processes)
        distributed.all_reduce(flat)
        for gradient, mean in zip(
            gradients, flat.split([g.numel() for g in gradients]), strict=True
        ):
            gradient.copy_(mean.view_as(gradient))


def _exchange(folder: Path) -> Exchange:
    return Exchange(folder / SCRATCH / "ranks")


def _tell(folder: Path | None) -> Path | None:
    """What rank 0 passed."""
    message = [folder]
    distributed.broadcast_object_list(message, group=_on_cpu())
    return message[0]


@cache
def _on_cpu() -> Any:
    return distributed.new_group(backend="gloo", timeout=_PATIENCE)
