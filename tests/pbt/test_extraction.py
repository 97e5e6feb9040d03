import io
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import corpus, hybrid_mt, lines_of, links

from hybrid_mt.align.links import Bitext, read_links
from hybrid_mt.pbt.embedded.phrase_scores import extract_table
from hybrid_mt.pbt.settings import ExtractSettings
from hybrid_mt.pbt.table_file import read_table, write_table
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.reading import read_lines


def entries(lines):
    rows = (line.split(" ||| ") for line in lines)
    return {(row[0], row[1]): np.array(row[2].split(), float) for row in rows}


def text_of(table):
    write_table(table, file := io.BytesIO())
    return file.getvalue().decode()


def extracted(bitext, settings, workers=None):
    with TemporaryDirectory() as folder:
        parts = extract_table(bitext, settings, Path(folder) / "scratch", workers or Workers())
        return "".join(map(text_of, parts))


def consistent_pairs(source, target, aligned, limit):
    """The definition, by brute force: each pair with its inner alignment."""
    for i, end_i in combinations(range(len(source) + 1), 2):
        for j, end_j in combinations(range(len(target) + 1), 2):
            if max(end_i - i, end_j - j) <= limit:
                touching = [(a, b) for a, b in aligned if i <= a < end_i or j <= b < end_j]
                if touching and all(i <= a < end_i and j <= b < end_j for a, b in touching):
                    inner = frozenset((a - i, b - j) for a, b in touching)
                    yield (" ".join(source[i:end_i]), " ".join(target[j:end_j])), inner


def test_the_table_is_moses(reference):
    files = [
        reference / "extract" / name for name in ("bitext.de", "bitext.cs", "symmetrized.align")
    ]
    ours = entries(hybrid_mt("extract", *files, "--smoothing", "none").stdout.splitlines())
    theirs = entries(read_lines(reference / "extract/phrase-table.gz"))
    assert ours.keys() == theirs.keys()
    alignments = defaultdict(Counter)
    for sentence in zip(*map(Corpus.read, files[:2]), read_links(files[2]).lists(), strict=True):
        for pair, inner in consistent_pairs(*sentence, 5):
            alignments[pair][inner] += 1
    for pair, scores in theirs.items():
        counts = sorted(alignments[pair].values())
        compared = [0, 2] if counts[-2:-1] == counts[-1:] else [0, 1, 2, 3]  # a tie
        assert np.abs(ours[pair] / scores - 1)[compared].max() < 1e-3, pair


@given(
    st.sets(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1, max_size=4),
    st.integers(5, 6),
)
def test_pairs_are_the_consistent_ones(aligned, limit):
    bitext = Bitext(corpus("", "a b c d e"), corpus("q", "w x y z"), links([], list(aligned)))
    found = entries(extracted(bitext, ExtractSettings(limit, "none")).splitlines())
    assert found.keys() == dict(consistent_pairs("abcde", "wxyz", aligned, limit)).keys()


@pytest.mark.parametrize(
    ("smoothing", "expected"),
    [("none", 1 / 3), ("good-turing", 2 * 1.1 / 3.1 / 3), ("kneser-ney", 0.7 / 3)],
)
def test_smoothing(smoothing, expected):
    bitext = Bitext(corpus(*"aaabc"), corpus(*"xxyzw"), links(*[[(0, 0)]] * 5))
    table = entries(extracted(bitext, ExtractSettings(5, smoothing)).splitlines())
    assert table["a", "y"][2] == pytest.approx(expected)


@pytest.mark.parametrize("smoothing", ["good-turing", "kneser-ney"])
def test_shards_memory_and_threads_change_nothing(sample, monkeypatch, smoothing):
    source, target = map(Corpus.read, sample["dev"])
    diagonals = (
        [(i, i) for i in range(min(map(len, x))) if i % 3] for x in zip(source, target, strict=True)
    )
    bitext, settings = Bitext(source, target, links(*diagonals)), ExtractSettings(7, smoothing)
    whole = extracted(bitext, settings, Workers(1))
    monkeypatch.setattr("hybrid_mt.pbt.embedded.phrase_scores._TOKENS_PER_SHARD", 200)
    assert extracted(bitext, settings, Workers(2, 1e-3)) == whole


def test_a_link_outside_its_sentence_is_refused():
    with pytest.raises(HybridMTError, match="Line 2 of the alignment"):
        Bitext(corpus("a", "b"), corpus("x", "y"), links([(0, 0)], [(0, 1)]))


def test_tables_are_read_in_any_order_and_without_links(tmp_path):
    (tmp_path / "t").write_text(
        "a ||| x ||| 0.5\nb c ||| y ||| 1e-7 ||| 1-0 ||| 1 1 1\n\na ||| z w ||| .25\n"
    )
    table = read_table(tmp_path / "t", 1)
    assert sorted(lines_of(table.source)) == ["a", "b c"]
    lines = ["a ||| x ||| 0.5 ||| ", "a ||| z w ||| 0.25 ||| ", "b c ||| y ||| 1e-07 ||| 1-0"]
    assert sorted(text_of(table).splitlines()) == lines


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a ||| x", "with 1 scores"),
        ("a ||| x ||| p", "not a number"),
        ("a ||| x ||| 1 ||| 0", "not a link"),
    ],
)
def test_a_broken_table_is_named_with_its_line(tmp_path, line, message):
    (tmp_path / "t").write_text(f"a ||| x ||| 1\n{line}\n")
    with pytest.raises(HybridMTError, match=f"line 2: .*{message}"):
        read_table(tmp_path / "t", 1)
