"""Whatever stops a run, the same command carries on to the same result."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from support import COMMAND, hybrid_mt, results_of

from hybrid_mt.pipeline import commands
from hybrid_mt.runtime import files

resource = pytest.importorskip("resource")

# Kills the run just before or after its nth rename, the step by which anything is made to last.
KILLING = """
import os, signal, sys
from hybrid_mt.cli.main import main

left = int(sys.argv.pop(1))

def counting(rename):
    def count(source, target):
        global left
        counts = ".partial" in str(source)
        for step in (lambda: None, lambda: rename(source, target)):
            step()
            left -= counts
            if left == 0:
                os.kill(os.getpid(), signal.SIGKILL)
    return count

os.rename, os.replace = counting(os.rename), counting(os.replace)
main()
"""
SETTINGS = "curriculum.run_with_pbt=iter1", "pbt.shard=200"


@pytest.fixture(scope="module")
def uninterrupted(new_workspace, tmp_path_factory):
    workspace = new_workspace(tmp_path_factory.mktemp("whole"), *SETTINGS)
    commands.run(workspace)
    return results_of(workspace.folder)


@pytest.mark.slow
def test_kills_at_twenty_points_across_the_stages(new_workspace, uninterrupted, tmp_path):
    new_workspace(tmp_path, *SETTINGS)
    stages, steps = [], 9
    while code := subprocess.run(
        [sys.executable, "-c", KILLING, str(steps), "run"], cwd=tmp_path
    ).returncode:
        assert code == -signal.SIGKILL and len(stages) < 100
        stages.append((tmp_path / ".running").read_text("utf-8"))
        steps = steps + 3 if stages[-3:] == stages[-1:] * 3 else 9 + len(stages) % 2
    assert len(stages) >= 20
    assert {"prepare", "lm", "iter0", "bitext", "iter1", "pretrain", "nmt+iter1"} <= {
        x.split(".")[0] for x in stages
    }
    assert results_of(tmp_path) == uninterrupted


def test_a_full_disk_ctrl_c_and_a_kill(new_workspace, uninterrupted, tmp_path):
    new_workspace(tmp_path, *SETTINGS)
    for size in (20_000, 300_000):  # past this limit a write fails as it does on a full disk
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))  # noqa: B023, E731
        error = hybrid_mt("run", cwd=tmp_path, succeeds=False, preexec_fn=limit).stderr
        assert error.splitlines()[-1].startswith("Error: ")
    for stage, stop in (("iter2", signal.SIGINT), ("nmt+iter1", signal.SIGKILL)):
        # A shell makes its background jobs, and so their children, ignore Ctrl-C.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with subprocess.Popen(
            [*COMMAND, "run"], cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=heed
        ) as process:
            assert f"{stage} ...\n".encode() in process.stderr
            time.sleep(0.1)
            process.send_signal(stop)
            assert b"Traceback" not in process.stderr.read()
        assert process.returncode
    hybrid_mt("run", cwd=tmp_path)
    assert results_of(tmp_path) == uninterrupted


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads /proc")
def test_what_windows_forbids_is_never_needed(new_workspace, tmp_path, monkeypatch):
    def checked(rename):
        def check(source, target):
            mapped = Path("/proc/self/maps").read_text()
            if f"{source}/" in mapped or f"{target}\n" in mapped:
                raise PermissionError(source)
            renamed.append(source)
            rename(source, target)

        return check

    renamed = []
    monkeypatch.setattr(os, "rename", checked(os.rename))
    monkeypatch.setattr(os, "replace", checked(os.replace))
    commands.run(new_workspace(tmp_path, dev=False))
    assert len(renamed) > 50 and not any(path.is_symlink() for path in tmp_path.rglob("*"))


def test_workers_are_safe_under_spawn_in_a_script_with_no_main_guard(
    new_workspace, uninterrupted, tmp_path
):
    new_workspace(tmp_path, *SETTINGS, "threads=2")
    (tmp_path / "script.py").write_text(
        "import multiprocessing; multiprocessing.set_start_method('spawn')\n"
        "from hybrid_mt import Workspace\n"
        "from hybrid_mt.pipeline import commands\n"
        "from hybrid_mt.text import preparation\n"
        "preparation._BLOCK_BYTES = 50_000\n"
        "commands.prepare(Workspace())\n"
    )
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)
    corpora = {name: x for name, x in results_of(tmp_path).items() if "corpus" in name}
    assert corpora and corpora.items() <= uninterrupted.items()


def test_kernels_are_cached_when_the_packages_folder_cannot_be_written(tmp_path):
    package = Path(files.__file__).parents[1]
    shutil.copytree(package, tmp_path / "hybrid_mt", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "hybrid_mt/runtime/__pycache__").touch()  # permissions would not stop root
    script = "from hybrid_mt.runtime.hashing import table_size as f\n"
    script += "f(3); print(len(f.stats.cache_hits))"
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    hits = [
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
        for _ in range(2)
    ]
    assert hits == [b"0\n", b"1\n"]
