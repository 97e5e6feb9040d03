from hypothesis import given
from hypothesis import strategies as st

from hybrid_mt.text.word_index import WordIndex

words = st.lists(st.text("abč\ud800", min_size=1, max_size=3), unique=True)


@given(words, words)
def test_an_index_acts_like_a_dictionary(known, asked):
    expected = [known.index(word) if word in known else -7 for word in asked]
    assert WordIndex(known).ids(asked, -7).tolist() == expected
