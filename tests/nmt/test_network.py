from copy import deepcopy
from itertools import product

import numpy as np
import pytest
import torch

from hybrid_mt.nmt import objectives, search
from hybrid_mt.nmt.attention import Attention
from hybrid_mt.nmt.batches import Pairs, padded
from hybrid_mt.nmt.dropout import dropout
from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.settings import ModelSettings, SearchSettings
from hybrid_mt.nmt.storage import load_network, save_network
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.text.symbols import END, PAD, START

SOURCE = Ragged.of([[5, 6, 5, 5], [6], [5, 6]])
TO = np.array([1, 0, 1])


@pytest.fixture(params=["pre", "post"])
def network(request, monkeypatch):
    """In float32, with two words besides the reserved ids, and at most 7 in a translation."""
    monkeypatch.setattr("hybrid_mt.nmt.hardware.has_bfloat16", lambda _: False)
    torch.manual_seed(3)
    return Transformer(ModelSettings(16, 2, 32, 2, 2, request.param, positions=8), 7).eval()


def logits(network, source, to, target):
    to = torch.as_tensor(to)
    state = network.start_decoding(padded(source, network.device), 1 - to, to)
    return network.logits(network.decode(torch.as_tensor(target), state))


def test_cached_decoding_equals_one_pass_and_padding_is_ignored(network):
    target, to = torch.tensor([[START, 5, 6, 6]] * 3), torch.as_tensor(TO)
    whole = logits(network, SOURCE, TO, target)
    state = network.start_decoding(padded(SOURCE, network.device), 1 - to, to)
    stepwise = torch.cat(
        [network.logits(network.decode(column, state)) for column in target.split(1, 1)], 1
    )
    assert torch.allclose(whole, stepwise, atol=1e-5)
    assert torch.allclose(
        whole[1:2], logits(network, SOURCE.slice(1, 2), TO[1:2], target[:1]), atol=1e-5
    )
    assert not torch.allclose(whole, logits(network, SOURCE, 1 - TO, target), atol=1e-3)


@pytest.mark.parametrize("uses_numba", [True, False])
@pytest.mark.parametrize(("kind", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.1)])
@torch.no_grad()
def test_hypotheses_keep_their_past_when_copied_swapped_and_dropped(
    network, monkeypatch, uses_numba, kind, tolerance
):
    monkeypatch.setattr(Attention, "uses_numba", uses_numba)
    network, to, random = network.to(kind), torch.as_tensor(TO), np.random.default_rng(0)
    state = network.start_decoding(padded(SOURCE, network.device), 1 - to, to)
    sentences, tokens = np.arange(3), np.full((3, 1), START)
    for rows, sources in (
        ([0, 0, 1, 1, 2, 2], None),
        ([1, 0, 2, 2, 5, 4], None),
        ([1, 0, 4, 5], torch.tensor([0, 2])),
        ([3, 2], torch.tensor([1])),
        ([1, 1], None),
    ):
        network.decode(torch.as_tensor(tokens[:, -1:]), state)
        state.select(torch.tensor(rows), sources)
        sentences = sentences[rows]
        tokens = np.hstack([tokens[rows], random.integers(5, 7, (len(rows), 1))])
        stepwise = network.logits(network.decode(torch.as_tensor(tokens[:, -1:]), deepcopy(state)))
        whole = logits(network, SOURCE.take(sentences), TO[sentences], tokens)
        assert torch.allclose(stepwise, whole[:, -1:], atol=tolerance)


def test_a_wide_beam_finds_the_best_translation(network, monkeypatch):
    def score(row, words):
        found = logits(network, SOURCE.slice(row, row + 1), TO[row : row + 1], [[START, *words]])[0]
        allowed = torch.full_like(found, -torch.inf)
        allowed[:, [5, 6]], allowed[1:, END] = 0, 0
        return (found + allowed).log_softmax(1)[range(len(words) + 1), [*words, END]].mean()

    everything = [list(words) for n in range(1, 8) for words in product((5, 6), repeat=n)]
    with torch.no_grad():
        best = [max(everything, key=lambda words: score(row, words)) for row in range(3)]
    assert list(search.translate(network, SOURCE, TO, SearchSettings(300, 0, 0)).lists()) == best


