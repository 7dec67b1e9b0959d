"""The text files of the trusted commit, found by name in any case, and their headings."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from patchwarden.host.repository import EXECUTABLE, FILE, SYMLINK, Entry, Repository
from patchwarden.host.text import to_text

GITHUB_FOLDERS = (r"\.github/", "", "docs/")
"""Where GitHub looks for a template or a guide, in its order."""

_LARGEST = 2 * 1024 * 1024
_HASHES = re.compile(r"(#{1,6}) +(.+?)[ #]*")
_RULE = re.compile(r"([-=~^*+.#\"'_])\1{2,}")


@dataclass(frozen=True)
class Files:
    """A tree, without the paths that hold our configuration."""

    repository: Repository
    tree: str
    hidden: tuple[str, ...] = ()

    @cached_property
    def entries(self) -> dict[str, Entry]:
        hidden = tuple(f"{path.rstrip('/')}/" for path in self.hidden)
        files = self.repository.files(self.tree)
        return {path: entry for path, entry in files.items() if not f"{path}/".startswith(hidden)}

    def find(self, *patterns: str) -> list[str]:
        """Return the paths that each regular expression matches in turn."""
        wanted = (re.compile(pattern, re.I) for pattern in patterns)
        return [path for pattern in wanted for path in self.entries if pattern.fullmatch(path)]

    def target(self, path: str) -> str:
        """Return the file that a link leads to, or else the path itself."""
        entry = self.entries.get(path)
        if entry and entry.mode == SYMLINK:
            link = self.repository.blob(entry.blob).decode(errors="replace")
            return posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
        return path

    def text(self, path: str) -> str:
        """Return a file's text with LF line ends; nothing if it is missing, huge or binary."""
        entry = self.entries.get(self.target(path))
        if entry is None or entry.mode not in (FILE, EXECUTABLE) or entry.size > _LARGEST:
            return ""
        text = to_text(self.repository.blob(entry.blob), errors="replace")
        return "" if "\0" in text else re.sub(r"\r\n?", "\n", text)


class Heading(NamedTuple):
    """A heading in Markdown, reStructuredText or plain text."""

    title: str
    level: int
    start: int
    stop: int
    """The line after it."""


def headings(lines: Sequence[str]) -> Iterator[Heading]:
    """Yield those outside code and comments. Underlines rank in the order that they appear."""
    rules: list[tuple[str, bool]] = []
    for number in prose(lines):
        line = lines[number].rstrip()
        below = lines[number + 1].rstrip() if number + 1 < len(lines) else ""
        if found := _HASHES.fullmatch(line):
            yield Heading(found[2], len(found[1]), number, number + 1)
        elif re.match(r" ?(?![-*+] )\S", line) and _RULE.fullmatch(below):
            above = number > 0 and lines[number - 1].rstrip() == below
            if not _RULE.fullmatch(line):
                rules += [] if (below[0], above) in rules else [(below[0], above)]
                level = rules.index((below[0], above)) + 1
                yield Heading(line.strip(), level, number - above, number + 2)


def prose(lines: Sequence[str]) -> Iterator[int]:
    """Yield the numbers of the lines that lie in no fenced block and no HTML comment."""
    closer = ""
    for number, line in enumerate(lines):
        if closer:
            closer = "" if closer in line else closer
        elif re.match(r"\s*```[^`]*$", line):
            closer = "```"
        elif line.lstrip().startswith("<!--"):
            closer = "" if "-->" in line else "-->"
        else:
            yield number
