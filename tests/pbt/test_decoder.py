import math
import random
from itertools import product

import kenlm
import numpy as np
import pytest
from support import corpus, hybrid_mt, lines_of, write_lm

from hybrid_mt.pbt.embedded.decoder import Decoder
from hybrid_mt.pbt.moses_ini import MosesIni
from hybrid_mt.pbt.translations import Translations
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.corpus import Corpus

UNLIMITED = 100_000


def random_model(folder, seed, order=3, limit=3):
    """A moses.ini over the source words a to d, and its table as a dictionary."""
    draw = random.Random(seed)

    def words(letters, most):
        return " ".join(draw.choices(letters, k=draw.randint(1, most)))

    write_lm(corpus(*(words("uvwxyz", 6) for _ in range(30))), order, folder / "lm")
    sources = [
        *"abcd",
        *(" ".join(pair) for pair in product("abcd", repeat=2) if draw.random() < 0.4),
    ]
    table = {
        s: {words("uvwxyz", 2): round(draw.uniform(0.05, 1), 2) for _ in range(2)} for s in sources
    }
    (folder / "table").write_text(
        "".join(f"{s} ||| {t} ||| {p} ||| 0-0\n" for s in table for t, p in table[s].items())
    )
    values = {"table": "table", "lm": "lm", "scores": 1, "score_weights": 0.2, "table_limit": 20}
    ini = MosesIni.render(
        "phrase-based.ini", folder / "moses.ini", order=order, distortion_limit=limit, **values
    )
    return ini.with_weights(np.array([0.05, 0.5, -1, 0.2, 0.2])), table


def brute_force(source, table, lm, limit):
    """Every translation's best score, by the definition of the model."""
    best = {}

    def extend(left, end, output, score):
        if not left:
            total = score + 0.5 * math.log(10) * lm.score(" ".join(output)) + len(output)
            best[" ".join(output)] = max(total, best.get(" ".join(output), -math.inf))
        for start, length in product(left, (1, 2)):
            span = set(range(start, start + length))
            reachable = abs(start - end) <= limit and (
                start == min(left) or start + length - min(left) <= limit
            )
            if span <= left and reachable:
                for target, p in table.get(" ".join(source[start : start + length]), {}).items():
                    gain = 0.2 * math.log(p) + 0.2 - 0.05 * abs(start - end)
                    extend(left - span, start + length, output + target.split(), score + gain)

    extend(set(range(len(source))), 0, [], 0)
    return sorted(best.values(), reverse=True)


