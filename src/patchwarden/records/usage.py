"""What the model cost."""

from patchwarden.records.base import Record


class Usage(Record):
    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider's cache served."""
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None when the model's price is not known."""

    def __add__(self, other: "Usage") -> "Usage":
        mine, theirs = self.cost_usd, other.cost_usd
        return Usage(
            requests=self.requests + other.requests,
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=None if mine is None or theirs is None else mine + theirs,
        )
