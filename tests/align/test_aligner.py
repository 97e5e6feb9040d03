from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from support import corpus, hybrid_mt, links

from hybrid_mt.align import aligner as aligner_module
from hybrid_mt.align.aligner import Aligner
from hybrid_mt.align.bitext_file import read_pairs
from hybrid_mt.align.evaluation import quality, read_gold
from hybrid_mt.align.links import read_links
from hybrid_mt.align.settings import AlignSettings
from hybrid_mt.align.symmetrization import symmetrize
from hybrid_mt.pipeline.demo.grammar import distinct_pairs
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text.tokens import tokenize


def align(source, target, settings, threads=0):
    with TemporaryDirectory() as folder:
        return aligner_module.align(
            source, target, settings, Path(folder) / "shards", Workers(threads)
        )


SIDES = [tokenize(side, "de") for side in zip(*distinct_pairs(300, 1), strict=True)]
TEXT = "".join(f"{' '.join(de)} ||| {' '.join(cs)}\n" for de, cs in zip(*SIDES, strict=True))
CROSSED = "weil Anna Brot isst ||| protože Anna jí chléb\n"


@pytest.mark.parametrize("model", ["ibm1", "ibm2", "hmm"])
def test_likelihood_never_falls_under_plain_em(model):
    plain = AlignSettings(model, iterations=10, agreement=False, prefixes=(), spelling=0)
    likelihoods = np.array(Aligner(*SIDES, plain).train()[-10:])
    assert (np.diff(likelihoods[model == "ibm1" :], axis=0) > 0).all()


@pytest.mark.parametrize("model", ["ibm1", "ibm2", "hmm", "ibm3"])
def test_threads_change_nothing(model):
    one, three = (align(*SIDES, AlignSettings(model), threads) for threads in (1, 3))
    assert list(one.lists()) == list(three.lists())
    assert one.lengths.min() > 0


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("intersection", "00"),
        ("grow-diag", "00 11"),
        ("grow-diag-final-and", "00 11 33"),
        ("grow-diag-final", "00 11 33 50"),
        ("union", "00 11 33 50"),
        ("reverse", "00 50"),
    ],
)
def test_combinations(method, expected):
    found = symmetrize(links([(0, 0), (1, 1), (3, 3)]), links([(0, 0), (5, 0)]), method)
    assert " ".join(f"{i}{j}" for i, j in found.values) == expected


def test_grow_diag_final_and_is_symal(reference):
    forward, reverse, symal = (
        read_links(reference / f"extract/{name}.align")
        for name in ("forward", "reverse", "symmetrized")
    )
    ours = symmetrize(forward, reverse, "grow-diag-final-and")
    assert list(ours.lists()) == [sorted(row) for row in symal.lists()]


def test_error_rate_with_sure_and_possible_links(tmp_path):
    (tmp_path / "gold").write_text("0-0 1?1 2-2\n0p0\n")
    found = links([(0, 0), (1, 1), (2, 1)], [(0, 0)], [(5, 5)])
    assert quality(found, read_gold(tmp_path / "gold")) == pytest.approx((1 - 4 / 6, 3 / 4, 1 / 2))


@pytest.mark.parametrize(("language", "eflomal"), [("sl", 0.299), ("nl", 0.146)])
def test_the_default_is_a_fifth_better_than_eflomal(test_data, language, eflomal):
    folder = test_data / "data/alignment"
    found = align(*read_pairs(folder / f"en-{language}.txt"), AlignSettings())
    assert quality(found, read_gold(folder / f"en-{language}.gold")).aer < 0.8 * eflomal


def test_empty_lines_keep_their_place_and_two_files_are_the_same(tmp_path):
    text = f"\nnur ||| \n{CROSSED}{TEXT}"
    lines = hybrid_mt("align", stdin=text).stdout.split("\n")
    assert (lines[:3], len(lines)) == (["", "", "0-0 1-1 2-3 3-2"], 304)
    for side in (0, 2):
        (tmp_path / str(side)).write_text(
            "".join(line.partition("|||")[side] + "\n" for line in text.splitlines()), "utf-8"
        )
    assert hybrid_mt("align", tmp_path / "0", tmp_path / "2").stdout.split("\n") == lines


def test_a_saved_model_aligns_new_text(tmp_path):
    trained = hybrid_mt("align", "--save", tmp_path / "model", stdin=TEXT).stdout
    applied = hybrid_mt(
        "align", "--load", tmp_path / "model", stdin=TEXT + CROSSED.replace("Anna", "Zoë")
    )
    assert applied.stdout == trained + "0-0 1-1 2-3 3-2\n"
    grid = hybrid_mt("align", "--load", tmp_path / "model", "--show", 1, stdin=CROSSED).stdout
    assert grid.splitlines()[3:] == [
        "     │ │ │ chléb",
        "weil ■ · · ·",
        "Anna · ■ · ·",
        "Brot · · · ■",
        "isst · · ■ ·",
    ]


def test_a_text_of_empty_pairs_has_no_links():
    assert list(align(corpus("", "a"), corpus("", ""), AlignSettings()).lists()) == [[], []]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a ||| b\na\tb\n", "line 2: expected 'source ||| target'"),
        ("a " * 1001 + "||| b", "limit is 1,000"),
    ],
    ids=["no separator", "too long"],
)
def test_bad_input_is_named(text, message):
    assert message in hybrid_mt("align", stdin=text, succeeds=False).stderr


def test_a_large_bitext_is_aligned_in_shards(monkeypatch):
    def found():
        rows = enumerate(align(*SIDES, AlignSettings()).lists())
        return {(row, *link) for row, its in rows for link in its}

    whole = found()
    monkeypatch.setattr(
        aligner_module, "_CELLS_PER_SHARD", int(SIDES[0].rows.lengths @ SIDES[1].rows.lengths) // 2
    )
    assert 0.85 < len(found() & whole) / len(whole) < 1
