"""One sentence pair's links, drawn for a terminal."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len


def draw_grid(source: Sequence[str], target: Sequence[str], links: Iterable[Sequence[int]]) -> str:
    """Source words are rows. Target words are columns, named in a staircase above them."""
    linked = {(i, j) for i, j in links}
    margin = max(map(cell_len, source), default=0)
    lines = [f"{'':{margin}} {'│ ' * j}{word}" for j, word in enumerate(target)]
    for i, word in enumerate(source):
        marks = " ".join("■" if (i, j) in linked else "·" for j in range(len(target)))
        lines.append(f"{' ' * (margin - cell_len(word))}{word} {marks}")
    return "\n".join(lines)
