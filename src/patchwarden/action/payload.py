"""The fields of an event's JSON."""

import re
from datetime import UTC, datetime
from typing import Any, TypeVar

from patchwarden.errors import InvalidInput

T = TypeVar("T")


class Payload:
    """Reads fields by dotted path."""

    def __init__(self, data: object) -> None:
        self._data = data

    def get(self, path: str) -> Any:
        value = self._data
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def text(self, path: str) -> str:
        value = self.get(path)
        # JSON can hold half of a surrogate pair, which no file can.
        return value.encode(errors="replace").decode() if isinstance(value, str) else ""

    def need(self, path: str, kind: type[T]) -> T:
        value = self.get(path)
        if type(value) is not kind:
            raise _malformed(path)
        return value

    def commit(self, path: str) -> str:
        if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", self.text(path)):
            raise _malformed(path)
        return self.text(path)

    def time(self, path: str) -> datetime | None:
        try:
            moment = datetime.fromisoformat(self.text(path))
        except ValueError:
            return None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _malformed(path: str) -> InvalidInput:
    return InvalidInput(
        f"The event has no usable {path}.", "Check GITHUB_EVENT_NAME and GITHUB_EVENT_PATH."
    )
