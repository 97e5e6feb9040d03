"""Whatever is done to a file, its reader takes it or names the fault; it never crashes."""

import contextlib
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import corpus, hybrid_mt, write_lm

from hybrid_mt.lexicon.dictionary import read_dictionary
from hybrid_mt.lexicon.embeddings import read_embeddings
from hybrid_mt.lexicon.settings import EmbeddingSettings
from hybrid_mt.pbt.embedded.decoder import Decoder
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.addresses import MaskedLine
from hybrid_mt.text.casing import Truecaser
from hybrid_mt.text.codec import Codec

SCRAPS = [
    "",
    " ",
    "\n",
    "\t",
    "|||",
    "-",
    "=",
    "[",
    "\\",
    '"',
    "0",
    "9",
    "1e99",
    "nan",
    "x",
    "<s>",
    "\xa0",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 9), st.sampled_from(SCRAPS)), max_size=3
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readers")
    write_lm(corpus("x y", "y x x"), 3, folder / "lm")
    (folder / "table").write_text(
        "a ||| x ||| 0.5 ||| 0-0\nb ||| y ||| 1 ||| 0-0\na b ||| y x ||| .1 ||| 0-1\n"
    )
    values = {"scores": 1, "score_weights": 1, "table_limit": 5, "order": 3, "distortion_limit": 2}
    MosesIni.render("phrase-based.ini", folder / "moses.ini", table="table", lm="lm", **values)
    (folder / "vec").write_text("2 2\na 1 0.5\nb -1 2\n")
    (folder / "dictionary").write_text('a\tx\n"b c"\ty\nd z\n')
    return folder


def read(folder, name):
    if name == "vec":
        return read_embeddings(folder / name, corpus("a b"), EmbeddingSettings()).vectors
    if name == "dictionary":
        pairs = read_dictionary(folder / name, ["de", "cs"])
        return np.array([len(word) for pair in pairs for word in pair])
    return Decoder(MosesIni.read(folder / "moses.ini"), 10, 1).decode(corpus("a b c"), 2).scores


@pytest.mark.parametrize("name", ["lm", "table", "moses.ini", "vec", "dictionary"])
@settings(max_examples=200)
@given(edits=EDITS)
def test_a_damaged_file(folder, name, edits):
    text = original = (folder / name).read_text("utf-8")
    for place, length, scrap in edits:
        at = place * len(text) // 1000
        text = text[:at] + scrap + text[at + length :]
    (folder / name).write_text(text, "utf-8")
    try:
        with contextlib.suppress(*[HybridMTError] * bool(edits)):
            assert np.isfinite(read(folder, name)).all()
    finally:
        (folder / name).write_text(original, "utf-8")


def test_cached_arrays_follow_their_files(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    arguments = "decode", "--cache", "-f", copy / "moses.ini"
    assert hybrid_mt(*arguments, stdin="a").stdout == "x\n"
    (copy / "table").write_text("a ||| y ||| 1\n")
    assert hybrid_mt(*arguments, stdin="a").stdout == "y\n"


WORDS = [
    "Žena",
    "ọ̀rọ̀",
    "한국",
    "שלום",
    "3,5",
    "12:30",
    "🙂",
    "a@b.cz",
    "|",
    "|||",
    "<b>",
    "</s>",
    "<unk>",
]
WORDS += [
    "&amp;",
    "&",
    "[x]",
    "@@",
    "▁",
    "<i>Pes</i>",
    "A|B",
    "X@@",
    "▁Y",
    "(Ano)",
    "Ne,",
    "{0}",
    "A_B",
]


@given(st.lists(st.sampled_from(WORDS), max_size=12))
def test_text_comes_back_as_typed(words):
    codec, masked = Codec("xx", Truecaser({})), MaskedLine.of(line := " ".join(words))
    assert masked.unmask(codec.decode(codec.encode([masked.text]))[0]).lower() == line.lower()


def test_colour_codes_are_no_part_of_an_address():
    assert MaskedLine.of("\x1b[1mwww.a\x1b[0m.cz dnes") == MaskedLine.of("www.a.cz dnes")
