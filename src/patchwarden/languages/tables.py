"""Reading the nested tables of a manifest or a workflow, which may hold anything."""

from typing import Any


def table(value: Any, *keys: str) -> dict[str, Any]:
    """Follow keys down nested tables. Anything missing or of another type is empty."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
