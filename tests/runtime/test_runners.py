"""The same promises hold for a local tool and for one in a real container."""

import io
import os
import re
import shutil
import subprocess
import tarfile
import time
from pathlib import Path

import pytest

from hybrid_mt.runtime.containers import ContainerRunner, connect
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.runners import LocalRunner


@pytest.fixture(scope="module")
def image():
    """A few of this machine's programs, imported as an image."""
    programs = [shutil.which(name) for name in ("sh", "ls", "id", "sleep")]
    libraries = re.findall(r"\s(/\S+) \(", subprocess.check_output(["ldd", *programs], text=True))
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as files:
        for path in {*programs, *libraries}:
            files.add(path)
    client = connect()
    client.api.import_image_from_data(archive.getvalue(), repository="hybrid-mt-test")
    yield "hybrid-mt-test"
    client.images.remove("hybrid-mt-test")


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path / "a b'c\"é,$(d):e").mkdir()
    return folder


@pytest.fixture(params=["local", pytest.param("container", marks=pytest.mark.docker)])
def runner(request, root):
    if request.param == "local":
        return LocalRunner(root)
    return ContainerRunner(root, request.getfixturevalue("image"))


def test_a_script_that_pastes_paths_into_a_shell_line_works(runner, root):
    runner.run(
        "sh", ["sh", "-c", 'eval "echo $X > $0"', root / "out"], root, root / "log", {"X": "hi"}
    )
    assert (root / "out").read_text() == "hi\n"


def test_a_failure_gives_the_tool_its_code_its_last_lines_and_the_log(runner, root):
    with pytest.raises(HybridMTError) as error:
        runner.run(
            "tool", ["sh", "-c", "echo out of luck >&2; exit 3"], root, root / "logs" / "log"
        )
    assert str(error.value).startswith(f"tool failed with exit code 3; its log, {root}/logs/log,")
    assert str(error.value).endswith("\n  out of luck")


def test_missing_programs_are_named(runner):
    assert runner.missing(["sh", "/no/moses"]) == ["/no/moses"]


def test_ctrl_c_stops_a_tool_and_its_children(runner, root):
    def interrupt():
        if (root / "beats").exists():
            raise KeyboardInterrupt

    script = "(while :; do echo >> beats; sleep 0.05; done) & wait"
    with pytest.raises(KeyboardInterrupt):
        runner.run("sh", ["sh", "-c", script], root, root / "log", meanwhile=interrupt)
    time.sleep(0.2)
    beats = (root / "beats").read_text()
    time.sleep(0.3)
    assert (root / "beats").read_text() == beats
    if isinstance(runner, ContainerRunner):
        assert connect().containers.list(all=True, filters={"ancestor": "hybrid-mt-test"}) == []


@pytest.mark.docker
def test_a_container_has_the_users_id_no_network_and_only_the_workspace(root, image):
    seen = []

    def inspect():
        running = connect().containers.list(filters={"ancestor": image})
        seen.extend(container.attrs for container in running)
        (root / "seen").touch()

    script = "id -u > user; ls /sys/class/net > network; until [ -e seen ]; do sleep 0.05; done"
    ContainerRunner(root, image).run(
        "sh", ["sh", "-c", script], root, root / "log", meanwhile=inspect
    )
    assert int((root / "user").read_text()) == os.getuid()
    assert "eth0" not in (root / "network").read_text()
    assert seen[0]["Config"]["User"] == f"{os.getuid()}:{os.getgid()}"
    assert seen[0]["HostConfig"]["NetworkMode"] == "none"
    assert [Path(mount["Source"]) for mount in seen[0]["Mounts"]] == [root]


@pytest.mark.docker
def test_a_missing_image_says_how_to_get_it(root):
    with pytest.raises(HybridMTError, match="hybrid-mt image build"):
        ContainerRunner(root, "hybrid-mt-absent")


def test_docker_host_is_honoured(root, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    with pytest.raises(HybridMTError, match=r"none\.sock"):
        ContainerRunner(root, "hybrid-mt")
