"""Moses' punctuation and tokens.

Tokens are kept escaped (`|` is `&#124;`, `<s>` is `&lt; s &gt;`) until they are joined again, so
that no user's text can be taken for the syntax of a phrase table or a language model.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import regex
from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

# SentencePiece reads this character as a space.
_WORD_START, _ESCAPED_WORD_START = "▁", "&#9601;"
# Soft hyphens and zero-width spaces would otherwise cut words in two.
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
# The detokenizer's other rules for single languages do nothing after punctuation has been
# normalized, or fail: the one for Czech raises TypeError on "a' - li".
_LANGUAGES_WITH_JOINING_RULES = {"en", "fr", "ga", "it"}
_NO_RULES = "ko"  # under any other code it deletes the spaces between East Asian words


class _Tokenizer(MosesTokenizer):  # type: ignore[misc]
    def __init__(self, language: str) -> None:
        super().__init__(language)
        # Its own list of letters lacks whole scripts and the combining tone marks.
        self.PAD_NOT_ISALNUM = (
            regex.compile(r"([^\p{L}\p{M}\p{Nd}\p{Nl}\p{Join_Control}\s.'`,-])"),
            r" \1 ",
        )

    # sacremoses builds a set of all letters anew for every word that ends in a full stop.
    _lower = frozenset(MosesTokenizer.IsLower)
    _letters = frozenset(MosesTokenizer.IsAlpha)

    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._letters.isdisjoint(text)


@cache
def _tools(language: str) -> tuple[MosesPunctNormalizer, _Tokenizer]:
    return MosesPunctNormalizer(language), _Tokenizer(language)


def tokenize(line: str, language: str) -> list[str]:
    normalizer, tokenizer = _tools(language)
    line = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", line)).split())
    tokenized: str = tokenizer.tokenize(normalizer.normalize(line), return_str=True)
    return tokenized.replace(_WORD_START, _ESCAPED_WORD_START).split()


def detokenize(tokens: Sequence[str], language: str) -> str:
    rules = language if language in _LANGUAGES_WITH_JOINING_RULES else _NO_RULES
    unescaped = [token.replace(_ESCAPED_WORD_START, _WORD_START) for token in tokens]
    return str(MosesDetokenizer(rules).detokenize(unescaped))


def language_code(code: str) -> str:
    """`de` for `DE` or `de-AT`."""
    return code.lower().partition("-")[0]
