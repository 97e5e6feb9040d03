import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from hybrid_mt.nmt import torch_trainer
from hybrid_mt.nmt.batches import BatchStream, Pairs
from hybrid_mt.nmt.curriculum import learning_rate
from hybrid_mt.nmt.fairseq_trainer import FairseqTrainer
from hybrid_mt.nmt.file_names import MODEL_FILE
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.noise import add_noise, mask_tokens
from hybrid_mt.nmt.settings import ModelSettings, NMTSettings, PretrainSettings
from hybrid_mt.nmt.storage import load_network
from hybrid_mt.nmt.validation import Reviewer, copy_rate
from hybrid_mt.pipeline.configuration import validated
from hybrid_mt.pipeline.recipes import read_recipe
from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.runners import LocalRunner
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.symbols import MASK, RESERVED

COUNTING = Ragged.of([list(range(100, 120))] * 3000)


def random_text(seed, sentences=60, vocabulary=30):
    random = np.random.default_rng(seed)
    return Ragged.of(
        [random.integers(RESERVED, vocabulary, random.integers(1, 9)) for _ in range(sentences)]
    )


def small_job(training=None, bitext=True):
    texts = [random_text(0), random_text(1)]
    training = training or NMTSettings(
        updates=12,
        validate_every=4,
        warmup=2,
        accumulate=2,
        batch_tokens=60,
        generate_every=3,
        temperature=0.5,
    )
    return Job(
        ModelSettings(16, 2, 32, 1, 1),
        30,
        training,
        1,
        texts,
        {1: tuple(texts)} if bitext else {},
        True,
    )


def test_masking_rates():
    streams = np.full((400, 256), 777)
    spoiled, chosen = mask_tokens(streams, 32_000, np.random.default_rng(0), PretrainSettings())
    assert chosen.mean() == pytest.approx(0.15, abs=0.005)
    assert (spoiled[~chosen] == 777).all()
    fates = spoiled[chosen]
    assert [np.mean(fates == MASK), np.mean(fates == 777)] == pytest.approx([0.8, 0.1], abs=0.01)
    assert fates[fates != MASK].min() >= RESERVED


def test_noise_rates():
    random = np.random.default_rng(0)
    noisy = add_noise(COUNTING, random, shuffle=3, drop=0.1, mask=0.1)
    assert len(noisy.values) / len(COUNTING.values) == pytest.approx(0.9, abs=0.005)
    assert np.mean(noisy.values == MASK) == pytest.approx(0.1, abs=0.005)
    moved = add_noise(COUNTING, random, shuffle=3, drop=0).values - COUNTING.values
    assert set(moved) == {-2, -1, 0, 1, 2}
    assert add_noise(Ragged.of([[9]] * 50), random, 0, drop=0.9).lengths.min() == 1


def test_an_epoch_keeps_to_the_token_budget_and_uses_both_languages_equally():
    texts = [random_text(0, 90), random_text(1, 30)]
    parts = [Pairs(t, t, *np.full((2, t.size), language)) for language, t in enumerate(texts)]
    stream = BatchStream(parts, tokens=40, longest=100, seed=1)
    epoch = [stream[index] for index in range(len(stream))]
    assert max(batch.target.size * (batch.target.lengths.max() + 1) for batch in epoch) <= 40
    seen = Counter(tuple(row) for batch in epoch for row in batch.target.lists())
    assert seen == Counter(map(tuple, [*texts[0].lists(), *list(texts[1].lists()) * 3]))


def test_objectives_take_turns_by_their_shares():
    settings = NMTSettings(updates=100, bitext_share=((0, 1), (0.5, 1), (0.501, 0.2)))
    online = list(map(small_job(settings).curriculum().is_online, range(100)))
    assert (sum(online[:50]), sum(online[50:])) == (0, 39)
    without_denoising = replace(small_job(settings, bitext=False), denoising=False)
    assert all(map(without_denoising.curriculum().is_online, range(100)))


def test_learning_rates():
    settings = NMTSettings(updates=400, warmup=100, learning_rate=1, decay="inverse-sqrt")
    assert [learning_rate(settings, update) for update in (49, 99, 399)] == [0.5, 1, 0.5]
    assert learning_rate(replace(settings, decay="linear"), 250) == 0.5


def test_the_best_checkpoint_is_kept(tmp_path):
    network, scores = small_job().network(), iter([1.0, 3.0, 2.0])
    review = Reviewer(tmp_path, lambda _: {"score": next(scores)})
    for update in (1, 2, 3):
        torch.nn.init.constant_(network.output_bias, update)
        review(update, 0.0, network)
    assert load_network(tmp_path / MODEL_FILE).output_bias[0] == 2


