"""Training curves, as coordinates for the page's SVG."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_WIDTH, _HEIGHT = 260, 120


class Plot(NamedTuple):
    title: str
    points: list[tuple[float, float]]
    low: float
    high: float
    last: float
    updates: int


def training_curves(validations: Sequence[dict[str, float]]) -> list[Plot]:
    """One for each figure that the validations have."""
    plots, updates = [], int(max(entry["update"] for entry in validations))
    for name in (x for x in validations[-1] if x not in ("update", "score")):
        known = sorted((x["update"], x[name]) for x in validations if math.isfinite(x[name]))
        if values := [value for _, value in known]:
            low, high = min(values), max(values)
            points = [
                (round(_WIDTH * x / updates, 1), round(_HEIGHT * (high - y) / (high - low or 1), 1))
                for x, y in known
            ]
            plots.append(Plot(name, points, low, high, values[-1], updates))
    return plots
