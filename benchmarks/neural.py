"""Training beside XLM, and translating beside fairseq."""

import json
import sys
import time
from dataclasses import asdict, replace

import numpy as np
import torch
from timing import DRIVERS, Timed, home_of, report

from hybrid_mt.nmt import torch_trainer
from hybrid_mt.nmt.batches import BatchStream, Pairs
from hybrid_mt.nmt.hardware import best_device, working_copy
from hybrid_mt.nmt.job import Job
from hybrid_mt.nmt.search import translate as search
from hybrid_mt.nmt.storage import load_network
from hybrid_mt.text.codec import Codec
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.placeholders import hide
from hybrid_mt.text.subwords import Subwords
from hybrid_mt.text.verbatim import Verbatim

UPDATES, TRAINED, TRANSLATED = 160, 14_000, 5000
PEER_PRECISIONS = ["float32", "bfloat16"] if torch.cuda.is_available() else ["float32"]


def training(bench):
    """Seconds for 100,000 tokens, from the first update on; from scratch, with equal layers."""
    settings, subwords = bench.workspace.settings, _subwords(bench)
    texts = [
        subwords.encode(_corpus(bench, code).sample(TRAINED, 0)) for code in settings.languages
    ]
    for name, text in zip("ab", texts, strict=True):
        (bench.folder / name).write_text(
            "".join(" ".join(map(str, x)) + "\n" for x in text.lists())
        )
    (bench.folder / "vocabulary").write_text("".join(f"{x} 1\n" for x in range(len(subwords))))
    model = replace(settings.model, decoder_layers=settings.model.encoder_layers)
    masked = replace(settings.pretrain, updates=UPDATES)
    # As in XLM, denoising and back-translation take turns, and the latter has its limit of length.
    nmt = replace(settings.nmt, warmup=20, denoising_share=((0, 0.5),), longest=(1.3, 5.6))
    parts = [Pairs(text, text, *np.zeros((2, text.size), int)) for text in texts]
    stream = BatchStream(parts, nmt.batch_tokens, model.positions, 0)
    per_batch = np.mean([sum(stream[x].target.lengths + 1) for x in range(UPDATES)])
    sizes = f"--emb_dim {model.width} --n_heads {model.heads} --n_layers {model.encoder_layers} "
    sizes += f"--dropout {model.dropout} --gelu_activation true --optimizer adam,lr=0.0005 "
    streams = f"--mlm_steps a,b --batch_size {masked.streams} --bptt {masked.stream_tokens}"
    translation = (
        f"--encoder_only false --ae_steps a,b --bt_steps a-b-a,b-a-b --word_shuffle {nmt.shuffle} "
        f"--word_dropout {nmt.drop} --word_blank {nmt.mask} --tokens_per_batch {nmt.batch_tokens}"
    )
    torch.set_num_threads(bench.threads)
    for name, plan, tokens, flags, rounds in (
        ("masked LM", masked, masked.streams * masked.stream_tokens, streams, UPDATES // 2),
        ("denoising and back-translation", nmt, per_batch, translation, UPDATES // 4),
    ):
        for updates in (2, UPDATES):  # the first loads the libraries
            job = Job(model, len(subwords), replace(plan, updates=updates), 1, texts, {}, True)
            network, start = job.network().to(best_device()), time.perf_counter()
            torch_trainer.train(job, network, bench.folder)
        ours = Timed(1e5 * (time.perf_counter() - start) / (UPDATES * tokens))
        if not (xlm := home_of("XLM_HOME")):
            report(name, ours)
            continue
        for precision in PEER_PRECISIONS:
            driver = sys.executable, DRIVERS / "xlm_training.py", xlm, rounds, precision
            bench.once([*driver, *(sizes + flags).split()])
            theirs = Timed(1e5 / float((bench.folder / "rate").read_text()))
            report(name, ours, f"XLM in {precision}", theirs)


def translate(bench):
    """The same weights and beam. Only ours starts from raw text and ends with it."""
    settings, subwords = bench.workspace.settings, _subwords(bench)
    (source, to), systems = settings.languages, bench.workspace.finished_systems()
    system = next(name for name in systems if name.startswith("nmt"))
    text = _corpus(bench, source).sample(TRANSLATED, 0)
    lines = Codec.load(source, bench.stage(f"prepare.{source}")).decode(text)
    (bench.folder / "input").write_text("\n".join(lines), "utf-8")
    workspace = "-w", bench.workspace.folder, "--set", f"threads={bench.threads}"
    ours = bench.ours(["translate", "--to", to, "--system", system, "input", *workspace])
    if not (python := home_of("FAIRSEQ_PYTHON")):
        return report("neural `translate`", ours)
    network = load_network(systems[system] / "model.safetensors")
    sources = subwords.encode(hide(text, Verbatim.load(bench.stage("verbatim"), source)))
    job = {
        "model": asdict(network.settings),
        "beam": settings.search.beam,
        "sources": list(sources.lists()),
    }
    (bench.folder / "job.json").write_text(json.dumps(job))
    np.savez(
        bench.folder / "weights.npz", **{k: x.numpy() for k, x in network.state_dict().items()}
    )
    theirs = bench.peer(
        [python, DRIVERS / "fairseq_generation.py"], output := bench.folder / "output"
    )
    some = search(
        working_copy(network), sources.slice(0, 300), np.ones(300, int), settings.search
    ).lists()
    same = np.mean([x == y for x, y in zip(some, json.loads(output.read_text()), strict=False)])
    return report("neural `translate`", ours, f"fairseq: {same:.0%} the same", theirs)


def _subwords(bench):
    return Subwords(bench.stage("subwords") / "subwords.model")


def _corpus(bench, language):
    return Corpus.load(bench.stage(f"prepare.{language}") / "corpus")
