"""Many machines and many ranks, on the real Dask and the real torchrun."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
import torch
from distributed import Client
from support import COMMAND, hybrid_mt, results_of

from hybrid_mt import Workspace
from hybrid_mt.nmt.file_names import MODEL_FILE, TRAINING_LOG
from hybrid_mt.nmt.storage import load_network
from hybrid_mt.pipeline import commands
from hybrid_mt.pipeline.stage import last_finished
from hybrid_mt.pipeline.stages.nmt import Request
from hybrid_mt.runtime.files import read_json

# The command line, but every rank also saves its last weights, and rank 1 may die.
RANK = """
import os, torch
from hybrid_mt.cli.main import main
from hybrid_mt.nmt import torch_trainer

rank, average, train = os.environ["RANK"], torch_trainer.average_gradients, torch_trainer.train
updates = []

def counting(network):
    updates.append(average(network))
    if rank == "1" and len(updates) == int(os.environ["DIE_AT"]):
        os._exit(1)

def saving(job, network, *rest):
    train(job, network, *rest)
    torch.save((len(updates), torch.nn.utils.parameters_to_vector(network.parameters())), rank)

torch_trainer.average_gradients, torch_trainer.train = counting, saving
main()
"""

# As on a crowded machine: gloo's threads get the core only once Python is shutting down.
CROWDED_RANK = """
import os, sys, time, torch
from pathlib import Path
from hybrid_mt.nmt import ranks

broadcast = torch.distributed.broadcast_object_list

def starving(*arguments, **options):
    time.sleep(0.05)
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), [min(os.sched_getaffinity(0))])
        if "gloo_runloop" in (thread / "comm").read_text():
            os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))
    broadcast(*arguments, **options)

class Pause:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)

torch.distributed.broadcast_object_list = starving
sys.setswitchinterval(1)
ranks.lead_or_follow(lambda: torch.optim.Adam(torch.nn.Linear(1, 1).parameters()), None)
sys.modules["pause"] = Pause()
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def torchrun(script, *arguments, cwd, **variables):
    """The exit status of two CPU ranks."""
    (cwd / "rank.py").write_text(script)
    launch = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"
    address = "--master-addr", "127.0.0.1", "--master-port", str(free_port())
    return subprocess.run(
        [*launch, *address, "rank.py", *arguments],
        cwd=cwd,
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": "", **variables},
        timeout=200,
    ).returncode


def test_a_cluster_that_loses_a_worker_gives_the_local_result(new_workspace, tmp_path):
    settings = "pbt.iterations=1", "pbt.shard=20"
    commands.pbt(new_workspace(tmp_path / "local", *settings))
    new_workspace(folder := tmp_path / "shared", *settings)
    address = f"tcp://127.0.0.1:{free_port()}"
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        private = "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"
        start(sys.executable, "-m", "distributed.cli.dask_scheduler", *private, address)
        worker = "distributed.cli.dask_worker", address, "--no-nanny", "--nthreads", "1"
        workers = [start(sys.executable, "-m", *worker, *private, "127.0.0.1") for _ in range(2)]
        client = stack.enter_context(Client(address, timeout=60))
        client.wait_for_workers(2, timeout=60)
        run = start(*COMMAND, "pbt", "--scheduler", address, "-w", folder)
        while not list(folder.glob("stages/bitext*/*.partial/shards/[0-9]*")):
            assert run.poll() is None
            time.sleep(0.01)
        workers[0].kill()
        assert run.wait(timeout=240) == 0
        (tasks,) = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
        assert tasks > 30
    assert results_of(folder) == results_of(tmp_path / "local")


def test_a_wrong_scheduler_is_named_before_any_work(new_workspace, tmp_path):
    new_workspace(tmp_path)
    error = hybrid_mt("run", "--scheduler", "nonsense://x", cwd=tmp_path, succeeds=False).stderr
    assert "No Dask scheduler answers" in error and not (tmp_path / "stages").exists()


@pytest.mark.parametrize(
    ("command", "home"),
    [(["nmt", "--with-pbt", "iter1"], "systems/nmt+iter1"), (["pretrain"], "stages/pretrain")],
)
def test_two_ranks_hold_the_same_weights_and_resume(copy, tmp_path, monkeypatch, command, home):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # as for the ranks
    section = command[0]
    settings = [f"{section}.{x}" for x in ("accumulate=2", "updates=12", "validate_every=6")]
    settings += ["nmt.bitext_share=[[0, 1]]", "threads=1"]
    arguments = [*command, "-w", copy, *(f"--set={x}" for x in settings)]
    assert torchrun(RANK, *arguments, cwd=tmp_path, DIE_AT="9") != 0
    assert torchrun(RANK, *arguments, cwd=tmp_path, DIE_AT="0") == 0
    (updates, first), (_, second) = (torch.load(tmp_path / rank) for rank in "01")
    assert updates == 6 and torch.equal(first, second)
    folder = last_finished(copy / home)
    assert [x["update"] for x in read_json(folder / TRAINING_LOG)["validations"]] == [6, 12]

    shared = load_network(folder / MODEL_FILE).words.weight.clone()
    shutil.rmtree(folder)
    threads, workspace = torch.get_num_threads(), Workspace(copy, settings)
    commands.nmt(workspace, Request("iter1")) if section == "nmt" else commands.pretrain(workspace)
    torch.set_num_threads(threads)
    assert torch.allclose(shared, load_network(folder / MODEL_FILE).words.weight, atol=1e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's scheduler")
def test_finished_ranks_exit_cleanly_on_a_crowded_machine(tmp_path):
    assert torchrun(CROWDED_RANK, cwd=tmp_path) == 0
