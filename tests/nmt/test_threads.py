import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from hybrid_mt.nmt import search, torch_trainer
from hybrid_mt.nmt.crew import crew_map, crew_size
from hybrid_mt.nmt.dropout import dropout, seed_dropout
from hybrid_mt.nmt.gradients import Gradients
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.optimizer import Optimizer
from hybrid_mt.nmt.settings import ModelSettings, NMTSettings, PretrainSettings, SearchSettings
from hybrid_mt.runtime.arrays import Ragged

RANDOM = np.random.default_rng(0)
TEXT = Ragged.of([RANDOM.integers(5, 40, RANDOM.integers(1, 12)) for _ in range(900)])
NMT = NMTSettings(updates=4, validate_every=2, warmup=1, batch_tokens=1300, temperature=0.5)
MASKED = PretrainSettings(streams=21, stream_tokens=64)


def job_of(training, dropout=0.0):
    model = ModelSettings(16, 2, 32, 2, 1, dropout=dropout)
    return Job(model, 40, training, 1, [TEXT, TEXT], {}, True)


def flat(tensors):
    return torch.cat([x.detach().flatten() for x in tensors if x is not None])


@pytest.fixture(autouse=True)
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def float32(monkeypatch):
    monkeypatch.setattr("hybrid_mt.nmt.hardware.has_bfloat16", lambda _: False)


def gradient_of(job):
    network = job.network()
    loss = Gradients(network, job.curriculum(), job.seed).add(0, 0)
    return float(loss), flat(x.grad for x in network.parameters())


def test_a_crew_divides_the_threads_and_leaves_none_idle():
    torch.set_num_threads(8)
    sizes = [crew_size(torch.device("cpu"), shares) for shares in (0, 1, 2, 3, 4, 1000)]
    assert sizes == [1, 1, 2, 2, 4, 8]
    assert crew_map(lambda _: torch.get_num_threads(), range(6), 2) == [4] * 6
    assert torch.get_num_threads() == 8


@pytest.mark.parametrize("training", [NMT, MASKED])
def test_shares_of_a_batch_add_up_to_its_loss_and_gradient(training, float32):
    shared = gradient_of(job_of(training))
    torch.set_num_threads(1)
    alone = gradient_of(job_of(training))
    assert shared[0] == pytest.approx(alone[0], abs=1e-5)
    assert torch.allclose(shared[1], alone[1], atol=1e-5)


@pytest.mark.parametrize("training", [NMT, MASKED])
def test_bfloat16_gives_nearly_the_gradient_of_float32(training, monkeypatch):
    found = []
    for has in (True, False):
        monkeypatch.setattr("hybrid_mt.nmt.hardware.has_bfloat16", lambda _, has=has: has)
        found.append(gradient_of(job_of(training))[1])
    assert 0 < (found[0] - found[1]).norm() < 0.05 * found[1].norm()


def test_the_last_layer_can_skip_the_places_that_are_not_predicted(float32):
    network, wanted = job_of(MASKED).network().eval(), torch.tensor([1, 7, 8])
    inputs = torch.arange(5, 17).view(2, 6), torch.tensor([0, 1])
    whole = network.encode(*inputs).flatten(0, 1)
    assert torch.allclose(network.encode(*inputs, wanted), whole[wanted], atol=1e-5)


def test_the_optimizer_is_torchs_adamw_with_clipping():
    ours, theirs = (job_of(NMT).network() for _ in range(2))
    optimizer = Optimizer(ours, NMT)
    adam = torch.optim.AdamW(theirs.parameters(), 0.01, (0.9, NMT.beta2), weight_decay=0.01)
    for size in (1, 1e-4, 3):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad = size * torch.randn_like(one)
            other.grad = one.grad.clone()
        assert optimizer.step(0.01)
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), NMT.clip)
        adam.step()
    assert torch.allclose(flat(ours.parameters()), flat(theirs.parameters()), atol=1e-5)


def test_threads_resume_exactly_and_another_number_of_them_can_carry_on(tmp_path, float32):
    def trained(job, name, stop=None):
        def review(update, loss, network):
            if update == stop:
                raise KeyboardInterrupt

        torch_trainer.train(job, network := job.network(), tmp_path / name, review)
        return flat(network.parameters())

    noisy = job_of(replace(NMT, denoising_share=((0, 0.5),)), dropout=0.1)
    plain = job_of(replace(NMT, denoising_share=((0, 1),)))
    for job, name in ((noisy, "noisy"), (plain, "plain")):
        with pytest.raises(KeyboardInterrupt):
            trained(job, name, stop=4)
    assert torch.equal(trained(noisy, "noisy"), trained(noisy, "whole"))
    whole = trained(plain, "plain and whole")
    torch.set_num_threads(1)
    moved = whole - flat(plain.network().parameters())
    assert (trained(plain, "plain") - whole).norm() < 0.02 * moved.norm()


@pytest.mark.parametrize("beam", [1, 3])
def test_threads_change_no_translation(beam, float32):
    network, to = job_of(NMT).network(), np.arange(TEXT.size) % 2
    shared = list(search.translate(network, TEXT, to, SearchSettings(beam)).lists())
    torch.set_num_threads(1)
    assert list(search.translate(network, TEXT, to, SearchSettings(beam)).lists()) == shared


def test_back_translations_keep_to_their_limit():
    job = job_of(replace(NMT, denoising_share=((0, 0),), longest=(1.3, 5.6)))
    network = job.network()
    network.output_bias.data[7] = 100
    pairs = job.curriculum().batch(network, 0, 0).pairs
    assert pairs.source.lengths.tolist() == [int(1.3 * n + 5.6) for n in pairs.target.lengths]


def test_dropout_masks_are_unrelated_and_keep_the_mean_in_bfloat16():
    seed_dropout(1)
    ones = torch.ones(3_000_000, dtype=torch.bfloat16)
    one, other = (dropout(ones, 0.3, True).float() for _ in range(2))
    assert one.mean().item() == pytest.approx(1, abs=0.001)
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.005


def test_a_share_with_nothing_to_predict_adds_nothing():
    job = job_of(replace(MASKED, chosen=1e-9), dropout=0.1)  # one subword is always chosen
    loss, gradient = gradient_of(job)
    assert 0 < loss < 20 and 0 < gradient.norm() < 1000


def test_waiting_threads_leave_their_cores_to_other_programs():
    script = """
import time, hybrid_mt, torch
torch.set_num_threads(2)
x = torch.ones(100_000).add_(1)
start = time.process_time() - time.thread_time()
for _ in range(100):
    x.add_(1), time.sleep(0.003)
print(time.process_time() - time.thread_time() - start)
"""
    variables = {k: x for k, x in os.environ.items() if k != "OMP_WAIT_POLICY"}
    # What the second thread spent on 0.3 s of waiting.
    assert float(subprocess.check_output([sys.executable, "-c", script], env=variables)) < 0.1
