import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import hybrid_mt

from hybrid_mt import HybridMTError, Translator, Workspace
from hybrid_mt.pipeline import commands
from hybrid_mt.pipeline.configuration import validated
from hybrid_mt.pipeline.creation import create_workspace
from hybrid_mt.pipeline.evaluation import evaluate
from hybrid_mt.pipeline.recipes import read_recipe
from hybrid_mt.pipeline.stage import in_order, last_finished
from hybrid_mt.pipeline.stages.nmt import Request, neural
from hybrid_mt.pipeline.stages.text import texts
from hybrid_mt.runtime.files import read_json

DOCS = Path(__file__).parents[2] / "docs"
TINY = [
    "embeddings.dimensions=8", "embeddings.buckets=100", "embeddings.epochs=1", "mapping.epochs=1",
    "mapping.epoch_size=64", "mapping.restarts=0", "model.width=16", "model.feed_forward=16",
    "nmt.updates=2", "curriculum.fine_tuning_updates=2", "search.beam=1", "tuning.sentences=20",
]  # fmt: skip


@pytest.mark.parametrize(
    ("section", "values"),
    [
        ("compounds", {"min_size": 4, "min_count": 5, "max_count": 1000}),
        ("embeddings", {"dimensions": 300, "words": 200_000}),
        ("lexicon", {"method": "embeddings", "candidates": 100}),
        ("subwords", {"merges": 32_000}),
        (
            "model",
            {"width": 1024, "heads": 8, "feed_forward": 4096, "dropout": 0.1, "norm": "post"},
        ),
        ("model", {"encoder_layers": 6, "decoder_layers": 6}),
        ("pretrain", {"streams": 32, "stream_tokens": 256, "chosen": 0.15, "masked": 0.8}),
        ("nmt", {"batch_tokens": 1600, "drop": 0.1, "shuffle": 3, "mask": 0.1}),
    ],
)
def test_the_recipe_has_the_papers_values(section, values):
    settings = validated({**read_recipe("wmt19"), "languages": ["de", "cs"]})
    assert values.items() <= vars(getattr(settings, section)).items()


def test_each_stage_gets_the_years_of_table_1(tmp_path):
    for year in (2012, 2013, 2017, 2018):
        for code in ("de", "cs"):
            (tmp_path / f"news.{year}.{code}").write_text(f"{year} {code}\n" * 30)
    mono = [tmp_path / "news.*.de", tmp_path / "news.*.cs"]
    workspace = create_workspace(tmp_path, ["de", "cs"], mono, dev=mono, recipe="wmt19")
    workspace.build(text.stage for text in texts(workspace).values())

    def years(use):
        return [
            sorted({int(line[0]) for line in text.corpus()})
            for text in texts(workspace, use).values()
        ]

    assert years("lexicon") == years("lm") == [[2012, 2013, 2017, 2018]] * 2
    assert years("pbt") == [[2018], [2018]]
    assert years("pretrain") == [[2017, 2018], [2012, 2013, 2017, 2018]]
    assert years("nmt") == [[2018], [2013, 2017, 2018]]


@pytest.mark.parametrize(
    ("request_", "chain", "denoising", "split"),
    [
        (Request(), "pretrain nmt", True, False),
        (Request("iter0"), "pretrain nmt nmt+iter0", False, True),
        (Request(None, "nmt+iter0"), "pretrain nmt nmt+iter0 nmt+iter0+none", False, True),
        (Request("iter1", "nmt+iter0"), "pretrain nmt nmt+iter0 nmt+iter0+iter1", False, True),
        (Request("iter0", "pretrain", "early"), "pretrain early", False, True),
        (
            Request(None, Request("iter0", "pretrain", "early")),
            "pretrain early early+none",
            True,
            True,
        ),
    ],
)
def test_the_curricula(new_workspace, tmp_path, request_, chain, denoising, split):
    stage = neural(new_workspace(tmp_path, recipe="wmt19"), request_)
    assert [s.name for s in in_order([stage]) if "model" in s.settings] == chain.split()
    assert stage.settings["denoising"] == denoising
    needs = [s.name for s in stage.needs]
    assert ("compounds.de" in needs) == split
    assert [name[-5:] for name in needs if name.startswith("bitext")] == ["de-cs"] * bool(
        request_.with_pbt
    )


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (Request("best"), "such as iter1"),
        (Request(start="iter1"), "no neural system 'iter1'"),
        (Request(name="../x"), "cannot name"),
        (Request(start="nmt", name="nmt"), "from itself"),
    ],
)
def test_impossible_curricula_are_refused(trained, request_, message):
    with pytest.raises(HybridMTError, match=message):
        neural(Workspace(trained), request_)


def test_reproduce_scores_every_row_and_carries_on_after_a_failed_lexicon(new_workspace, tmp_path):
    new_workspace(tmp_path, *TINY, "threads=1", recipe="wmt19-small")
    result = hybrid_mt("reproduce", "--json", cwd=tmp_path)
    assert "lexicon has failed" in result.stderr
    assert result.stderr.count("pretrain took") == result.stderr.count("\nnmt took") == 1
    rows = json.loads(result.stdout)
    assert list(rows[0]) == ["table", "row", "test_set", "bleu", "paper_bleu"]
    assert [row["table"] for row in rows] == [2] * 5 + [3] * 5 + [4] * 6
    assert [row["bleu"] is None for row in rows] == [False] * 10 + [True] * 6
    assert [row["paper_bleu"] for row in rows[4:10]] == [8.4, 17.0, 18.5, 18.3, 18.8, 19.1]
    assert all(
        f"`{name}`" in (DOCS / "paper.md").read_text("utf-8")
        for name in Workspace(tmp_path).finished_systems()
    )


def test_german_comes_back_as_whole_words(copy):
    # Parts of five letters or more: the sample's "Lehrer" and "Zimmer".
    for code, line in (
        ("de", "Der Mann wartet {} im Lehrerzimmer.\n"),
        ("cs", "Muž čeká {} v učitel pokoji.\n"),
    ):
        (copy / f"real.{code}").write_text("".join(map(line.format, range(4))), "utf-8")
    overrides = [
        "data.mono.de=['data/mono.de', 'real.de']",
        "compounds.languages=['de']",
        "pbt.iterations=1",
    ]
    workspace = Workspace(
        copy, [*overrides, "data.parallel.de=real.de", "data.parallel.cs=real.cs"]
    )
    commands.pbt(workspace)
    assert "Lehrerzimmer" not in texts(workspace)["de"].corpus().words
    assert "Lehrerzimmer" in Translator(workspace, to="de", system="iter1").translate(
        "Muž čeká v učitel pokoji."
    )


@pytest.mark.slow
def test_a_tiny_model_without_phrase_based_data_beats_copying(sample, tmp_path):
    workspace = create_workspace(
        tmp_path, ["de", "cs"], sample["mono"], sample["dev"], sample["test"], "demo"
    )
    commands.nmt(workspace, Request())
    scores = {(row["system"], row["direction"]): row for row in evaluate(workspace)["scores"]}
    for direction in ("de-cs", "cs-de"):
        for metric in ("bleu", "chrf"):
            assert scores["nmt", direction][metric] > scores["copy", direction][metric] + 1
    last = read_json(last_finished(tmp_path / "systems/nmt") / "training.json")["validations"][-1]
    assert last["copy rate"] < 0.2 and last["wrong language"] < 0.1


def test_the_page_of_settings_is_current():
    written = subprocess.check_output([sys.executable, "-X", "utf8", DOCS / "write_settings.py"])
    assert written.decode() == (DOCS / "settings.md").read_text("utf-8")
