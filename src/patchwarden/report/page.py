"""One self-contained HTML page for a run. It has no script, and loads nothing."""

import unicodedata
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from patchwarden.records.chain import StoredRun
from patchwarden.records.result import Story
from patchwarden.records.timeline import stages

_LINE_KINDS = {"+": "added", "-": "removed", "@": "place"}
# Only these rules are on, so there is no HTML, link or image.
_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable(["list", "backticks", "fence", "newline"])


def render(run: StoredRun, story: Story) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    pages.filters.update(diff=_diff, prose=_prose, message=_message)
    links = [link for link in run.links if link.sealed is None]
    patch = run.read("patch.diff").decode(errors="replace") if story.verified else ""
    return pages.get_template("page.html.j2").render(
        story=story,
        digest=run.sealed_head,
        began=links[0].time,
        seconds=max((links[-1].time - links[0].time).total_seconds(), 0.001),
        stages=stages(links),
        patch=patch,
        diffs={str(k.data["tree"]): str(k.data["text"]) for k in links if k.kind == "diff"},
        baseline=next((link.data for link in links if link.kind == "baseline"), None),
        calls=[link.data for link in links if link.kind == "tool-call"],
    )


def _visible(value: object) -> object:
    """Spell out characters that would hide or reorder text."""
    if not isinstance(value, str):
        return value
    hidden = {c for c in set(value) - set("\n\t\r") if unicodedata.category(c) in ("Cc", "Cf")}
    return value.translate({ord(c): ascii(c)[1:-1] for c in hidden})


def _prose(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))


def _message(text: str) -> Markup:
    """Below its first line, a message holds what a program printed."""
    first, end, rest = text.partition("\n")
    return Markup(_MARKDOWN.renderInline(first)) + end + rest


def _diff(text: str) -> Markup:
    lines = []
    for line in text.rstrip("\n").split("\n"):
        is_header = line.startswith(("diff ", "index ", "+++ ", "--- ", "new file", "deleted file"))
        kind = "header" if is_header else _LINE_KINDS.get(line[:1], "same")
        lines.append(Markup('<span class="{}">{}</span>').format(kind, line.rstrip("\r")))
    return Markup("").join(lines)
