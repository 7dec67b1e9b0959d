"""What a changelog is to say of one change, and how that is spelt in a file."""

import re
import textwrap
from dataclasses import dataclass
from typing import Protocol

from patchwarden.records.base import digest_of

GROUPS = {
    "fix": r"bug|fix",
    "feature": r"feat|^\W*add|^\W*new\b|enhance|improve",
    "docs": r"^\W*doc",
    "refactor": r"misc|trivial|internal|refactor",
}
"""What changelogs call each kind of work."""

_CODE = re.compile(r"(`+)([^`]+)\1")
_WIDTH = 79


@dataclass(frozen=True)
class News:
    """One change, as its users are to hear of it."""

    kind: str
    text: str
    """One line, whose only markup is `code`."""
    number: int | None = None
    paths: tuple[str, ...] = ()
    """The source files that change."""

    @property
    def slug(self) -> str:
        words = re.findall("[a-z0-9]+", self.text.lower())
        return "-".join(words[:5])[:40].strip("-") or self.kind

    @property
    def key(self) -> str:
        """Hex digits that keep two changes' files apart."""
        return digest_of(f"{self.number} {self.text}".encode())[:16]

    def spelt(self, markup: str) -> str:
        """Return the text for a file of this ending, with no markup but its code."""
        ticks = "``" if markup == "rst" else "`"
        parts = _CODE.split(self.text)
        words = [_escaped(part, markup) for part in parts[::3]]
        code = [f"{ticks}{part.strip()}{ticks}" for part in parts[2::3]]
        return "".join(before + span for before, span in zip(words, [*code, ""], strict=True))


class Changelog(Protocol):
    """A place where a project keeps the news of its next release."""

    @property
    def place(self) -> str:
        """A file, or a folder of fragments."""

    def write(self, news: News) -> tuple[str, bytes] | None:
        """Return a path and its whole new content; None if such a change gets no entry."""


def wrapped(text: str, first: str = "", indent: str = "", width: int = _WIDTH) -> list[str]:
    """Wrap a line, but never inside code, nor before what would begin a list or a heading."""
    glued = _CODE.sub(lambda code: code[0].replace(" ", "\0"), text)
    glued = re.sub(r" (?=[-+*=>#|:~.]|\d+[.)])", "\0", glued)
    lines = textwrap.wrap(
        glued,
        width,
        initial_indent=first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\0", " ") for line in lines]


def _escaped(words: str, markup: str) -> str:
    signs = {"md": r"[\\`*<\[]|(?<!\w)_|\{(?=[{%])", "rst": r"[\\`*|]|_(?!\w)"}.get(markup)
    return re.sub(signs, r"\\\g<0>", words) if signs else words
