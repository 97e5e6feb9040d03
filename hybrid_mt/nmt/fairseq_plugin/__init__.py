"""A fairseq plug-in (`--user-dir`) around this package's network, objectives and batches.

fairseq's loop does the optimizing, checkpointing and distribution. The curriculum makes its own
batches from the number of the update, so the dataset here only counts them. An epoch is one
validation interval, and ends with a snapshot for the process that started fairseq.
"""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.criterions import LegacyFairseqCriterion, register_criterion
from fairseq.data import FairseqDataset
from fairseq.distributed import utils as distributed
from fairseq.logging import metrics
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from fairseq.optim.lr_scheduler import LegacyFairseqLRScheduler, register_lr_scheduler
from fairseq.tasks import LegacyFairseqTask, register_task

from hybrid_mt.nmt.attention import Attention
from hybrid_mt.nmt.curriculum import learning_rate
from hybrid_mt.nmt.exchange import Exchange
from hybrid_mt.nmt.gradients import Gradients
from hybrid_mt.nmt.hardware import keep_freed_memory

NAME = "hybrid_mt"

# fairseq logs to standard output, but a runner keeps only standard error.
logging.getLogger().addHandler(logging.StreamHandler(sys.stderr))


class Counter(FairseqDataset):
    def __init__(self, size: int) -> None:
        self._size = size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> int:
        return index

    def num_tokens(self, index: int) -> int:
        return 1

    def size(self, index: int) -> int:
        return 1

    def collater(self, samples: list[int]) -> dict[str, Any]:
        return {"id": torch.tensor(samples)}


@register_task(NAME)
class Task(LegacyFairseqTask):
    source_dictionary = target_dictionary = None

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        parser.add_argument("data", help="the folder of the job")
        parser.add_argument("--owner", help="stop when the folder names another owner")

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.exchange = Exchange(Path(args.data))
        self.job = self.exchange.read_job()
        self.rank, self.processes = (
            distributed.get_global_rank(),
            distributed.get_global_world_size(),
        )
        self.curriculum = self.job.curriculum(
            range(self.rank, self.job.training.accumulate * self.processes, self.processes)
        )
        self.parent, self.batches_done, self.losses = os.getppid(), 0, list[float]()
        self.gradients: Gradients | None = None
        keep_freed_memory()
        Attention.uses_numba = False  # this interpreter need not have it

    def load_dataset(self, split: str, **_: Any) -> None:
        settings = self.job.training
        self.datasets[split] = Counter(
            settings.validate_every * settings.accumulate * self.processes
        )

    def train_step(
        self, sample: Any, model: Any, criterion: Any, optimizer: Any, update_num: int, **_: Any
    ) -> tuple[torch.Tensor, int, dict[str, float]]:
        if os.getppid() != self.parent or self.exchange.owner() != self.args.owner:
            sys.exit("The hybrid-mt that started this training is gone.")
        if self.gradients is None:  # only now is the network on its device
            self.gradients = Gradients(model.network, self.curriculum, self.job.seed)
        loss = self.gradients.add(update_num, self.rank + self.processes * self.batches_done)
        self.batches_done += 1
        self.losses.append(loss.item())
        return loss, 1, {"loss": self.losses[-1], "sample_size": 1}

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        optimizer.step()
        self.batches_done = 0
        if self.job.training.validates_after(update_num + 1):
            if self.rank == 0:
                self.exchange.write_snapshot(
                    model.network, update_num + 1, float(np.mean(self.losses))
                )
            self.losses.clear()

    def reduce_metrics(self, logging_outputs: list[dict[str, float]], criterion: Any) -> None:
        metrics.log_scalar("loss", np.mean([output["loss"] for output in logging_outputs]), round=3)


@register_model(NAME)
class Model(BaseFairseqModel):
    @classmethod
    def build_model(cls, args: Namespace, task: Task) -> "Model":
        model = cls()
        model.network = task.job.network()
        task.exchange.read_start(model.network)
        return model


@register_model_architecture(NAME, NAME)
def architecture(args: Namespace) -> None:
    """The job sets all sizes."""


@register_criterion(NAME)
class Criterion(LegacyFairseqCriterion):
    """fairseq requires one, but the curriculum computes the loss."""


@register_lr_scheduler(NAME)
class Scheduler(LegacyFairseqLRScheduler):
    def __init__(self, args: Namespace, optimizer: Any) -> None:
        super().__init__(args, optimizer)
        self.settings = Exchange(Path(args.data)).read_job().training

    def step_update(self, num_updates: int) -> float:
        self.optimizer.set_lr(learning_rate(self.settings, num_updates))
        return float(self.optimizer.get_lr())
