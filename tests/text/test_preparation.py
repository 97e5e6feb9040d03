import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from py3langid import classify
from support import corpus, lines_of, tokens_of

from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import read_json
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text import language_filter
from hybrid_mt.text.casing import Truecaser, count_forms
from hybrid_mt.text.codec import Codec
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.preparation import prepare
from hybrid_mt.text.reading import read_lines
from hybrid_mt.text.segments import cut_lines, join_lines
from hybrid_mt.text.settings import PrepareSettings
from hybrid_mt.text.subwords import Subwords, learn_subwords
from hybrid_mt.text.tokens import detokenize, tokenize


def share_equal(lines, path):
    return np.mean([a == b for a, b in zip(lines, read_lines(path), strict=True)])


@pytest.mark.parametrize("language", ["de", "cs"])
def test_tokens_and_case_are_moses(reference, language):
    folder = reference / "text"
    tokens = tokenize(read_lines(folder / f"raw.{language}"), language)
    lines = lines_of(tokens)
    assert share_equal(lines, folder / f"tokenized.{language}") > 0.98
    text = Corpus.read(folder / f"tokenized.{language}")
    # Moses breaks ties between equally frequent forms at random.
    recased = Truecaser(count_forms(text)).recase(text)
    assert share_equal(lines_of(recased), folder / f"truecased.{language}") > 0.98


@pytest.mark.parametrize(
    "line", ['Ein Mann (45) sagt: "Ja, gern!"', "Er zahlt 3,50 Euro.", "A | B & C ▁ [x]"]
)
def test_text_comes_back_as_typed(line):
    codec = Codec("cs", Truecaser({"ein": 2, "er": 1}))
    assert codec.decode(codec.encode([line]))[0] == line


@pytest.mark.parametrize(
    "word", ["ọ̀rọ̀", "한국", "ᐃᓄᒃᑎᑐᑦ", "ⵜⴰⵎⴰⵣⵉⵖⵜ", "हिन्दी", "می\u200cروم", "ʻōlelo"]
)
def test_words_of_any_script_stay_whole(word):
    assert tokens_of(f"({word})", "xx") == ["(", word, ")"]


def test_czech_clitics_after_an_apostrophe_do_not_crash_the_detokenizer():
    assert detokenize(tokens_of("a' - li", "cs"), "cs").replace(" ", "") == "a'-li"


@given(st.text())
def test_tokens_never_hold_moses_syntax(line):
    tokens = tokens_of(line, "de")
    assert not set("".join(tokens)) & set("|<>[]▁ \t\n\r\0")
    assert "\n" not in detokenize(tokens, "de")


def test_invisible_differences_make_no_difference():
    clean = "Žena čte noviny v parku."
    messy = unicodedata.normalize(
        "NFD", " \x1b[01;31m\x1b[KŽena\x1b[m\tčte no\u00adviny v\u00a0parku. "
    )
    assert tokens_of(messy, "cs") == tokens_of(clean, "cs")


def test_prepare_drops_and_reports(tmp_path):
    (tmp_path / "a").write_text("Der Hund und der Ball.\n\nder Hund und der Ball.\n" + "x " * 9)
    (tmp_path / "b").write_text("Ja\nEin Ball.\n")
    settings = PrepareSettings(
        language_filter=False, min_words=2, max_words=8, split_sentences=False
    )
    prepare({tmp_path / "a": "utf-8", tmp_path / "b": "utf-8"}, "de", settings, tmp_path, Workers())
    assert lines_of(Corpus.load(tmp_path / "corpus")) == ["der Hund und der Ball .", "Ein Ball ."]
    report = read_json(tmp_path / "report.json")
    assert report["dropped"] == {"too long": 1, "too short": 1, "repeated": 1}
    assert report["file_offsets"] == [0, 1, 2]
    with pytest.raises(HybridMTError, match="2 too short"):
        prepare({tmp_path / "b": "utf-8"}, "de", PrepareSettings(False, 5), tmp_path, Workers())


def prepared_report(tmp_path, language, lines):
    (tmp_path / "text").write_text("\n".join(lines), encoding="utf-8")
    prepare(
        {tmp_path / "text": "utf-8"},
        language,
        PrepareSettings(deduplicate=False),
        tmp_path,
        Workers(),
    )
    return read_json(tmp_path / "report.json")