def test_copy_rate():
    assert (
        copy_rate(Corpus.of([["der", "Hund", "7", "."]]), Corpus.of([["ten", "Hund", "7", "."]]))
        == 0.5
    )


def final_weights(train, job, folder, interrupt_at=None):
    def review(update, loss, network):
        if update == interrupt_at:
            raise KeyboardInterrupt
        reviewed[update] = torch.nn.utils.parameters_to_vector(network.parameters()).detach()

    reviewed = {}
    folder.mkdir(exist_ok=True)
    train(job, job.network(), folder, review)
    return reviewed


@pytest.mark.parametrize("bitext", [True, False])
def test_a_resumed_run_ends_like_an_uninterrupted_one(tmp_path, bitext):
    job = small_job(bitext=bitext)
    with pytest.raises(KeyboardInterrupt):
        final_weights(torch_trainer.train, job, tmp_path / "a", interrupt_at=12)
    resumed = final_weights(torch_trainer.train, job, tmp_path / "a")
    assert list(resumed) == [12]
    assert torch.equal(resumed[12], final_weights(torch_trainer.train, job, tmp_path / "b")[12])


def test_divergence_stops_training(tmp_path):
    job = small_job(NMTSettings(updates=9, warmup=0, learning_rate=1e30, batch_tokens=60))
    with pytest.raises(HybridMTError, match="diverged"):
        final_weights(torch_trainer.train, job, tmp_path)


def test_divergence_leaves_the_last_good_checkpoint(tmp_path, monkeypatch):
    job = small_job()
    with monkeypatch.context() as patch, pytest.raises(HybridMTError, match="diverged"):
        patch.setattr(
            torch_trainer, "learning_rate", lambda x, n: 1e30 if n > 8 else learning_rate(x, n)
        )
        final_weights(torch_trainer.train, job, tmp_path / "a")
    resumed = final_weights(torch_trainer.train, job, tmp_path / "a")
    assert list(resumed) == [12]
    assert torch.equal(resumed[12], final_weights(torch_trainer.train, job, tmp_path / "b")[12])


def test_what_the_fairseq_plugin_imports_needs_only_torch_and_numpy():
    script = (
        "import sys, torch, numpy.random; before = set(sys.modules)\n"
        "import hybrid_mt.nmt.exchange, hybrid_mt.nmt.curriculum, hybrid_mt.nmt.hardware\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before})"
    )
    added = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(added) - sys.stdlib_module_names - {"numpy", "torch"} == {"hybrid_mt"}


@pytest.mark.fairseq
@pytest.mark.parametrize(
    "training",
    [
        NMTSettings(
            updates=10,
            validate_every=4,
            warmup=2,
            accumulate=2,
            batch_tokens=60,
            bitext_share=((0, 1),),
        ),
        PretrainSettings(updates=10, validate_every=4, warmup=2, streams=4, stream_tokens=16),
    ],
)
def test_fairseq_moves_the_weights_as_our_trainer_does(tmp_path, training):
    job = small_job(training)
    trainer = FairseqTrainer(LocalRunner(tmp_path), os.environ["FAIRSEQ_PYTHON"], 1)
    start = torch.nn.utils.parameters_to_vector(job.network().parameters())
    theirs = final_weights(trainer.train, job, tmp_path / "a")
    ours = final_weights(torch_trainer.train, job, tmp_path / "b")
    assert list(theirs) == [4, 8, 10]
    assert (theirs[10] - ours[10]).norm() < 0.2 * (ours[10] - start).norm()


@pytest.mark.slow
def test_the_full_size_network_takes_real_steps(tmp_path):
    paper = validated({**read_recipe("wmt19"), "languages": ["de", "cs"]})
    texts = [random_text(seed, 400, 32_000) for seed in (0, 1)]
    losses, network = [], None
    for settings in (paper.pretrain, paper.nmt):
        job = Job(
            paper.model, 32_000, replace(settings, updates=2, accumulate=1), 1, texts, {}, True
        )
        network = network or job.network()
        before = network.words.weight.clone()
        folder = tmp_path / type(settings).__name__
        torch_trainer.train(job, network, folder, lambda _, loss, __: losses.append(loss))
        assert not torch.equal(before, network.words.weight)
        network.copy_encoder_to_decoder()
    assert [job.curriculum().is_online(update) for update in (0, 1)] == [False, True]
    assert sum(weights.numel() for weights in network.parameters()) > 200e6
    assert all(5 < loss < 50 for loss in losses)
