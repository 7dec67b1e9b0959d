"""Putting the project's template at the end of a pull request, where it can hide nothing.

The template is trusted, so it keeps its form and its links. Only what would act on GitHub, or speak
for a person, is taken out of it.
"""

import re

from patchwarden.publish import markdown
from patchwarden.records.conventions import Template

MARKER = "<!-- patchwarden: template -->"
_RESERVED = 600
"""Bytes for our own lines around the template."""
_TICKED = re.compile(r"^([ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)*)\[[xX]\](?![(\[:])", re.M)
_OPENER = re.compile(r"^ {0,3}(?:(`{3,})[^`\n]*|(~{3,}).*|(<!--).*)$", re.M)


def section(template: Template | None, room: int) -> str:
    """Return the template in at most `room` bytes, with no box ticked."""
    if template is None:
        return ""
    text = markdown.disarm(_TICKED.sub(r"\1[ ]", template.text.replace(MARKER, "")))
    name = markdown.code(markdown.fit(template.path, 100))
    opening = f"The project's template follows, from {name}. It is for a person to fill in."
    if len(text.encode()) > room - _RESERVED:
        start = text.encode()[: max(0, room - _RESERVED)].decode(errors="ignore")
        text = start.rpartition("\n")[0]
        opening += " There was no room for all of it."
    return f"\n{MARKER}\n\n---\n\n*{opening}*\n\n{_closed(text)}\n"


def split(body: str) -> tuple[str, str]:
    """Return our part of a body, and the template's."""
    ours, marker, rest = body.partition(f"\n{MARKER}")
    return ours, marker + rest


def _closed(text: str) -> str:
    """Close a block or a comment that is left open, as a job's summary goes on after it."""
    at = 0
    while opened := _OPENER.search(text, at):
        fence = opened[1] or opened[2]
        closer = re.compile(rf"\n {{0,3}}{fence}+[ \t]*$" if fence else "-->", re.M)
        if not (closed := closer.search(text, opened.start())):
            return f"{text}\n{(fence or '-->')[:100]}"
        at = closed.end()
    return text
