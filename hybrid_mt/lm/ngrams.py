"""A back-off language model as lists of n-grams: what an ARPA file holds."""

from dataclasses import dataclass
from typing import NamedTuple

from hybrid_mt.runtime.arrays import Array

SPECIAL_WORDS = ["<unk>", "<s>", "</s>"]
UNKNOWN, START, END = range(3)


class Order(NamedTuple):
    """The n-grams of one length. Unigram i is word i, and its context is 0."""

    context: Array  # the n-gram without its last word, as an index into the order below
    word: Array
    probability: Array  # log10
    backoff: Array  # log10


@dataclass(frozen=True)
class NGrams:
    words: list[str]  # begins with SPECIAL_WORDS
    orders: list[Order]
