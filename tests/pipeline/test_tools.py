"""The pipeline on the real Moses and the real fairseq."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support import COMMAND, hybrid_mt, snapshot

from hybrid_mt import HybridMTError, Translator, Workspace
from hybrid_mt.pipeline import commands
from hybrid_mt.pipeline.image import write_context
from hybrid_mt.pipeline.stage import last_finished
from hybrid_mt.pipeline.status import status
from hybrid_mt.runtime.files import read_json
from hybrid_mt.text.reading import read_lines

AWKWARD = "Zoë | [x] <s> <unk> & a ||| b"


def translations(folder, engine, lines):
    workspace = Workspace(folder, [f"pbt.engine={engine}", "decode.beam=500"])
    return Translator(workspace, to="cs", system="iter1").translate(lines)


def agreement_of_engines(folder):
    lines = [*read_lines(folder / "data/test.de"), "", AWKWARD]
    ours, theirs = (translations(folder, engine, lines) for engine in ("embedded", "moses"))
    assert ours[-2] == theirs[-2] == ""
    assert sorted(theirs[-1].lower().split()) == sorted(AWKWARD.lower().split())
    return sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(lines)


@pytest.mark.moses
def test_each_engine_decodes_the_others_models(copy):
    assert agreement_of_engines(copy) > 0.95
    embedded = status(Workspace(copy))["systems"]["iter1"]
    with (copy / "data/mono.cs").open("a", encoding="utf-8") as file:
        file.write(f"{AWKWARD}\n" * 3)
    hybrid_mt("pbt", "--iterations", 1, "--engine", "moses", "-w", copy)
    moses = status(Workspace(copy))["systems"]["iter1"]
    assert (moses["engine"], moses["state"]) == ("moses", "finished")
    assert moses["dev_bleu"]["de-cs"] > 0.8 * embedded["dev_bleu"]["de-cs"]
    assert agreement_of_engines(copy) > 0.95
    logs = {path.stem for path in (copy / moses["path"] / "logs").iterdir()}
    assert logs == {"train-model.perl", "moses", "extractor", "mert"}


@pytest.mark.moses
def test_mert_moses_pl_and_lexicalized_reordering(copy):
    overrides = [
        "moses.mert_script=true",
        "extract.reordering=true",
        "pbt.engine=moses",
        "pbt.iterations=1",
        "tuning.rounds=2",
    ]
    commands.pbt(Workspace(copy, overrides))
    folder = last_finished(copy / "systems/iter1")
    assert "--predictable-seeds" in (folder / "logs/mert-moses.pl.log").read_text("utf-8")
    weights = next(
        x for x in read_lines(folder / "de-cs/moses.ini") if x.startswith("LexicalReordering0=")
    )
    assert len(set(weights.split()[1:])) > 1
    assert translations(copy, "last", "Der Mann liest das Buch.") == "Muž čte knihu."
    with pytest.raises(HybridMTError, match="has no LexicalReordering"):
        translations(copy, "embedded", "Der Mann liest das Buch.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pbt", "--engine", "moses", "--set", "moses.home=/no/moses"], "/no/moses/bin/lmplz"),
        (
            ["run", "--trainer", "fairseq", "--set", "fairseq.python=/no/python"],
            "no interpreter /no/python",
        ),
        (
            ["nmt", "--trainer", "fairseq", "--set", f"fairseq.python={sys.executable}"],
            "has no fairseq",
        ),
        (["pbt", "--set", "extract.reordering=true"], "needs `--engine moses`"),
    ],
)
def test_missing_tools_are_reported_before_any_work(new_workspace, tmp_path, arguments, message):
    new_workspace(tmp_path)
    before = snapshot(tmp_path)
    assert message in hybrid_mt(*arguments, cwd=tmp_path, succeeds=False).stderr
    assert snapshot(tmp_path) == before


def test_doctor_says_how_to_get_what_is_missing(tmp_path):
    nowhere = {"MOSES_HOME": "", "FAIRSEQ_PYTHON": "", "DOCKER_HOST": f"unix://{tmp_path}/none"}
    lines = hybrid_mt("doctor", cwd=tmp_path, env={**os.environ, **nowhere}).stdout.splitlines()
    assert [line.split()[2] for line in lines[1:6]] == ["yes", "no", "yes", "no", "yes"]
    assert "hybrid-mt image build" in lines[2] and "micromamba create" in lines[4]


@pytest.mark.fairseq
def test_fairseq_resumes_after_a_kill_and_leaves_an_ordinary_system(copy):
    arguments = [
        "nmt",
        "--with-pbt",
        "iter1",
        "--from",
        "scratch",
        "--trainer",
        "fairseq",
        "-w",
        str(copy),
    ]
    arguments += ["--set", "nmt.updates=120", "--set", "nmt.validate_every=30"]
    with subprocess.Popen([*COMMAND, *arguments]) as process:
        while not list(
            copy.glob("systems/*/*.partial/scratch/fairseq/checkpoints/checkpoint_last.pt")
        ):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    hybrid_mt(*arguments)
    folder = last_finished(copy / "systems/nmt+iter1")
    assert "Loaded checkpoint" in (folder / "logs/fairseq.log").read_text("utf-8")
    validations = read_json(folder / "training.json")["validations"]
    assert [entry["update"] for entry in validations] == [30, 60, 90, 120]
    assert validations[-1]["loss"] < validations[0]["loss"]
    assert status(Workspace(copy))["systems"]["nmt+iter1"]["trainer"] == "fairseq"
    assert Translator(copy, to="cs", system="nmt+iter1").translate("Der Mann liest.").endswith(".")


def test_the_images_build_context_is_a_whole_project(tmp_path):
    write_context(tmp_path)
    for name in (
        "docker/Dockerfile",
        "hybrid_mt/moses_configs/word-based.ini",
        "hybrid_mt/pipeline/recipes/wmt19.toml",
    ):
        assert (tmp_path / name).is_file()
    assert "sacremoses" in (tmp_path / "pyproject.toml").read_text()