@pytest.mark.parametrize(
    ("seed", "order", "limit"), [(0, 2, 6), (1, 3, 3), (2, 3, 2), (3, 2, 0), (4, 3, 4)]
)
def test_searches_against_brute_force(tmp_path, seed, order, limit):
    ini, table = random_model(tmp_path, seed, order, limit)
    draw, lm = random.Random(seed), kenlm.Model(str(tmp_path / "lm"))
    source = Corpus.of(draw.choices("abcd", k=length) for length in (0, 1, 3, 4, 5, 5))
    truth = [brute_force(sentence, table, lm, limit) for sentence in source]
    optimum = [scores[0] for scores in truth]
    assert Decoder(ini, 1, search="exact").decode(source).scores == pytest.approx(optimum, abs=1e-3)
    n_best = Decoder(ini, UNLIMITED).decode(source, 5)
    assert n_best.scores == pytest.approx([x for scores in truth for x in scores[:5]], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_no_search_beats_exact_search_and_an_unlimited_beam_equals_it(tmp_path, seed):
    ini, _ = random_model(tmp_path, seed, limit=4)
    draw = random.Random(seed)
    source = Corpus.of(draw.choices("abcde", k=7) for _ in range(5))
    exact = Decoder(ini, 1, search="exact").decode(source).scores
    assert Decoder(ini, UNLIMITED).decode(source).scores == pytest.approx(exact, abs=1e-3)
    for decoder in (Decoder(ini, 1), Decoder(ini, 10), Decoder(ini, 1, search="greedy")):
        assert (decoder.decode(source).scores <= exact + 1e-3).all()


@pytest.mark.parametrize(
    ("table", "best"),
    [
        ("a ||| u ||| 1\na ||| y ||| 0.9\nb ||| v ||| 1", "y v"),  # retranslate
        ("a ||| v ||| 1\nb ||| y ||| 1", "y v"),  # swap
        ("a ||| u ||| 1\nb ||| u ||| 1\na b ||| y v ||| 1", "y v"),  # merge
    ],
)
def test_greedy_search_makes_each_kind_of_change(tmp_path, table, best):
    ini, _ = random_model(tmp_path, 0)
    (tmp_path / "table").write_text(table)
    write_lm(corpus(*["y v"] * 20, "w u", "x u", "z u"), 3, tmp_path / "lm")
    assert lines_of(Decoder(ini, 1, search="greedy").decode(corpus("a b")).text) == [best]


def test_features_and_scores_are_moses(reference, tmp_path):
    folder = reference / "decode"
    ini, source = MosesIni.read(folder / "moses.ini"), folder / "input.de"
    theirs = Translations.read_n_best(folder / "nbest.txt.gz", ini, 300)

    def decoded(*options):
        written = hybrid_mt("decode", "-f", ini.path, "--n-best", 10, *options, source).stdout
        (tmp_path / "ours").write_text(written, "utf-8")
        return Translations.read_n_best(tmp_path / "ours", ini, 300)

    ours = decoded()
    assert np.mean(ours.scores[ours.first[:-1]] >= theirs.scores[theirs.first[:-1]] - 2e-3) >= 0.99

    def by_derivation(found):
        # With the same words and links, the same number of phrases and jumps settles the rest.
        phrases_and_jumps = map(tuple, found.features[:, [0, 3]])
        keys = zip(
            found.sentence,
            lines_of(found.text),
            map(str, map(sorted, found.links.lists())),
            phrases_and_jumps,
            strict=True,
        )
        return dict(zip(keys, np.column_stack([found.features, found.scores]), strict=True))

    # A wide beam, so that both find each translation's best derivation.
    ours, theirs = by_derivation(decoded("--beam", 10_000)), by_derivation(theirs)
    shared = ours.keys() & theirs.keys()
    assert len(shared) > 0.95 * len(theirs)
    assert np.mean([np.allclose(ours[key], theirs[key], atol=2e-3) for key in shared]) == 1


def test_unknown_words_pass_through_in_long_sentences_on_any_number_of_threads(tmp_path):
    ini, _ = random_model(tmp_path, 0, limit=6)
    source = corpus(*["a Zürich b 7 c d " * 30] * 40)
    one, two = (Decoder(ini, 50, threads).decode(source) for threads in (1, 2))
    assert list(one.text) == list(two.text)
    words = next(iter(one.text))
    assert [words[j] for i, j in one.links.row(0) if i % 6 == 1] == ["Zürich"] * 30


@pytest.mark.parametrize(
    ("options", "order", "words", "message"),
    [
        (["--search", "exact"], 3, 13, "exact search takes at most 12"),
        (["--search", "exact"], 4, 2, "up to order 3"),
        (["--search", "greedy", "--n-best", "2"], 3, 2, "Only stack search"),
        ([], 3, 1001, "at most 1,000"),
    ],
)
def test_limits_are_refused(tmp_path, options, order, words, message):
    ini, _ = random_model(tmp_path, 0, order)
    assert (
        message
        in hybrid_mt("decode", "-f", ini.path, *options, stdin="a " * words, succeeds=False).stderr
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("LM0= 0.5", "LM0= x", r"line 27: expected a feature's name"),
        ("LM0= 0.5", "", r"line 19: LM0 needs 1 weights but has 0"),
        ("KENLM", "SRILM", r"line 19: the embedded decoder has no SRILM"),
        ("path=lm", "path=absent", r"absent does not exist"),
    ],
)
def test_a_broken_ini_is_named_with_its_line(tmp_path, old, new, message):
    path = random_model(tmp_path, 0)[0].path
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(HybridMTError, match=message):
        Decoder(MosesIni.read(path), 10)


def test_exact_search_at_its_limit_of_length_with_unknown_words(tmp_path):
    ini, _ = random_model(tmp_path, 0, limit=6)
    source = Corpus.of(["abecdabxcdab"])
    exact = Decoder(ini, 1, search="exact").decode(source).scores
    assert Decoder(ini, UNLIMITED).decode(source).scores == pytest.approx(exact, abs=1e-3)


def test_many_small_tasks_give_what_one_does(tmp_path, monkeypatch):
    ini, _ = random_model(tmp_path, 1, limit=6)
    draw = random.Random(0)
    source = Corpus.of(draw.choices("abcdeu", k=draw.randrange(9)) for _ in range(300))
    whole = Decoder(ini, 50, 1).decode(source, 3)
    monkeypatch.setattr("hybrid_mt.pbt.embedded.options._PAIRS_PER_TASK", 3)
    monkeypatch.setattr("hybrid_mt.pbt.embedded.decoder._SENTENCES_PER_BATCH", 250)
    parts = Decoder(ini, 50, 3).decode(source, 3)
    assert parts.text.words == whole.text.words and len(set(whole.text.words)) == len(
        whole.text.words
    )
    assert list(parts.text) == list(whole.text)
    assert list(parts.links.lists()) == list(whole.links.lists())
    assert np.array_equal(parts.features, whole.features)


def test_stopping_early_costs_next_to_no_score(reference):
    folder = reference / "decode"
    decoder, source = (
        Decoder(MosesIni.read(folder / "moses.ini"), 1000),
        Corpus.read(folder / "input.de"),
    )
    full = decoder.decode(source, 2)  # n-best lists fill every stack
    assert decoder.decode(source).scores.mean() > full.scores[full.first[:-1]].mean() - 0.003


@pytest.mark.parametrize(
    "weights", [[0, 0, -1, 0.2, 0.2], [-0.3, 0, -1, 0.2, 0.2], [0, -0.5, 1, 0, 1]]
)
def test_odd_weights_do_not_narrow_the_search(tmp_path, weights):
    ini = random_model(tmp_path, 2, limit=4)[0].with_weights(np.array(weights, float))
    source = Corpus.of(["abcdab", "dcba", "ccebd"])
    best = Decoder(ini, UNLIMITED).decode(source, 2)
    found = Decoder(ini, 5000).decode(source).scores
    assert found == pytest.approx(best.scores[best.first[:-1]], abs=1e-3)
