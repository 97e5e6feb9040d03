"""The best entries of each row and column of a matrix whose blocks are on a GPU."""

from collections.abc import Iterator

import torch
from torch import Tensor

from hybrid_mt.runtime.arrays import Array


def place(array: Array, device: str) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32, device=device)


def best(blocks: Iterator[Tensor], rows: int, columns: int, k: int) -> list[tuple[Array, Array]]:
    """By row and by column: the indexes and the scores, the best first."""
    by_row, by_column, start = [], list[tuple[Tensor, Tensor]](), 0
    for block in blocks:
        by_row.append(block.topk(min(k, columns)))
        scores, words = block.T.topk(min(k, len(block)))
        by_column.append((scores, words + start))
        start += len(block)
        scores, words = (torch.cat(parts, dim=1) for parts in zip(*by_column, strict=True))
        scores, kept = scores.topk(min(k, start))
        by_column = [(scores, words.gather(1, kept))]
    sides = [[torch.cat(parts) for parts in zip(*x, strict=True)] for x in (by_row, by_column)]
    return [(words.int().cpu().numpy(), scores.cpu().numpy()) for scores, words in sides]
