"""The manual's commands, and installing as it says."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, QUICK
from typer.main import get_command

from hybrid_mt.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_is_understood_and_every_link_leads_somewhere(page):
    for arguments in re.findall(r"(?<!`)hybrid[-_]mt ([^|>&#\n]*)", "\n".join(blocks(page, "sh"))):
        command, words = get_command(app), shlex.split(arguments)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("hybrid-mt", words)
    for file, anchor in re.findall(r"\]\(([\w/.]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        text = (page.parent / (file or page.name)).read_text("utf-8").lower().replace("'", "")
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text.replace("-", " ")


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_tutorial(sample, tmp_path):
    for path, name in zip(sample["mono"], ("german.txt", "czech.txt"), strict=True):
        shutil.copy(path, tmp_path / name)
    for path in (*sample["dev"], *sample["test"]):
        shutil.copy(path, tmp_path)
    quick = shlex.join(f"--set={setting}" for setting in QUICK)
    more = f"$([ $1 = init ] && echo --recipe demo {quick})"
    command = f'hybrid-mt() {{ {shlex.join(COMMAND)} "$@" {more}; }}'
    page = ROOT / "docs/tutorial.md"
    script = "\n".join([command, *blocks(page, "sh")])
    shown = subprocess.check_output(
        ["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, stdin=subprocess.DEVNULL
    )
    shown += subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", *blocks(page, "python")], cwd=tmp_path
    )
    assert shown.decode().count("Muž čte knihu.\n") == 3


@pytest.mark.slow
@pytest.mark.parametrize(("python", "source"), [("python3.10", "wheel"), ("python3.11", "git")])
def test_the_demo_runs_where_the_package_is_installed(tmp_path, python, source):
    """The environment borrows the interpreter's torch, to spare gigabytes of download."""
    if not shutil.which(python) or subprocess.run([python, "-c", "import torch"]).returncode:
        pytest.skip(f"needs {python} with torch on the PATH")
    torch_home = subprocess.check_output(
        [python, "-c", "import torch; print(torch.__path__[0])"], text=True
    )
    subprocess.run([python, "-m", "venv", tmp_path / "env"], check=True)
    for part in Path(torch_home.strip()).parent.glob("*torch*"):
        if part.name.startswith(("torch-", "torchgen", "functorch")) or part.name == "torch":
            (next(tmp_path.glob("env/lib/*/site-packages")) / part.name).symlink_to(part)
    pip, target = [tmp_path / "env/bin/python", "-m", "pip", "--quiet"], f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", target], cwd=tmp_path, check=True)
        (target,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", target], check=True)
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    shown = subprocess.check_output(
        [tmp_path / "env/bin/hybrid-mt", "demo"], cwd=tmp_path, env=environment
    )
    assert b"nmt+iter" in shown and (tmp_path / "hybrid-mt-demo/report.html").exists()
    assert list(tmp_path.glob("env/lib/*/site-packages/hybrid_mt/lm/__pycache__/*.nbi"))
