"""Print docs/settings.md from the settings classes (`make docs`)."""

import json
from dataclasses import fields, is_dataclass
from typing import Literal, get_args, get_origin

from hybrid_mt.pipeline.settings import Settings

INTRODUCTION = """\
# Settings

A setting comes from `--set section.key=value`, or else from the workspace's `hybrid-mt.toml`, or
else from its `recipe.toml`. With `init`, `--set` is stored; with any other command it lasts for
that command. The defaults below hold where the recipe has no value of its own.

A schedule is a list of `[share of the updates done, value]` points, joined by straight lines.

`make docs` writes this page from the settings classes."""
HEADER = "| setting | default | meaning |\n|---|---|---|"


def row(name, kind, default, description):
    choices = ", ".join(f"`{x}`" for x in get_args(kind)) if get_origin(kind) is Literal else ""
    shown = "" if default is None else f"`{json.dumps(default)}`"
    print(f"| `{name}` | {shown} | {description}{f' One of {choices}.' if choices else ''} |")


print(f"{INTRODUCTION}\n\n{HEADER}")
sections = {}
for name, info in Settings.model_fields.items():
    if is_dataclass(info.default):
        sections[name] = info.default
    else:
        row(name, info.annotation, None if info.is_required() else info.default, info.description)
for name, section in sections.items():
    print(f"\n## {name}\n\n{HEADER}")
    for field in fields(section):
        row(field.name, field.type, getattr(section, field.name), field.metadata["description"])
