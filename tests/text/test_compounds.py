import numpy as np
import pytest
from support import corpus, lines_of

from hybrid_mt.text.compounds import Splitter
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.joining import Joiner
from hybrid_mt.text.settings import CompoundSettings

SETTINGS = CompoundSettings(fillers=("s", "es"))
TEXT = corpus(
    *["die Arbeit , der Platz , der Markt , der Garten , die Kinder , der Größe , die Tür"] * 6,
    "Arbeitsplatz und Arbeitsmarkt und Kindergarten und Gartentür",
    "wenn Kinder Platz brauchen",
    "Gartenplatz und Marktgarten",
).by_frequency()


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("Arbeitsplatz", "Arbeit Platz"),
        ("Kindergartenplatz", "Kinder Garten Platz"),
        ("Gartentür", "Gartentür"),  # "Tür" has four bytes, but three letters
        ("Gartenzwerg", "Gartenzwerg"),
        ("1234567890", "1234567890"),
    ],
)
def test_splits(word, parts):
    assert lines_of(Splitter.learn(TEXT, SETTINGS).split(corpus(word))) == [parts]


@pytest.mark.parametrize(
    ("parts", "whole"),
    [
        ("der Arbeit Platz", "der Arbeitsplatz"),
        ("Arbeit Garten", "Arbeitsgarten"),  # new, but both words have the habit
        ("wenn Kinder Platz brauchen", "wenn Kinder Platz brauchen"),
    ],
)
def test_joins(parts, whole, tmp_path):
    Joiner.learn(TEXT, Splitter.learn(TEXT, SETTINGS)).save(tmp_path / "joiner")
    assert Joiner.load(tmp_path / "joiner").join(parts.split()) == whole.split()


def test_splits_are_moses_and_can_be_joined_again(reference):
    text = Corpus.read(reference / "text/truecased.de").by_frequency()
    splitter = Splitter.learn(text, SETTINGS)
    split, joiner = list(splitter.split(text)), Joiner.learn(text, splitter)
    moses = Corpus.read(reference / "text/split.de")
    assert np.mean([a == b for a, b in zip(split, moses, strict=True)]) >= 0.985
    assert np.mean([joiner.join(a) == b for a, b in zip(split, text, strict=True)]) >= 0.995
