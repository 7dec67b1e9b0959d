"""The [agent] table."""

from typing import Literal

from patchwarden.records.base import Record


class AgentSettings(Record):
    model: str | None = None
    """The model, as `PROVIDER:NAME`."""
    base_url: str | None = None
    """The provider's endpoint. No other variable or setting can change it."""
    worker: Literal["python", "typescript"] = "python"
    """Which Deep Agents SDK runs the model."""
    guidance: tuple[str, ...] = ()
    """Paragraphs that are added to the worker's brief."""
