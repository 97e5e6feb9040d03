import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch

from hybrid_mt.nmt import ranks, search, torch_trainer
from hybrid_mt.nmt.gradients import Gradients
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.settings import ModelSettings, NMTSettings, PretrainSettings, SearchSettings
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.text.symbols import END

pytestmark = pytest.mark.gpu

RANDOM = np.random.default_rng(0)
TEXT = Ragged.of([RANDOM.integers(5, 200, RANDOM.integers(1, 30)) for _ in range(600)])
TO = np.arange(TEXT.size) % 2
STEPS = {"updates": 12, "validate_every": 4, "warmup": 1}
NMT = NMTSettings(**STEPS, batch_tokens=4000)
MASKED = PretrainSettings(**STEPS, streams=16, stream_tokens=256)


def job_of(training, norm="pre", dropout=0.0):
    model = ModelSettings(64, 2, 128, 2, 2, norm, dropout, dropout)
    return Job(model, 200, training, 1, [TEXT, TEXT], {}, True)


def flat(tensors):
    return torch.cat([x.detach().flatten().cpu() for x in tensors if x is not None])


def use_bfloat16(monkeypatch, used):
    monkeypatch.setattr("hybrid_mt.nmt.hardware.has_bfloat16", lambda _: used)


def gradient_of(job, device):
    network = job.network().to(device)
    loss = Gradients(network, job.curriculum(), job.seed).add(0, 0)
    return float(loss), flat(x.grad for x in network.parameters())


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.05)])
@pytest.mark.parametrize("norm", ["pre", "post"])
@pytest.mark.parametrize("training", [NMT, MASKED])
def test_the_loss_and_gradient_are_the_cpus(monkeypatch, training, norm, bfloat16, tolerance):
    use_bfloat16(monkeypatch, False)
    loss, gradient = gradient_of(job_of(training, norm), "cpu")
    use_bfloat16(monkeypatch, bfloat16)
    found = gradient_of(job_of(training, norm), "cuda")
    assert found[0] == pytest.approx(loss, abs=tolerance)
    assert (found[1] - gradient).norm() < tolerance * gradient.norm()


@pytest.mark.parametrize("beam", [1, 3])
def test_translations_are_the_cpus(monkeypatch, beam):
    use_bfloat16(monkeypatch, False)
    network = job_of(NMT).network()
    network.output_bias.data[END] = 3
    cpu, gpu = (
        list(search.translate(network.to(device), TEXT, TO, SearchSettings(beam)).lists())
        for device in ("cpu", "cuda")
    )
    assert len(set(map(len, cpu))) > 5
    assert np.mean([x == y for x, y in zip(cpu, gpu, strict=True)]) > 0.99  # but for near ties


@pytest.mark.parametrize(("beam", "temperature"), [(1, 0), (1, 0.5), (3, 0)])
def test_a_search_does_not_wait_for_the_device_at_each_token(beam, temperature):
    network, source = job_of(NMT).network().cuda(), Ragged.of([[7] * 76] * 4)
    network.output_bias.data[END] = -100
    with warnings.catch_warnings(record=True) as waits:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            found = search.translate(network, source, TO[:4], SearchSettings(beam), temperature)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert found.lengths.tolist() == [160] * 4
    assert 0 < len(waits) < 160 / 4


def test_attention_is_fused_by_kernels_that_do_not_compile_for_each_shape():
    with torch.profiler.profile(acc_events=True) as profile:
        gradient_of(job_of(NMT), "cuda")
    kernels = {x.name for x in profile.events() if x.name.startswith("aten::_scaled_dot_product")}
    assert kernels and all("flash" in x or "efficient" in x for x in kernels)


@pytest.mark.parametrize("training", [replace(NMT, denoising_share=((0, 0.5),)), MASKED])
def test_a_resumed_run_ends_near_an_uninterrupted_one(monkeypatch, tmp_path, training):
    """Only a CPU promises the same bits."""
    use_bfloat16(monkeypatch, False)

    def trained(name, stop=None):
        def review(update, loss, network):
            if update == stop:
                raise KeyboardInterrupt

        job = job_of(training, dropout=0.1)
        torch_trainer.train(job, network := job.network().cuda(), tmp_path / name, review)
        return flat(network.parameters())

    with pytest.raises(KeyboardInterrupt):
        trained("resumed", stop=8)
    start, whole = flat(job_of(training).network().parameters()), trained("whole")
    assert (trained("resumed") - whole).norm() < 0.01 * (whole - start).norm()


def test_more_ranks_than_gpus_are_refused(monkeypatch):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(torch.cuda.device_count() + 1))
    with pytest.raises(HybridMTError, match="a GPU of its own"):
        ranks.lead_or_follow(None, None)
