"""Sentry events, from the SDK, the API or a webhook.

Fields are taken by name, so the user, the request and local variables never come along.
"""

import re
from typing import Any

from patchwarden.issues.formats.item import Item, Weight, described, dig, objects, time_in

_FRAMES = 30
_BREADCRUMBS = 20


def read(document: dict[str, Any]) -> list[Item]:
    wrapped = [dig(document, "data", key) for key in ("event", "error", "issue")]
    for event in objects([*wrapped, document.get("event"), document]):
        if _is_sentrys(event):
            return _items(event)
    return []


def _is_sentrys(event: dict[str, Any]) -> bool:
    """A line of a structured log may have an `event_id` or an `exception` too."""
    has_frames = any(dig(each, "stacktrace", "frames") for each in _values(event, "exception"))
    return (
        has_frames
        or bool(dig(event, "exception", "values"))
        or not event.keys().isdisjoint(("eventID", "culprit"))
        or ("event_id" in event and not event.keys().isdisjoint(("platform", "sdk", "contexts")))
        or bool(re.fullmatch(r"[\da-f]{32}", str(event.get("event_id"))))
    )


def _items(event: dict[str, Any]) -> list[Item]:
    times = (event.get(key) for key in ("timestamp", "datetime", "dateCreated", "lastSeen"))
    time = next(filter(None, map(time_in, times)), None)
    fields = ("title", "message", "culprit", "transaction", "level", "environment")
    summary = {name: event.get(name) for name in fields}
    summary["message"] = summary["message"] or dig(event, "logentry", "formatted")
    summary["release"] = dig(event, "release", "version") or event.get("release")
    items = [Item("alert", described(summary), Weight.ALARM, time)]
    for exception in _values(event, "exception"):
        items.append(Item("stack-trace", _trace(exception), Weight.ALARM, time))
    crumbs = [
        f"{crumb.get('category') or 'log'}: {crumb['message']}"
        for crumb in _values(event, "breadcrumbs")[-_BREADCRUMBS:]
        if crumb.get("message")
    ]
    return [*items, Item("log", "\n".join(crumbs), Weight.CONTEXT, time)]


def _values(event: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    entries = (entry for entry in objects(event.get("entries")) if entry.get("type") == kind)
    section = next(entries, {}).get("data") or event.get(kind)
    return objects(dig(section, "values") or section)


def _trace(exception: dict[str, Any]) -> str:
    lines = []
    for frame in objects(dig(exception, "stacktrace", "frames"))[-_FRAMES:]:
        file = frame.get("filename") or frame.get("abs_path") or frame.get("module")
        number = frame.get("lineno") or frame.get("lineNo") or "?"
        lines.append(f'  File "{file}", line {number}, in {frame.get("function")}')
        if source := frame.get("context_line"):
            lines.append(f"    {str(source).strip()}")
    return "\n".join([*lines, f"{exception.get('type')}: {exception.get('value') or ''}"])
