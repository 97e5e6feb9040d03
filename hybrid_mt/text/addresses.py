"""Keeping whole what the tokenizer would cut up: URLs, e-mail addresses, times and emoji."""

import re
from dataclasses import dataclass

_SPANS = re.compile(
    r"""
    (?<![\w@.+-]) (?:
        (?: [a-z][a-z0-9+]{1,15}:// | www\. ) (?: [^\s<>"()] | \( [^\s<>"()]* \) )+
            (?<! [.,;:!?'’“”«»\]] )
      | [\w.+%-]{1,64} @ [\w-]+ (?: \.[\w-]+ )+
      | \+?\d+ (?: [.,:/-]\d+ )* [:/] \d+ (?: [.,:/-]\d+ )* (?!\w)
      | \+\d+ (?!\w)
    )
    | [\u2600-\u27bf\U0001f1e6-\U0001faff] [\u200d\ufe0f\u2600-\u27bf\U0001f1e6-\U0001faff]+
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class MaskedLine:
    """A line with a stand-in for each span. A stand-in is one token, and counts as a number."""

    text: str
    spans: list[str]
    marker: str

    @classmethod
    def of(cls, line: str) -> "MaskedLine":
        marker, spans = "qxq", list[str]()
        while marker in line.lower():
            marker += "q" * len(marker)

        def stand_in(match: re.Match[str]) -> str:
            spans.append(match[0])
            return f"0{marker}{len(spans) - 1}{marker}"

        return cls(_SPANS.sub(stand_in, line), spans, marker)

    def unmask(self, translation: str) -> str:
        stand_in = rf"0{self.marker}([0-9]+){self.marker}"
        return re.sub(stand_in, lambda match: self.spans[int(match[1])], translation)
