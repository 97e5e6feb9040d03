"""Keeping whole what the tokenizer would cut up: URLs, e-mail addresses, times, emoji, markup."""

import re
from dataclasses import dataclass

from hybrid_mt.text.tokens import without_terminal_codes

_ADDRESS = r"""
    (?<![\w@.+-]) (?:
        (?: [a-z][a-z0-9+]{1,15}:// | www\. ) (?: [^\s<>"()] | \( [^\s<>"()]* \) )+
            (?<! [.,;:!?'’“”«»\]] )
      | [\w.+%-]{1,64} @ [\w-]+ (?: \.[\w-]+ )+
      | \+?\d+ (?: [.,:/-]\d+ )* [:/] \d+ (?: [.,:/-]\d+ )* (?!\w)
      | \+\d+ (?!\w)
      | [@\#] \w+
    )
"""
# Markup may touch a word, which is still translated.
_MARKUP = r"""
    (?: </?[a-z][\w:-]{0,30} (?: \s+[\w:-]+=[^<>]{0,500} )? \s?/?> | &\#?\w{2,8}; | \[\w{1,3}\]
      | \{\w{0,30}\} | [|@▁<>*\#_=~^\\/] | (?<=\S)& | &(?=\S)
      | [\u2600-\u27bf\U0001f1e6-\U0001faff] [\u200d\ufe0f]*
    )+
"""
_SPANS = re.compile(f"{_ADDRESS} | (?P<markup> {_MARKUP} )", re.VERBOSE | re.IGNORECASE)


@dataclass(frozen=True)
class MaskedLine:
    """A line with a stand-in for each span. A stand-in is one token, and counts as a number."""

    text: str
    spans: list[tuple[bool, str, bool]]  # each with whether it touches what is before and after it
    marker: str
    opening: str  # markup that is set aside, so that the first word still opens the sentence

    @classmethod
    def of(cls, line: str, letters: str = "") -> "MaskedLine":
        """`letters` are the signs that the language writes words with."""
        line = without_terminal_codes(line)
        marker, spans, opening = "qxq", list[tuple[bool, str, bool]](), ""
        while marker in line.lower():
            marker += "q" * len(marker)

        def is_part_of_word(match: re.Match[str]) -> bool:
            return all(x in letters or x.isalpha() for x in match[0])

        while (match := _SPANS.match(line.lstrip())) and match["markup"]:
            if is_part_of_word(match):
                break
            rest = line.lstrip()[match.end() :]
            opening, line = opening + match[0] + " " * rest[:1].isspace(), rest

        def stand_in(match: re.Match[str]) -> str:
            if is_part_of_word(match):
                return match[0]
            before, after = (
                bool(match["markup"] and x.strip())
                for x in (
                    line[match.start() - 1 : match.start()],
                    line[match.end() : match.end() + 1],
                )
            )
            spans.append((before, match[0], after))
            return f"{' ' * before}0{marker}{len(spans) - 1}{marker}{' ' * after}"

        return cls(_SPANS.sub(stand_in, line), spans, marker, opening)

    def unmask(self, translation: str) -> str:
        parts = re.split(f"0{self.marker}([0-9]+){self.marker}", translation)
        for at in range(1, len(parts), 2):
            before, parts[at], after = self.spans[int(parts[at])]
            parts[at - 1] = parts[at - 1].rstrip(" " * before)
            parts[at + 1] = parts[at + 1].lstrip(" " * after)
        return (self.opening + "".join(parts)).rstrip(" ")
