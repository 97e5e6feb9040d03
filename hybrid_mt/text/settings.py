"""Settings of text preparation."""

from dataclasses import dataclass

from hybrid_mt.runtime.settings import setting, table


@dataclass(frozen=True)
class PrepareSettings:
    language_filter: bool = setting(True, "Drop lines that are clearly in another language.")
    min_words: int = setting(1, "Shorter sentences, in tokens, are left out of training.", ge=1)
    max_words: int = setting(100, "The longest sentence in training, in tokens.", ge=1, le=1000)
    split_sentences: bool = setting(
        True, "Cut lines into sentences, and longer ones at commas; else long lines are left out."
    )
    letters: dict[str, str] = table("By language, the signs and digits that it uses as letters.")
    deduplicate: bool = setting(True, "Keep one copy of a repeated sentence.")
    select_comparable: bool = setting(
        True, "Of a much larger corpus, use only the topics that suit the smaller one."
    )


@dataclass(frozen=True)
class SubwordSettings:
    merges: int = setting(4000, "Joint BPE merges; fewer if the text has no more to offer.", ge=1)


@dataclass(frozen=True)
class CompoundSettings:
    languages: tuple[str, ...] = setting((), "The languages whose compounds are split.")
    fillers: tuple[str, ...] = setting((), "Letters that may stand between two parts.")
    min_size: int = setting(4, "A part, with its filler, must have more letters than this.", ge=1)
    min_count: int = setting(5, "A part must occur this often as a word.", ge=1)
    max_count: int = setting(1000, "A word that occurs this often is not split.", ge=1)
