"""An event, and its place in the index."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Event:
    tenant: str
    id: int
    text: str


def document_id(event: Event) -> str:
    """Name the event's document, so that a second delivery replaces the first."""
    return str(event.id)
