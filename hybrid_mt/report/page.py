"""What the page shows, and rendering it. The template escapes all text."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined

from hybrid_mt.report.plots import Plot
from hybrid_mt.scoring.reporting import Compared


class ScoreTable(NamedTuple):
    test_set: str
    direction: str
    default: str
    rows: dict[str, dict[str, Compared]]  # by system and metric
    signatures: dict[str, str]


class Sample(NamedTuple):
    source: str
    reference: str | None
    translations: dict[str, str]  # by system
    # The default system's tokens against the source's.
    source_tokens: list[str]
    target_tokens: list[str]
    links: list[list[int]]


@dataclass(frozen=True)
class Report:
    languages: tuple[str, str]
    defaults: dict[str, str]  # the default system, by direction
    scores: list[ScoreTable]
    curves: dict[str, list[Plot]]  # by stage
    lexicon: dict[str, list[tuple[str, list[str]]]]  # by direction
    samples: dict[str, list[Sample]]  # by direction
    preparation: dict[str, dict[str, Any]]  # by language
    stages: dict[str, dict[str, Any]]
    settings: str
    versions: dict[str, str]

    def html(self) -> str:
        template = files("hybrid_mt.report").joinpath("page.html").read_text(encoding="utf-8")
        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        return environment.from_string(template).render(vars(self))
