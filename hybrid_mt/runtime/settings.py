"""How each layer declares its settings.

Settings are plain frozen dataclasses, so that no layer depends on a validation library. The
pipeline validates them with pydantic, which reads the bounds from the fields' metadata.
"""

from dataclasses import field
from typing import Any, TypeVar

T = TypeVar("T")


def setting(default: T, description: str, **bounds: float) -> T:
    """A dataclass field with its documentation and bounds (`ge`, `gt`, `le`, `lt`)."""
    return field(default=default, metadata={"description": description, **bounds})


def table(description: str) -> Any:
    """A field that maps names to values, and is empty by default."""
    return field(default_factory=dict, metadata={"description": description})