def test_the_language_filter_drops_foreign_lines(sample, tmp_path):
    german = list(read_lines(sample["mono"][0]))[:300]
    english = ["The weather was much better than anyone had expected that morning."] * 40
    assert prepared_report(tmp_path, "de", german + english)["dropped"] == {
        "in another language": 40
    }


@pytest.mark.parametrize("code", ["hsb", "sk", "pl"])
def test_a_language_that_the_detector_mistakes_survives(sample, tmp_path, code):
    assert (
        prepared_report(tmp_path, code, list(read_lines(sample["mono"][1]))[:300])["dropped"] == {}
    )


def test_the_compiled_detector_is_py3langid(sample):
    lines = [x for path in sample["dev"] for x in read_lines(path)] + [
        "ЭТО ДОМ",
        "한국 사람",
        "the the the",
    ]
    assert language_filter.likeliest_languages(lines) == [classify(line)[0] for line in lines]


def test_a_paragraph_gives_the_corpus_of_its_sentences(sample, tmp_path):
    lines = list(read_lines(sample["dev"][0]))
    one_to_a_line = (
        prepared_report(tmp_path, "de", lines),
        lines_of(Corpus.load(tmp_path / "corpus")),
    )
    assert one_to_a_line == (
        prepared_report(tmp_path, "de", [" ".join(lines)]),
        lines_of(Corpus.load(tmp_path / "corpus")),
    )
    assert prepared_report(tmp_path, "de", ["Brot " * 250])["tokens"] == 250


@pytest.mark.parametrize(
    ("line", "letters", "tokens"),
    [
        ("K'iche', 'ōlelo ' x", "'", "K&apos;iche&apos; , &apos;ōlelo &apos; x"),
        ("Sḵwx̱wú7mesh: 7 a:ka", "7:", "Sḵwx̱wú7mesh: 7 a:ka"),
        ("taʼa 𝖺 n’a", "’", "taʼa 𝖺 n’a"),
    ],
)
def test_signs_and_digits_as_letters(line, letters, tokens):
    assert tokens_of(line, "xx", letters) == tokens.split()


@given(st.lists(st.text("aB1 .,'\"()-|&qx\x01", max_size=12), max_size=6))
def test_a_lines_tokens_do_not_depend_on_its_neighbours(lines):
    assert list(tokenize(lines, "de")) == [tokens_of(line, "de") for line in lines]


def test_tokenized_text_stays_as_it_is():
    tokens = tokens_of('Dr. Ott sagt: "Geht\'s [so] | nicht?" (3,5 & mehr).', "de")
    assert tokens_of(" ".join(tokens), "de") == tokens


def test_a_close_variety_survives(sample, tmp_path):
    slovak = ["Deti sa hrajú v záhrade a ich rodičia sú ešte stále v práci."] * 30
    czech = list(read_lines(sample["mono"][1]))[:300]
    assert prepared_report(tmp_path, "cs", czech + slovak)["dropped"] == {}


def test_subwords_can_spell_anything(tmp_path):
    learn_subwords([corpus("der Hund &quot;"), corpus("ten pes")], 10_000, tmp_path / "model")
    subwords, lines = Subwords(tmp_path / "model"), ["der pes &quot; 🙂 日本 @@", ""]
    assert lines_of(subwords.decode(subwords.encode(corpus(*lines)))) == lines


def test_long_lines_are_cut_at_sentences_then_commas_and_lose_nothing():
    lines = corpus("a b . c am 3 . Mai", "", "a b , c d e f g h i")
    pieces, first = cut_lines(lines, np.ones(len(lines.words), int), limit=5)
    assert lines_of(pieces) == ["a b .", "c am 3 . Mai", "a b ,", "c d e f g", "h i"]
    assert list(join_lines(pieces, first)) == list(lines)


def test_every_kind_of_space_parts_words():
    spaces = [x for x in map(chr, range(0x110000)) if x.isspace()]
    lines = [f"{x}a{x}b{x}" for x in spaces]
    assert list(tokenize(lines, "xx")) == [["a", "b"]] * len(spaces)


def test_the_size_of_shards_changes_nothing(sample, tmp_path, monkeypatch):
    def prepared(name):
        (folder := tmp_path / name).mkdir()
        settings = PrepareSettings(language_filter=False)
        prepare({sample["mono"][0]: "utf-8"}, "de", settings, folder, Workers(1))
        return list(Corpus.load(folder / "corpus"))

    whole = prepared("whole")
    monkeypatch.setattr("hybrid_mt.text.preparation._BLOCK_BYTES", 5000)
    assert prepared("shards") == whole
