"""The [agent] table."""

from typing import Literal

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt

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
    request_seconds: PositiveFloat = Field(default=300, le=86400)
    """Time for one request to the model."""
    retries: int = Field(default=3, ge=0, le=10)
    """How often a request is sent again after a rate limit, a server error or a lost connection."""
    output_tokens: PositiveInt = 16384
    """The longest reply. No more than a quarter of `context_tokens` is asked for."""
    context_tokens: int | None = Field(default=None, ge=1024)
    """The model's context size. Set it for a model that the SDK does not know."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Options of the provider's client, such as `temperature` or `thinking`."""
    langsmith: bool = False
    """Send traces, which hold prompts and source code, to LangSmith."""
