from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import corpus, lines_of

from hybrid_mt.text.addresses import MaskedLine
from hybrid_mt.text.placeholders import hide, hide_in_pairs, reveal
from hybrid_mt.text.verbatim import Verbatim, repaired, usually_changed

VERBATIM = Verbatim.all_but(["Hund", ".", "der"])


@pytest.mark.parametrize(
    ("line", "spans"),
    [
        ("See https://a.org/x_(y), or (www.b.cz).", ["https://a.org/x_(y)", "www.b.cz"]),
        ("Mail a.b@c.org.", ["a.b@c.org"]),
        ("At 12:30: 3:1, 1/2/2020 or 3.5.", ["12:30", "3:1", "1/2/2020"]),
        ("Note: a/b @home 7 & <b>x</b>", ["/", "@home", "<b>", "</b>"]),
    ],
)
def test_spans(line, spans):
    assert [span for _, span, _ in MaskedLine.of(line).spans] == spans


@pytest.mark.parametrize("line", ["5👍👍", "0qx👍👍 0qxq0qxq 1:2"])
def test_a_span_comes_back_whatever_stands_before_it(line):
    masked = MaskedLine.of(line)
    assert masked.unmask(masked.text) == line


@given(
    st.lists(
        st.sampled_from(["1:2 ", "a@b.c ", "0q0q", "1", "q", " ", "www.\\1", "<b>", "|"]),
        max_size=40,
    )
)
def test_masking_can_be_undone(parts):
    masked = MaskedLine.of("".join(parts))
    assert masked.unmask(masked.text).split() == "".join(parts).split()


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("der Hund .", "pes .", "pes ."),
        ("im jahr 1989 .", "v roce 2010 .", "v roce 1989 ."),
        ("im jahr .", "v roce 2010 .", "v roce ."),
        ("Eva Novak ruft", "volá", "Eva Novak volá"),
        ("es ruft Eva .", "volá .", "volá Eva ."),
        ("3 mal 3", "3", "3 3"),
        ("7", "", "7"),
    ],
)
def test_repair(source, output, expected):
    assert lines_of(repaired(corpus(source), corpus(output), VERBATIM, VERBATIM)) == [expected]


def test_placeholders_follow_their_words_and_never_show():
    source = corpus("Eva gibt Adam 3 Hund Eva", "A B C D E")
    assert lines_of(hide(source, VERBATIM)) == ["&1; gibt &2; &3; Hund &1;", "&1; &2; &3; &4; &1;"]
    output = corpus("&2; &3; psy &4; od &1;", "&1; &1; &1;x")
    assert lines_of(reveal(source, output, VERBATIM)) == ["Adam 3 psy od Eva", "A E"]


def test_a_pair_hides_only_what_both_sides_have():
    sides = hide_in_pairs(corpus("Eva und Adam"), corpus("a Eva"), VERBATIM, Random(1))
    (first, _, last), (_, twin) = (next(iter(side)) for side in sides)
    assert first == twin != "Eva" and last == "Adam"


def test_real_translations_show_what_is_no_name():
    assert usually_changed(corpus("Igel Eva", "Eva", "Eva"), corpus("ježek Eva", "Eva", "Evu")) == {
        "Igel"
    }
