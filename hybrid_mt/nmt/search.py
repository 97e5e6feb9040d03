"""Greedy search, sampling and beam search, with cached keys and values."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from hybrid_mt.nmt.batches import cut_batches, padded
from hybrid_mt.nmt.hardware import mixed_precision
from hybrid_mt.nmt.model import DecoderState, Transformer
from hybrid_mt.nmt.settings import SearchSettings
from hybrid_mt.runtime.arrays import Array, Ragged, offsets_of
from hybrid_mt.text.symbols import END, MASK, PAD, START, UNKNOWN

GREEDY = SearchSettings(beam=1)
_TOKENS_PER_BATCH = 8192
_WORTH_DROPPING = 0.85  # finished sentences stay in a batch until it would shrink to this share
# Asking whether any sentence is unfinished makes the host wait for the device.
STEPS_BETWEEN_CHECKS = {"cpu": 1, "cuda": 8}


def translate(
    network: Transformer,
    source: Ragged,
    target_languages: Array,
    settings: SearchSettings = GREEDY,
    temperature: float = 0.0,
) -> Ragged:
    """Translate each sentence, of less than `positions` subwords, from the other language."""
    order = np.argsort(source.lengths, kind="stable")
    bounds = cut_batches(source.lengths[order], _TOKENS_PER_BATCH // settings.beam)
    was_training, parts = network.training, []
    network.eval()
    with torch.no_grad(), mixed_precision(network.device):
        for start, end in pairwise(bounds):
            batch = source.take(order[start:end])
            languages = (
                torch.as_tensor(target_languages[order[start:end]]).long().to(network.device)
            )
            state = network.start_decoding(padded(batch, network.device), 1 - languages, languages)
            longest = np.minimum(2 * batch.lengths + 8, network.settings.positions - 1)
            limits = torch.from_numpy(longest).to(network.device)
            if settings.beam == 1:
                tokens = _greedy(network, state, limits, temperature).cpu().numpy()
            else:
                shortest = torch.from_numpy(np.minimum(settings.shortest * batch.lengths, longest))
                tokens = (
                    _beam(network, state, shortest.to(network.device), limits, settings)
                    .cpu()
                    .numpy()
                )
            written = (tokens != PAD) & (tokens != END)
            parts.append(Ragged(tokens[written].astype(np.int32), offsets_of(written.sum(axis=1))))
    network.train(was_training)
    return Ragged.concatenate(parts).take(np.argsort(order))


def _next_logits(network: Transformer, state: DecoderState, last: Tensor) -> Tensor:
    """[B] tokens to [B, vocabulary]."""
    first = state.position == 0
    logits = network.logits(network.decode(last[:, None], state)[:, 0]).float()
    for never_written in (PAD, UNKNOWN, START, MASK, *[END] * first):
        logits[:, never_written] = -torch.inf
    return logits


def _greedy(
    network: Transformer, state: DecoderState, limits: Tensor, temperature: float
) -> Tensor:
    output = torch.full((len(limits), int(limits.max())), PAD, device=limits.device)
    rows, last = torch.arange(len(limits), device=limits.device), torch.full_like(limits, START)
    going = torch.ones_like(limits, dtype=torch.bool)
    for step in range(output.shape[1]):
        logits = _next_logits(network, state, last)
        if temperature:
            cumulative = (logits / temperature).softmax(1).cumsum(1)
            draw = torch.rand_like(cumulative[:, :1]) * cumulative[:, -1:]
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
        log_probabilities = _next_logits(network, state, tokens[:, -1]).log_softmax(1)
        _forbid_loops(log_probabilities, tokens, settings.longest_loop)
        totals = log_probabilities.unflatten(0, scores.shape) + scores[:, :, None]
        end_scores = totals[:, :, END].masked_fill(shortest[rows, None] > step, -torch.inf)
        totals[:, :, END] = -torch.inf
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

        parents, words = first_of_row[:, None] + choice // totals.shape[2], choice % totals.shape[2]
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