def test_greedy_search_takes_the_likeliest_word_each_time(network):
    for row, words in enumerate(search.translate(network, SOURCE, TO).lists()):
        found = logits(network, SOURCE.slice(row, row + 1), TO[row : row + 1], [[START, *words]])[0]
        assert (5 + found[:-1, 5:].argmax(1)).tolist() == words
        assert len(words) == 7 or found[-1, END] > found[-1, 5:].max()


def test_the_loss_and_its_gradient_are_torchs_cross_entropy(network):
    target = Ragged.of([[6, 6], [5], [5, 6, 5]])
    wanted = padded(target, network.device)
    shifted = torch.cat([torch.full((3, 1), START), wanted[:, :-1]], 1)
    expected = torch.nn.functional.cross_entropy(
        logits(network, SOURCE, TO, shifted).transpose(1, 2),
        wanted,
        ignore_index=PAD,
        label_smoothing=0.1,
    )
    loss = objectives.TranslationBatch(Pairs(SOURCE, target, 1 - TO, TO), 0.1).loss(network)
    assert loss.item() == pytest.approx(expected.item(), abs=1e-5)
    gradients = (torch.autograd.grad(x, list(network.parameters())) for x in (loss, expected))
    assert all(torch.allclose(a, b, atol=1e-5) for a, b in zip(*gradients, strict=True))


def test_dropout_has_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = dropout(torch.ones(301, 333), 0.1, True)
    assert (dropped == 0).float().mean().item() == pytest.approx(0.1, abs=0.005)
    assert dropped.mean().item() == pytest.approx(1, abs=0.005)


def test_a_pretrained_encoder_starts_the_decoder_and_survives_storage(network, tmp_path):
    network.copy_encoder_to_decoder()
    save_network(network, tmp_path / "model")
    loaded = load_network(tmp_path / "model")
    assert loaded.settings == network.settings
    for name, value in network.encoder.state_dict().items():
        assert torch.equal(loaded.decoder.state_dict()[name], value)


@pytest.mark.parametrize("eager_to_end", [True, False])
def test_a_beam_neither_stops_early_nor_loops(eager_to_end):
    torch.manual_seed(0)
    network = Transformer(ModelSettings(16, 2, 16, 1, 1, positions=64), 30)
    network.output_bias.data[[END, 7, 8]] = torch.tensor([20.0 if eager_to_end else -20.0, 9, 8])
    source = Ragged.of([list(range(5, 25))])
    (found,) = search.translate(network, source, TO[:1], SearchSettings()).lists()
    assert len(found) >= 10
    repeats = [found[i : i + n] == found[i + n : i + 2 * n] for n in range(2, 6) for i in range(9)]
    assert not any(repeats)


@pytest.mark.parametrize("beam", [1, 3])
def test_checking_for_the_end_as_seldom_as_on_a_gpu_changes_nothing(monkeypatch, beam):
    monkeypatch.setattr("hybrid_mt.nmt.hardware.has_bfloat16", lambda _: False)
    torch.manual_seed(0)
    network = Transformer(ModelSettings(16, 2, 16, 1, 1, positions=64), 12)
    network.output_bias.data[END] = 2
    source, to = Ragged.of([[5 + n % 7] * (n + 1) for n in range(20)]), np.arange(20) % 2
    often = list(search.translate(network, source, to, SearchSettings(beam)).lists())
    monkeypatch.setitem(search.STEPS_BETWEEN_CHECKS, "cpu", 8)
    assert list(search.translate(network, source, to, SearchSettings(beam)).lists()) == often
