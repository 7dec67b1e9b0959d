"""The [agent] table."""

from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, field_validator

from patchwarden.records.base import Record

Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(Record):
    """US dollars for a million tokens."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None


class AgentSettings(Record):
    model: str | None = None
    """The model, as `PROVIDER:NAME`."""
    base_url: str | None = None
    """The provider's endpoint. No other variable or setting can change it."""
    worker: Literal["python", "typescript"] = "python"
    """Which Deep Agents SDK runs the model."""
    guidance: tuple[str, ...] = ()
    """Paragraphs that are added to the worker's brief."""
    request_seconds: PositiveFloat = Field(default=600, le=86400)
    """Time for one request to the model, to the end of its answer."""
    retries: int | None = Field(default=None, ge=0, le=10)
    """How often a request is sent again after a rate limit, a server error or a lost connection.
    Unset, it is sent again for ten minutes, if the budget allows."""
    output_tokens: PositiveInt | None = None
    """The longest reply, thinking included. Unset, it is 32,000, or less if the server refuses
    that. No more than a quarter of `context_tokens` is asked for."""
    context_tokens: int | None = Field(default=None, ge=1024)
    """The model's context size. Set it for a model that the SDK does not know."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Options of the provider's client, such as `temperature` or `thinking`."""
    price: Price | None = None
    """The model's price, in US dollars for a million tokens: `input`, `output`, and optionally
    `cache_read` and `cache_write`. It replaces any price that is known."""
    langsmith: bool = False
    """Send traces, which hold prompts and source code, to LangSmith."""

    @field_validator("base_url")
    @classmethod
    def _is_plain(cls, url: str | None) -> str | None:
        """Refuse it here, since settings are recorded as soon as they are read."""
        if not url:
            return url
        # In the text, not in the parts: a password may hold any sign that ends one of those.
        if set(url) & set("@?#"):
            raise ValueError(
                "a base URL may hold no user name, password or query; "
                "a key goes in the provider's variable"
            )
        with suppress(ValueError):
            parts = urlsplit(url)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return url
        raise ValueError("a base URL is written like http://localhost:8080/v1")
