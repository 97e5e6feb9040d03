import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hybrid_mt.runtime.arrays import Ragged, joined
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


def test_a_large_result_is_mapped_from_disk(monkeypatch):
    monkeypatch.setattr("hybrid_mt.runtime.arrays._MOST_BYTES_IN_MEMORY", 100)
    parts = [np.arange(n).reshape(-1, 2) for n in (4, 30, 0, 6)]
    found = joined(iter(parts))
    assert found.tolist() == np.concatenate(parts).tolist() and not found.flags.owndata


@given(rows, st.integers(1, 5))
def test_shards_cover_the_rows_in_order(lists, values):
    ragged = Ragged.of(lists)
    assert [row for shard in ragged.shards(values) for row in ragged.slice(*shard).lists()] == lists
