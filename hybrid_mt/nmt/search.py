"""Greedy search, sampling and beam search, with cached keys and values."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from hybrid_mt.nmt.batches import cut_batches, padded
from hybrid_mt.nmt.crew import crew_map, crew_size
from hybrid_mt.nmt.hardware import fast_kernels
from hybrid_mt.nmt.model import DecoderState, Transformer
from hybrid_mt.nmt.settings import LONGEST, SearchSettings
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.text.symbols import END, MASK, PAD, START, UNKNOWN

GREEDY = SearchSettings(beam=1)
_TOKENS_PER_CPU_BATCH = 8192
_GPU_BYTES_PER_TOKEN = 2 << 20  # several times what the paper's model takes
_LEAST_TOKENS_PER_THREAD = 2000  # only a few of them are worked on in each step
_WORTH_DROPPING = 0.85  # finished sentences stay in a batch until it would shrink to this share
# Asking whether any sentence is unfinished makes the host wait for the device.
STEPS_BETWEEN_CHECKS = {"cpu": 1, "cuda": 8}


def translate(
    network: Transformer,
    source: Ragged,
    target_languages: Array,
    settings: SearchSettings = GREEDY,
    temperature: float = 0.0,
    longest: tuple[float, float] = LONGEST,
) -> Ragged:
    """Translate each sentence, of less than `positions` subwords, from the other language."""
    order, device = np.argsort(source.lengths, kind="stable"), network.device
    total = len(source.values) + source.size
    threads = crew_size(device, total * settings.beam // _LEAST_TOKENS_PER_THREAD)
    size = _tokens_per_batch(device) // settings.beam
    bounds = cut_batches(
        source.lengths[order], min(size, total // threads) if threads > 1 else size
    )
    seed = int(torch.randint(2**62, ())) if temperature else 0

    def search(span: tuple[int, int]) -> Ragged:
        rows = order[slice(*span)]
        batch, languages = (
            source.take(rows),
            torch.as_tensor(target_languages[rows]).to(device).long(),
        )
        most = np.minimum(longest[0] * batch.lengths + longest[1], network.settings.positions - 1)
        limits = torch.from_numpy(most).to(device).long()
        with torch.no_grad(), fast_kernels(network):
            state = network.start_decoding(padded(batch, device), 1 - languages, languages)
            if settings.beam == 1:
                random = torch.Generator(device).manual_seed(seed + span[0])
                found = _greedy(network, state, limits, temperature, random)
            else:
                least = torch.from_numpy(settings.shortest * batch.lengths).to(device)
                found = _beam(network, state, least.minimum(limits), limits, settings)
        tokens = found.cpu().numpy()
        written = (tokens != PAD) & (tokens != END)
        return Ragged(tokens[written].astype(np.int32), offsets_of(written.sum(axis=1)))

    was_training = network.training
    network.eval()
    parts = crew_map(search, list(pairwise(bounds))[::-1], threads)[::-1]  # the slowest first
    network.train(was_training)
    return Ragged.concatenate(parts).take(np.argsort(order))


def _tokens_per_batch(device: torch.device) -> int:
    """On a GPU, a step takes about as long for many sentences as for few."""
    if device.type == "cpu":
        return _TOKENS_PER_CPU_BATCH
    return int(torch.cuda.get_device_properties(device).total_memory) // _GPU_BYTES_PER_TOKEN


def _next_logits(network: Transformer, state: DecoderState, last: Tensor) -> Tensor:
    """[B] tokens to [B, vocabulary]."""
    first = state.position == 0
    logits = network.logits(network.decode(last[:, None], state)[:, 0]).float()
    for never_written in (PAD, UNKNOWN, START, MASK, *[END] * first):
        logits[:, never_written] = -torch.inf
    return logits


def _greedy(
    network: Transformer,
    state: DecoderState,
    limits: Tensor,
    temperature: float,
    random: torch.Generator,
) -> Tensor:
    output = torch.full((len(limits), int(limits.max())), PAD, device=limits.device)
    rows, last = torch.arange(len(limits), device=limits.device), torch.full_like(limits, START)
    going = torch.ones_like(limits, dtype=torch.bool)
    for step in range(output.shape[1]):
        logits = _next_logits(network, state, last)
        if temperature:
            cumulative = (logits / temperature).softmax(1).cumsum(1)
            draw = (
                torch.rand(len(rows), 1, generator=random, device=rows.device) * cumulative[:, -1:]
            )
            last = torch.searchsorted(cumulative, draw, right=True)[:, 0].clamp(
                max=logits.shape[1] - 1
            )
        else:
            # On a CPU, NumPy finds the maximum five times as fast.
            last = logits.argmax(1) if logits.is_cuda else torch.as_tensor(logits.numpy().argmax(1))
        output[rows, step] = torch.where(going, last, PAD)
        going &= (last != END) & (limits[rows] > step + 1)
        if (step + 1) % STEPS_BETWEEN_CHECKS[limits.device.type]:
            continue
        remaining = going.nonzero()[:, 0]
        if not len(remaining):
            break
        if len(remaining) < _WORTH_DROPPING * len(rows):
            state.select(remaining, remaining)
            rows, last, going = rows[remaining], last[remaining], going[remaining]
    return output


def _forbid_loops(scores: Tensor, tokens: Tensor, longest: int) -> None:
    """No run of up to `longest` subwords may come twice in a row, or a single one four times."""
    for period in range(2, min(longest, tokens.shape[1] // 2) + 1):
        again = (tokens[:, 1 - period :] == tokens[:, 1 - 2 * period : -period]).all(dim=1)
        scores.scatter_add_(
            1, tokens[:, -period, None], torch.where(again, -torch.inf, 0.0)[:, None]
        )


def _beam(
    network: Transformer,
    state: DecoderState,
    shortest: Tensor,
    limits: Tensor,
    settings: SearchSettings,
) -> Tensor:
    """A sentence is done once `beam` hypotheses have ended; the best for its length wins."""
    beam, device = settings.beam, limits.device
    output = torch.full((len(limits), int(limits.max()) + 1), PAD, device=device)
    best = torch.full((len(limits),), -torch.inf, device=device)
    ended = torch.zeros_like(limits)
    rows = torch.arange(len(limits), device=device)  # the sentences that are still computed
    going = torch.ones_like(limits, dtype=torch.bool)
    scores = torch.zeros(len(rows), 1, device=device)  # [rows, hypotheses]
    tokens = torch.full((len(rows), 1), START, device=device)  # [rows * hypotheses, step + 1]
    for step in range(output.shape[1]):
        logits = _next_logits(network, state, tokens[:, -1])
        # A logit plus this is a hypothesis' score. On a CPU, log_softmax is far slower.
        shift = scores + (logits.softmax(1).amax(1).log() - logits.amax(1)).view_as(scores)
        _forbid_loops(logits, tokens, settings.longest_loop)
        end_scores = shift + logits[:, END].view_as(shift)
        end_scores.masked_fill_(shortest[rows, None] > step, -torch.inf)
        logits[:, END] = -torch.inf
        own_best, own_words = logits.topk(min(beam, logits.shape[1]))
        totals = own_best.unflatten(0, scores.shape) + shift[:, :, None]
        first_of_row = torch.arange(len(rows), device=device) * scores.shape[1]
        scores, choice = totals.flatten(1).topk(min(beam, totals[0].numel()))

        at_limit = limits[rows] == step
        ends = ((end_scores >= scores[:, -1:]) | at_limit[:, None]) & end_scores.isfinite()
        top_end, which = end_scores.masked_fill(~ends, -torch.inf).max(dim=1)
        top_end /= (step + 1) ** settings.length_penalty
        better = (top_end > best[rows]) & going
        best[rows] = torch.where(better, top_end, best[rows])
        winners = tokens[first_of_row + which, 1:]
        output[rows, :step] = torch.where(better[:, None], winners, output[rows, :step])
        ended[rows] += ends.sum(dim=1)
        going &= (ended[rows] < beam) & ~at_limit

        parents = first_of_row[:, None] + choice // totals.shape[2]
        words = own_words.view(len(rows), -1).gather(1, choice)
        sources = None
        if (step + 1) % STEPS_BETWEEN_CHECKS[device.type] == 0:
            remaining = going.nonzero()[:, 0]
            if not len(remaining):
                break
            if len(remaining) < _WORTH_DROPPING * len(rows):
                parents, words, rows = parents[remaining], words[remaining], rows[remaining]
                scores, going, sources = scores[remaining], going[remaining], remaining
        state.select(parents.flatten(), sources)
        tokens = torch.cat([tokens[parents.flatten()], words.view(-1, 1)], dim=1)
    return output
