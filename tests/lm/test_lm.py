import math

import kenlm
import numpy as np
import pytest
from support import corpus, hybrid_mt, write_lm

from hybrid_mt.lm.arpa_reading import read_arpa
from hybrid_mt.lm.query import LanguageModel
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.workers import Workers
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.reading import read_lines


def entries(lines):
    rows = [line.split("\t") for line in lines if "\t" in line]
    return {row[1]: (float(row[0]), float(row[2]) if row[2:] else 0) for row in rows}


@pytest.mark.parametrize(
    ("text", "order", "arpa"),
    [("corpus.cs", 5, "order5.arpa.gz"), ("tiny.cs", 3, "tiny.order3.arpa")],
)
def test_estimates_are_lmplzs(reference, text, order, arpa):
    ours = entries(hybrid_mt("lm", "--order", order, reference / "lm" / text).stdout.splitlines())
    theirs = entries(read_lines(reference / "lm" / arpa))
    assert ours.keys() == theirs.keys()
    assert np.abs(np.array([ours[key] for key in theirs]) - list(theirs.values())).max() < 1e-4


@pytest.mark.parametrize("order", [2, 3, 5])
def test_kenlm_scores_sentences_as_we_do(sample, tmp_path, order):
    write_lm(Corpus.read(sample["mono"][0]), order, tmp_path / "arpa")
    text = Corpus.concatenate([Corpus.read(sample["dev"][0]), corpus("", "der unbekannte Mann")])
    oracle = kenlm.Model(str(tmp_path / "arpa"))
    expected = [math.log(10) * oracle.score(" ".join(sentence)) for sentence in text]
    for model in (
        LanguageModel.load(tmp_path / "arpa.mapped"),
        LanguageModel.of(read_arpa(tmp_path / "arpa")),
    ):
        assert model.score(text) == pytest.approx(expected, abs=1e-3)


def test_memory_and_threads_change_nothing(sample, tmp_path):
    text = Corpus.read(sample["mono"][0])
    whole = write_lm(text, 5, tmp_path / "whole", Workers(1))
    assert (
        write_lm(text, 5, tmp_path / "parts", Workers(2, 1e-3)).read_bytes() == whole.read_bytes()
    )


def test_a_unigram_model(tmp_path):
    found = entries(read_lines(write_lm(corpus("a a b"), 1, tmp_path / "lm")))
    assert sum(10**p for word, (p, _) in found.items() if word != "<s>") == pytest.approx(1)


def test_probabilities_sum_to_one(tmp_path):
    ngrams = read_arpa(write_lm(corpus("a b c", "a b", "b c a a", ""), 3, tmp_path / "lm"))
    unigrams, bigrams = ngrams.orders[:2]
    p = np.where(np.array(ngrams.words) == "<s>", 0, 10.0**unigrams.probability)
    assert p.sum() == pytest.approx(1, abs=1e-5)
    for word in range(len(p)):
        seen = bigrams.context == word
        unseen = 10.0 ** unigrams.backoff[word] * (1 - p[bigrams.word[seen]].sum())
        assert (10.0 ** bigrams.probability[seen]).sum() + unseen == pytest.approx(1, abs=1e-5)


def test_reserved_words_are_refused(tmp_path):
    with pytest.raises(HybridMTError, match="Line 2 has the word <s>"):
        write_lm(corpus("a", "b <s>"), 2, tmp_path / "lm")


ARPA = (
    "\\data\\\nngram 1=2\nngram 2=1\n\\1-grams:\n-1\ta\t-1\n-1\tb\n\\2-grams:\n-1\ta b\n\\end\\\n"
)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-1\tb", "x\tb", "line 6: 'x' is not a number"),
        ("a b", "a c", "line 8: a word here is not among the 1-grams"),
        ("a b", "a", "line 8: this is not an entry for a 2-gram"),
        ("2=1", "2=2", "announces 2 2-grams but has 1"),
        ("ngram 1", "gram 1", "is not an ARPA file"),
    ],
)
def test_a_broken_file_is_named_with_its_line(tmp_path, old, new, message):
    (tmp_path / "arpa").write_text(ARPA.replace(old, new))
    with pytest.raises(HybridMTError, match=message):
        read_arpa(tmp_path / "arpa")
