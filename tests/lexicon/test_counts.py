import numpy as np
import pytest
from support import corpus, lines_of

from hybrid_mt.lexicon import csls
from hybrid_mt.lexicon.counting import lexicons_from_counts
from hybrid_mt.lexicon.dictionary import read_dictionary, with_entries
from hybrid_mt.lexicon.lexicon import Lexicon
from hybrid_mt.lexicon.names import copying_names
from hybrid_mt.lexicon.precision import precision
from hybrid_mt.lexicon.settings import CooccurrenceSettings, LexiconSettings
from hybrid_mt.pbt.word_table import word_table
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.reading import read_lines
from hybrid_mt.text.tokens import tokenize


def lexicons(source, target):
    corpora = source.by_frequency(), target.by_frequency()
    return lexicons_from_counts(corpora, CooccurrenceSettings(), LexiconSettings())


@pytest.mark.parametrize("device", [None, "cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("entries", "kept"), [(1 << 25, 1 << 25), (200, 1 << 25), (200, 0)])
def test_csls_in_blocks_is_the_formula(monkeypatch, entries, kept, device):
    monkeypatch.setattr(csls, "_KEPT_ENTRIES", kept)
    monkeypatch.setattr(csls, "_WORTH_A_GPU", 0)
    monkeypatch.setattr(csls, "_gpu", lambda: device)  # "cpu" runs the GPU's code
    monkeypatch.setattr(csls, "_BLOCK_ENTRIES", entries)
    random = np.random.default_rng(0)
    x, y = (csls.unit_rows(random.normal(size=(n, 8)).astype(np.float32)) for n in (50, 40))
    cosines = x @ y.T
    scores = (
        2 * cosines
        - np.sort(cosines)[:, -10:].mean(1)[:, None]
        - np.sort(cosines.T)[:, -10:].mean(1)
    )
    for found, matrix in zip(csls.csls_neighbours(x, y, 5), (scores, scores.T), strict=True):
        assert found.words.tolist() == np.argsort(-matrix)[:, :5].tolist()
        assert found.scores == pytest.approx(-np.sort(-matrix)[:, :5], abs=1e-5)


def test_a_cipher_with_an_added_article_is_broken(sample):
    czech = list(tokenize(map(str.lower, read_lines(sample["mono"][1])), "cs"))
    nouns = {"muž", "žena", "pes", "dítě", "knihu", "chléb", "vodu", "auto", "parku", "kuchyni"}
    cipher = [" ".join("THE " * (w in nouns) + w.upper() + "X" for w in s) for s in czech[1::2]]
    forward, backward = lexicons(corpus(*cipher), Corpus.of(czech[::2]))
    best = list(backward.top(1).entries().items())[:60]
    assert np.mean([found == [word.upper() + "X"] for word, found in best]) > 0.8
    assert lines_of(forward.word_by_word(corpus("THE MUŽX ČTEX Zeitung"))) == ["muž čte Zeitung"]
    dropped = [forward.source_words[word] for word in np.flatnonzero(forward.silent > 0.5)]
    assert not {noun.upper() + "X" for noun in nouns} & set(dropped)
    assert forward.candidates.lengths.max() == 100
    assert (forward.scores > 0).all()


def test_a_tiny_text_works():
    forward, _ = lexicons(corpus("a"), corpus("x y", "x"))
    assert forward.entries() == {"a": ["x"]}


def by_hand(source, target, candidates, silent=None):
    rows = Ragged.of(candidates)
    scores = np.full((len(rows.values), 1), 0.5, np.float32)
    return Lexicon(source, target, rows, scores, np.float32(silent or [0] * len(source)))


def test_numbers_names_and_shared_punctuation_are_copied():
    filler = " und" * 50
    texts = (
        corpus(
            "1989 &quot; । Jahr Berlin Meier Hund" + " Hund" * 150, *["in Europa"] * 100, filler
        ),
        corpus("1990 &quot; . rok Berlin Novák Praha Brno pes" + " a" * 900, *["v Evropě"] * 9),
    )
    german = ["1989", "&quot;", "।", "Jahr", "Berlin", "Meier", "Hund", "Europa"]
    czech = ["1990", "&quot;", ".", "rok", "Berlin", "Novák", "Praha", "Brno", "pes", "Evropě"]
    forward = by_hand(german, czech, [[0], [2], [2], [0, 3], [3], [5, 6, 7, 8], [5, 8], [6, 9, 7]])
    backward = by_hand(czech, german, [[0], [1], [2], [3], [4], [5], [6], [6], [5, 6], [7]])
    forward, backward = copying_names((forward, backward), texts)
    assert forward.entries() == {"।": ["."], "Jahr": ["rok"], "Hund": ["pes"], "Europa": ["Evropě"]}
    assert backward.entries() == {".": ["।"], "rok": ["Jahr"], "pes": ["Hund"]}


def test_silent_words_become_two_word_phrases():
    german, czech = ["der", "Hund", "in"], ["pes", "v"]
    forward, backward = (
        by_hand(german, czech, [[], [0], [1]], [0.8, 0, 0]),
        by_hand(czech, german, [[1], [2]]),
    )
    texts = corpus("in der Hund"), corpus("v pes")

    def pairs(table):
        sources = np.repeat(lines_of(table.source), np.diff(table.first))
        return set(zip(sources, lines_of(table.target), map(str, table.links.lists()), strict=True))

    assert pairs(word_table(forward, backward, *texts)) == {
        ("Hund", "pes", "[[0, 0]]"),
        ("in", "v", "[[0, 0]]"),
        ("der Hund", "pes", "[[1, 0]]"),
        ("in der", "v", "[[0, 0]]"),
    }
    assert ("pes", "der Hund", "[[0, 1]]") in pairs(word_table(backward, forward, *texts[::-1]))


def test_a_dictionary_entry_for_an_article_leaves_it_silent():
    lexicon = by_hand(["der", "Hund"], ["pes"], [[0], [0]], [0.8, 0])
    seeded = with_entries(lexicon, [("der", "ten"), ("Igel", "ježek")])
    assert lines_of(seeded.word_by_word(corpus("der Igel"))) == ["ježek"]


def test_precision(tmp_path):
    (tmp_path / "gold").write_text(
        "hund\tpes\nkatze kočka\n\nmaus myš\nauto auto\n", encoding="utf-8"
    )
    lexicon = by_hand(["Hund", "Katze"], ["pes", "kočka"], [[0, 1], [0, 1]])
    figures = precision(lexicon, read_dictionary(tmp_path / "gold", ["de", "cs"]))
    assert list(figures.values()) == pytest.approx([3, 2, 100 / 3, 200 / 3, 200 / 3])


@pytest.mark.parametrize(
    ("languages", "row", "is_title"),
    [
        ("es en", "es\ten", True),
        ("de cs", "German\tCzech\tnotes", True),
        ("de cs", "Deutsch Tschechisch", True),
        ("de cs", "čeština\tněmčina", True),
        ("hsb xyz", "Upper Sorbian\tXYZ", True),
        ("de cs", "Word\tTranslation", True),
        ("de cs", "Deutsch\tněmčina", False),
        ("es en", "es\tis", False),
    ],
)
def test_a_title_row_is_no_entry(tmp_path, languages, row, is_title):
    (tmp_path / "entries").write_text(f"{row}\na\tb\n", "utf-8")
    first = [] if is_title else [tuple(row.split("\t"))]
    assert read_dictionary(tmp_path / "entries", languages.split()) == [*first, ("a", "b")]
