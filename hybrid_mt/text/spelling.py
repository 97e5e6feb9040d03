"""How alike two words are spelled, as a hint that they translate each other."""

import unicodedata

import numpy as np

from hybrid_mt.runtime.arrays import Array


def plain(word: str) -> str:
    """In lower case and without accents."""
    letters = unicodedata.normalize("NFD", word.casefold())
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def beyond_chance(similarity: Array, chance: float) -> Array:
    """From 0, for words no more alike than `chance`, to 1 for the same spelling."""
    return np.asarray(np.maximum(similarity - chance, 0) / (1 - chance))
