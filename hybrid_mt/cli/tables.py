"""Tables on standard output."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers are set right and get one decimal; None is a dash."""
    rows = list(rows)
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    for column in range(len(header)):
        width = max(len(row[column]) for row in cells)
        numeric = all(not isinstance(row[column], str) for row in rows)
        for row in cells:
            row[column] = row[column].rjust(width) if numeric else row[column].ljust(width)
    for row in cells:
        print("  ".join(row).rstrip())


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.1f}" if isinstance(value, float) else str(value)


def show_evaluation(results: dict[str, list[dict[str, Any]]]) -> None:
    by_set = sorted(results["scores"], key=lambda row: row["test_set"])
    for test_set, group in groupby(by_set, lambda row: row["test_set"]):
        header, lines = {}, dict[str, list[object]]()
        for row in group:
            header[row["direction"]] = f"{row['direction']} BLEU", "chrF"
            lines.setdefault(row["system"], [row["system"]]).extend([row["bleu"], row["chrf"]])
        show(
            [f"system, on {test_set}", *(name for pair in header.values() for name in pair)],
            lines.values(),
        )
        print()
    for row in by_set[:1]:
        print(f"BLEU: {row['bleu_signature']}\nchrF: {row['chrf_signature']}")
    if results["lexicon"]:
        print()
        header_row = ["lexicon", "words", "covered", "precision at 1", "at 5", "at 10"]
        show(header_row, (list(row.values()) for row in results["lexicon"]))


def show_status(state: dict[str, Any]) -> None:
    def remark(name: str) -> str:
        system = state["systems"].get(name, {})
        scores = system.get("dev_bleu") or system.get("criterion", {})
        defaults = [to for to, best in state["default_systems"].items() if best == name]
        parts = [f"{direction} {bleu:.1f}" for direction, bleu in scores.items()]
        return ", ".join(parts) + (f" (default into {' and '.join(defaults)})" if defaults else "")

    rows = [
        (name, s["state"], s.get("seconds"), remark(name)) for name, s in state["stages"].items()
    ]
    show(["stage", "state", "seconds", "dev BLEU or criterion"], rows)


def show_plan(stages: Sequence[tuple[str, float, float]]) -> None:
    if not stages:
        print("Everything is up to date.")
        return
    total = "total", sum(stage[1] for stage in stages), sum(stage[2] for stage in stages)
    rows = [(name, seconds / 60, round(size)) for name, seconds, size in [*stages, total]]
    show(["stage", "minutes", "MB"], rows)
    print("These are rough estimates, for the built-in engine on this many CPU cores.")
