"""Language codes."""

import re


def language_code(code: str) -> str:
    """`de` for `DE`, `de-AT` or `de_AT`."""
    return re.sub(r"-.*|_(?:[a-z]{2}|[a-z]{4}|[0-9]{3})$", "", code.strip().lower())
