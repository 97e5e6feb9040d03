import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.hashing import hash_rows, number_keys

rows = st.lists(st.lists(st.integers(-1, 3), max_size=4), max_size=8)


@given(rows)
def test_ragged_acts_like_lists(lists):
    ragged = Ragged.of(lists)
    assert list(ragged.take(np.arange(len(lists))[::-1]).lists()) == lists[::-1]
    assert list(Ragged.concatenate([ragged, ragged]).lists()) == lists * 2
    assert ragged.sums().tolist() == [sum(row) for row in lists]


@given(rows)
def test_only_equal_rows_share_a_number(lists):
    distinct = list(dict.fromkeys(map(tuple, lists)))
    numbers, first = number_keys(hash_rows(Ragged.of(lists)))
    assert numbers.tolist() == [distinct.index(tuple(row)) for row in lists]
    assert first.tolist() == [lists.index(list(row)) for row in distinct]
