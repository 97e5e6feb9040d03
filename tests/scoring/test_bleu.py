import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU
from support import corpus

from hybrid_mt.scoring.bleu import bleu, bleu_statistics

sentence = st.lists(st.sampled_from("abc"), min_size=1, max_size=12).map(" ".join)


@given(sentence, sentence)
def test_statistics_are_sacrebleus(candidate, reference):
    expected = BLEU(tokenize="none").corpus_score([candidate], [[reference]])
    (found,) = bleu_statistics(corpus(candidate), corpus(reference), np.array([0]))
    assert found.tolist() == [*expected.counts, *expected.totals, expected.ref_len]
    assert not all(expected.counts) or abs(bleu(found) - expected.score) < 1e-9
