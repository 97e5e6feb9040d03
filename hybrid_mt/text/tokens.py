"""Moses' punctuation and tokens.

Tokens are kept escaped (`|` is `&#124;`, `<s>` is `&lt; s &gt;`) until they are joined again, so
that no user's text can be taken for the syntax of a phrase table or a language model.

What becomes of a run of characters between two spaces depends only on how the next run begins. So
sacremoses is asked once about each distinct run that is not a plain word, and about many at a time.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count

import numpy as np
import regex
from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

from hybrid_mt.runtime.arrays import Ragged
from hybrid_mt.text.corpus import Corpus

# SentencePiece reads this character as a space.
_WORD_START, _ESCAPED_WORD_START = "▁", "&#9601;"
# Soft hyphens and zero-width spaces would otherwise cut words in two.
_INVISIBLE = "\u00ad\u200b\u2060\ufeff"
# Such as the colours of saved `grep` output.
_TERMINAL_CODES = re.compile("\x1b\\[[0-9:;?]*[A-Za-z]")
_OTHER_SPACES = [x for x in map(chr, range(0x3001)) if x.isspace() and x not in " \n"]
_MOSES_ESCAPES = re.compile("&(?:amp|lt|gt|apos|quot|#124|#91|#93);")  # in text tokenized before
# The detokenizer's other rules for single languages do nothing after punctuation has been
# normalized, or fail: the one for Czech raises TypeError on "a' - li".
_LANGUAGES_WITH_JOINING_RULES = {"en", "fr", "ga", "it"}
_NO_RULES = "ko"  # under any other code it deletes the spaces between East Asian words
_FOLLOWERS = "Aa0"  # stand for what may follow a full stop: anything else, a small letter, a digit
_CLAUSE_MARKS = frozenset(",;:?!")
_FIRST_SPARE_LETTER = 0x1D5BA  # mathematical ones


class _Tokenizer(MosesTokenizer):  # type: ignore[misc]
    def __init__(self, language: str) -> None:
        super().__init__(language)
        # Its own list of letters lacks whole scripts and the combining tone marks.
        self.PAD_NOT_ISALNUM = (
            regex.compile(r"([^\p{L}\p{M}\p{Nd}\p{Nl}\p{Join_Control}\s.'`,-])"),
            r" \1 ",
        )

    # sacremoses builds a set of all letters anew for every word that ends in a full stop.
    def islower(self, text: str) -> bool:
        return text.islower()

    def isanyalpha(self, text: str) -> bool:
        return any(map(str.isalpha, text))


@cache
def _tools(language: str) -> tuple[MosesPunctNormalizer, _Tokenizer]:
    return MosesPunctNormalizer(language), _Tokenizer(language)


def tokenize(lines: Iterable[str], language: str, letters: str = "") -> Corpus:
    """Beside a letter, the characters in `letters` count as letters."""
    text = "\n".join([*(cleaned(line).replace("\n", " ") for line in lines), ""])
    for space in _OTHER_SPACES:
        text = text.replace(space, " ")
    runs = Corpus.of_lines(text)
    ids, offsets = runs.rows
    follower = np.array([1 if x[0].islower() else 2 * x[0].isdigit() for x in runs.words], np.int32)
    follows = np.append(follower[ids], 0)
    follows[offsets] = 0
    has_stop = np.array(["." in run for run in runs.words], bool)
    keys = len(_FOLLOWERS) * ids + follows[1:] * has_stop[ids]
    is_used = np.bincount(keys) > 0
    distinct, kinds = np.divmod(np.flatnonzero(is_used), len(_FOLLOWERS))
    cases = [runs.words[run] for run in distinct.tolist()]
    marks = _CLAUSE_MARKS.difference(letters)
    tokens = [
        x if x.isalpha() else f"{x[:-1]} {x[-1]}" if x[-1] in marks and x[:-1].isalpha() else ""
        for x in cases
    ]
    hard = [index for index, found in enumerate(tokens) if not found]
    answers = _ask_moses([(cases[index], kinds[index]) for index in hard], language, letters)
    for index, answer in zip(hard, answers, strict=True):
        tokens[index] = answer
    parts = Corpus.of_lines("\n".join([*tokens, ""]))
    numbered = Ragged((np.cumsum(is_used) - 1)[keys], offsets)
    return Corpus(parts.words, numbered.replace_each(parts.rows))


def cleaned(line: str) -> str:
    """Without the differences that cannot be seen, but for those between kinds of spaces."""
    line = without_terminal_codes(line)
    if not line.isascii():
        for character in _INVISIBLE:
            line = line.replace(character, "")
        line = unicodedata.normalize("NFC", line)
    return _MOSES_ESCAPES.sub(lambda match: html.unescape(match[0]), line) if "&" in line else line


def without_terminal_codes(line: str) -> str:
    return _TERMINAL_CODES.sub("", line) if "\x1b" in line else line


def _ask_moses(runs: list[tuple[str, int]], language: str, letters: str) -> list[str]:
    normalizer, tokenizer = _tools(language)
    marker, everything = "qxq", " ".join(run for run, _ in runs)
    while marker in re.sub(r"[\0-\37]", "", everything):  # the tokenizer deletes those
        marker += "q" * len(marker)
    text = f"A{marker} " + "".join(f"{run} {_FOLLOWERS[kind]}{marker} " for run, kind in runs)
    spare = (x for x in map(chr, count(_FIRST_SPARE_LETTER)) if x.isalpha() and x not in everything)
    disguise = dict(zip(map(ord, letters), spare, strict=False))
    if letters:
        extra = f"[{regex.escape(letters, special_only=False)}]+"
        beside_letter = rf"(?<=[\p{{L}}\p{{M}}]){extra}|{extra}(?=\p{{L}})(?!{marker})"
        text = regex.sub(beside_letter, lambda match: match[0].translate(disguise), text)
    text = tokenizer.tokenize(normalizer.normalize(text), return_str=True)
    for character, stand_in in disguise.items():
        text = text.replace(stand_in, tokenizer.escape_xml(chr(character)))
    text = text.replace(_WORD_START, _ESCAPED_WORD_START)
    return re.split(f"[{_FOLLOWERS}]{marker}", text)[1:-1]


def detokenize(tokens: Sequence[str], language: str) -> str:
    rules = language if language in _LANGUAGES_WITH_JOINING_RULES else _NO_RULES
    plain = [token.replace(_ESCAPED_WORD_START, _WORD_START) for token in tokens]
    return str(MosesDetokenizer(rules).detokenize(plain))
