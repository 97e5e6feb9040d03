import bz2
import gzip
import lzma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.fields import read_fields
from hybrid_mt.text.reading import even_sample, read_blocks, read_lines
from hybrid_mt.text.writing import put_float

CLEAN = "žena čte\n\nein Mann\n".encode()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("plain", CLEAN),
        ("bom", b"\xef\xbb\xbf" + CLEAN),
        ("crlf", CLEAN.replace(b"\n", b"\r\n")),
        ("unfinished", CLEAN[:-1]),
        ("a.gz", gzip.compress(CLEAN, mtime=0)),
        ("a.xz", lzma.compress(CLEAN)),
        ("a.bz2", bz2.compress(CLEAN)),
    ],
)
def test_files_as_people_save_them(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert list(read_lines(tmp_path / name)) == ["žena čte", "", "ein Mann"]
    assert list(Corpus.read(tmp_path / name)) == [["žena", "čte"], [], ["ein", "Mann"]]
    assert [block.first_line for block in read_blocks(tmp_path / name, size=5)] == [1, 2]


def test_only_a_line_feed_ends_a_line(tmp_path):
    (tmp_path / "a").write_bytes("a\u2028b\x85c\x0cd\re\n".encode())
    assert list(read_lines(tmp_path / "a")) == ["a\u2028b\x85c\x0cd\re"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a", "ok\nžena\n".encode("cp1250"), "line 2: this is not UTF-8"),
        ("a", "ok\n".encode("utf-16-le"), "line 1: this is not UTF-8"),
        ("a.gz", gzip.compress(CLEAN, mtime=0)[:-9], "cannot be read"),
        ("a.gz", gzip.compress(CLEAN, mtime=0)[:10] + b"\xff" * 40, "cannot be read"),
        ("a.xz", CLEAN, "cannot be read"),
    ],
)
def test_unreadable_files_are_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(HybridMTError, match=message):
        list(read_lines(tmp_path / name))


@given(st.floats(1e-40, 1e7), st.sampled_from([1, -1]))
def test_numbers_survive_writing_and_reading(tmp_path_factory, size, sign):
    out, path = np.zeros(32, np.uint8), tmp_path_factory.getbasetemp() / "number"
    path.write_bytes(out[: put_float(out, 0, sign * size)].tobytes())
    assert float(path.read_bytes()) == pytest.approx(sign * size, rel=1e-7, abs=0)
    read = next(read_fields(path)).numbers(np.array([0]))[0]
    assert read == pytest.approx(float(path.read_bytes()), rel=1e-12, abs=0)


@pytest.mark.parametrize("lines", [0, 7, 8, 9, 15, 16, 17, 100, 1000])
def test_a_sample_is_evenly_spaced_over_the_whole_text(lines):
    text = [x for n in range(lines) for x in (str(n), " ")]
    sample = list(map(int, even_sample(text, 4)))
    stride = sample[1] if lines else 1
    assert sample == list(range(0, lines, stride)) and min(lines, 4) <= len(sample) < 8
