import lzma
from itertools import islice

import fasttext
import numpy as np
import pytest
from scipy.stats import special_ortho_group
from support import corpus

from hybrid_mt.lexicon.embeddings import Embeddings, read_embeddings, train_embeddings
from hybrid_mt.lexicon.mapping import cosine_lexicons, find_mapping, identical_pairs
from hybrid_mt.lexicon.settings import EmbeddingSettings, LexiconSettings, MappingSettings
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.corpus import Corpus

SMALL = EmbeddingSettings(dimensions=10, buckets=1000)
BRIEF = MappingSettings(epochs=1, epoch_size=320, hidden=16, restarts=1)


def rotated(source, noise, shared=0):
    """A rotated and noised copy, in which only the first `shared` words keep their spelling."""
    random, size = np.random.default_rng(1), source.vectors.shape[1]
    moved = source.vectors + noise * source.vectors.std(axis=0) * random.normal(
        size=source.vectors.shape
    )
    vectors = moved @ special_ortho_group.rvs(size, random_state=random)
    words = [word + "'" * (rank >= shared) for rank, word in enumerate(source.words)]
    return Embeddings(words, vectors.astype(np.float32))


def share_found(mapped):
    forward, _ = cosine_lexicons(mapped.source, mapped.target, LexiconSettings(candidates=1))
    return np.mean(forward.candidates.values == np.arange(len(mapped.source.words)))


def random_vectors(seed, words=1000):
    vectors = np.random.default_rng(seed).normal(size=(words, 20)).astype(np.float32)
    return Embeddings([f"w{index}" for index in range(words)], vectors)


def test_refinement_grows_a_few_identical_words_into_the_whole_mapping():
    source = random_vectors(0)
    target = rotated(source, noise=0.3, shared=16)
    pairs = identical_pairs(source, target)
    unrefined = find_mapping(source, target, pairs, MappingSettings(refinements=0), 10, 1)
    refined = find_mapping(source, target, pairs, MappingSettings(), 10, 1)
    assert share_found(unrefined) < 0.99 < share_found(refined)
    assert not refined.failed


def test_fewer_seeds_than_dimensions_are_enough():
    vectors = np.random.default_rng(0).normal(size=(1500, 200)) / np.sqrt(np.arange(5, 205))
    source = Embeddings([f"w{index}" for index in range(1500)], vectors.astype(np.float32))
    target = rotated(source, noise=1.0, shared=30)
    found = find_mapping(source, target, identical_pairs(source, target), MappingSettings(), 10, 1)
    assert share_found(found) > 0.9


def test_a_failed_run_is_restarted_and_reported(capsys):
    assert find_mapping(random_vectors(0), random_vectors(1), None, BRIEF, 10, 1).failed
    assert capsys.readouterr().err.count("criterion") == 2


def test_the_one_score_is_the_cosine_above_zero():
    vectors = Embeddings(["a", "b", "c"], np.float32([[1, 0], [0.6, 0.8], [-1, 0]]))
    forward, _ = cosine_lexicons(vectors, vectors, LexiconSettings())
    assert forward.entries()["a"] == ["a", "b", "c"]
    assert forward.scores[:3, 0] == pytest.approx([1, 0.6, 1e-4])


def test_a_tiny_vocabulary_works(tmp_path):
    sides = [
        train_embeddings(corpus(text).by_frequency(), SMALL, tmp_path)
        for text in ("a b a c", "x y")
    ]
    mapped = find_mapping(*sides, None, BRIEF, 10, 1)
    assert sorted(
        cosine_lexicons(mapped.source, mapped.target, LexiconSettings())[0].entries()["c"]
    ) == ["x", "y"]


@pytest.mark.parametrize("header", ["3 2\n", ""])
def test_vec_files(tmp_path, header):
    (tmp_path / "a.vec").write_text(f'{header}1\u00a0000 0 0\nhund 1 2 \n" 3 4\n', encoding="utf-8")
    found = read_embeddings(tmp_path / "a.vec", corpus("&quot; Hund Katze"), SMALL)
    assert (found.words, found.vectors.tolist()) == (["&quot;", "Hund"], [[3, 4], [1, 2]])


def test_a_broken_vec_file_is_named(tmp_path):
    (tmp_path / "a.vec").write_text("a 1 2\nb 1\n")
    with pytest.raises(HybridMTError, match="line 2: expected a word and 2 numbers"):
        read_embeddings(tmp_path / "a.vec", corpus("a b"), SMALL)


def test_bin_files(sample, tmp_path):
    model = fasttext.train_unsupervised(
        str(sample["mono"][0]), dim=10, bucket=100, epoch=1, thread=1, verbose=0
    )
    model.save_model(str(tmp_path / "a.bin"))
    found = read_embeddings(tmp_path / "a.bin", corpus("Hund Hundchen"), SMALL)
    rows = model.get_input_matrix()
    raw = [rows[model.get_subwords(word)[1]].mean(axis=0) for word in ("Hund", "Hundchen")]
    assert found.vectors == pytest.approx(np.stack(raw), abs=1e-5)


@pytest.mark.slow
def test_adversarial_training_finds_a_rotation_of_real_vectors(test_data, tmp_path):
    with lzma.open(test_data / "data/mixed/mono.de.xz", "rt", encoding="utf-8") as file:
        text = Corpus.of(line.lower().split() for line in islice(file, 80_000)).by_frequency()
    source = train_embeddings(
        text, EmbeddingSettings(dimensions=50, words=8000), tmp_path, threads=1
    )
    settings = MappingSettings(epoch_size=200_000, hidden=256)
    mapped = find_mapping(source, rotated(source, noise=0.1), None, settings, 10, 1)
    assert share_found(mapped) > 0.9
    assert not mapped.failed
