from support import corpus, lines_of

from hybrid_mt.lexicon.stems import by_stems

FUNCTION_WORDS = " ".join(f"{number}" for number in range(30))


def groups(text):
    words = corpus(*[FUNCTION_WORDS] * 3, text).by_frequency()
    stems, stem_of = by_stems(words)
    assert lines_of(stems)[-1].split() == [
        stems.words[stem_of[words.words.index(word)]] for word in text.split()
    ]
    return dict(zip(text.split(), lines_of(stems)[-1].split(), strict=True))


def test_endings_that_alternate_on_many_stems_are_grouped():
    found = groups(
        "gato gato gatas perro perras oso osas lobo lobas mono monas casa caso niño niñas"
    )
    assert found["gatas"] == "gato" and found["niñas"] == found["niño"]
    assert found["casa"] != found["caso"]  # no other stem has this pair


def test_a_text_without_inflection_keeps_its_words():
    assert all(word == stem for word, stem in groups("toki pona jan moku telo").items())
