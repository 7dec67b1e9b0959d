"""What a model is shown: templates that fence and bound what others wrote, and a tree's outline."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from patchwarden.agent.providers import context_tokens
from patchwarden.config.settings import Settings
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Comment, Incident

_FULL_CONTEXT = 100_000

ROOM = {"report": 66_000, "comments": 12_000, "revision": 12_000}
"""The most characters that are shown of what people wrote. The longest issue on GitHub fits."""


LARGEST_FILE = 1024 * 1024


def scale_for(context_tokens: int | None) -> float:
    """For a model with a small context, every size in a prompt shrinks in proportion."""
    return min(1, (context_tokens or _FULL_CONTEXT) / _FULL_CONTEXT)


def prompts_in(folder: Path, scale: float = 1) -> Environment:
    """The templates get the filter `quoted`, which takes the most characters to show."""
    prompts = Environment(
        loader=FileSystemLoader(folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    prompts.filters["quoted"] = lambda text, size: _quoted(text, int(size * scale))
    prompts.globals["room"] = ROOM
    return prompts


def _quoted(text: str, size: int) -> str:
    """Fence text so that it cannot pass for our own words, keeping both ends of a long one."""
    if len(text) > size:
        # Cut between words: half a secret would escape redaction.
        head = re.sub(r"(?<=\s)\S{1,200}\Z", "", text[: size * 2 // 3])
        tail = re.sub(r"\A\S{1,200}(?=\s)", "", text[len(text) - size // 3 :])
        text = f"{head}\n[{len(text) - len(head) - len(tail)} characters left out]\n{tail}"
    text = re.sub(r"`{20,}", "`" * 20, text.strip("\n"))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def text_cuts(incident: Incident, settings: Settings) -> Iterator[Finding]:
    """Say which parts of the issue are too long for any role's brief."""
    texts = {
        "report": f"{incident.title}\n\n{incident.body}",
        "comments": joined(incident.comments),
    }
    if revision := incident.revision:
        texts["revision"] = f"{revision.request}\n\n{joined(revision.comments)}"
    for part, text in texts.items():
        if message := cut_notice(part, text, ROOM[part], settings):
            remedy = "Shorten it to what matters."
            yield Finding(rule="text-cut", severity="warning", message=message, remedy=remedy)


def cut_notice(part: str, text: str, room: int, settings: Settings) -> str | None:
    """Say how much of a text the model misses, if it is too long for its room."""
    size = int(room * scale_for(context_tokens(settings.agent)))
    if len(text) <= size:
        return None
    return f"The model saw only both ends of the {part}: {size:,} of {len(text):,} characters."


def joined(comments: tuple[Comment, ...]) -> str:
    """Return comments as one text, each under its author and place."""

    def place(comment: Comment) -> str:
        line = f":{comment.line}" if comment.line else ""
        return f" on {comment.path}{line}" if comment.path else ""

    return "\n\n".join(f"{c.author}{place(c)}:\n{c.body}" for c in comments)


def outline(paths: Collection[str], size: int) -> str:
    """List every file if that fits; otherwise fold folders, as shallowly as need be."""
    lines: list[str] = []
    deepest = max((path.count("/") for path in paths), default=0)
    for depth in range(1, deepest + 2):
        counts = Counter(_folded(path, depth) for path in paths)
        deeper = [f"{p} ({n} files)" if p.endswith("/") else p for p, n in sorted(counts.items())]
        if lines and sum(len(line) + 1 for line in deeper) > size:
            break
        lines = deeper
    return "\n".join(lines)


def _folded(path: str, depth: int) -> str:
    parts = path.split("/", depth)
    return path if len(parts) <= depth else "/".join(parts[:depth]) + "/"
