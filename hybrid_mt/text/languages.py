"""Language codes and names."""

import re
from collections.abc import Iterable


def language_code(code: str) -> str:
    """`de` for `DE`, `de-AT` or `de_AT`."""
    return re.sub(r"-.*|_(?:[a-z]{2}|[a-z]{4}|[0-9]{3})$", "", code.strip().lower())


def names_of(code: str, in_languages: Iterable[str]) -> set[str]:
    """In lower case: the code, and what the language is called in English and in those others."""
    from babel import Locale, localedata  # few commands need it

    known = filter(localedata.exists, ["en", *in_languages])
    return {code, *(Locale.parse(x).languages.get(code, code).lower() for x in known)}
