"""A changelog with a section for the next release. An entry is written like those around it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from patchwarden.conventions.files import Files, Heading, headings, prose
from patchwarden.conventions.news import GROUPS, News, wrapped
from patchwarden.host.repository import FILE

_NEXT = re.compile(
    r"unreleased|not (?:yet )?released|upcoming|(?:in |under )development|development version"
    r"|next (?:release|version)|\bTB[AD]\b|\d[.-]?dev|^\W*(?:v?next|main|master|head|dev)\W*$",
    re.I,
)
_VERSION = re.compile(r"^\W*(?:[\w@/-]+ ){0,2}\[?v?\d+\.\d|\d{4}-\d\d-\d\d")
_ITEM = re.compile(r" {0,3}[-*+] +(?=\S)")
_LINK = re.compile(r"\[[^\]]+\]: |\.\. _|<a |[-=_*]{3,}\s*$")
_NOTHING = re.compile(
    r"[\W_]*(?:nothing(?: yet| so far)?|no changes?(?: yet)?|none|n/a|tbd)?[\W_]*", re.I
)
_REFERENCE = re.compile(
    r"\(?(?:\{issue\}|:issue:)`(?P<role>\d+)`\)?"
    r"|\(?\[#(?P<link>\d+)\]\(https://[\w./-]+/issues/(?P=link)\)\)?"
    r"|\((?:#|issue ?#?)(?P<bare>\d+)\)"
)
_EXAMPLES = 150
"""How many lines show the style of an entry."""
_UNWRAPPED, _NEAREST = 100, 5


@dataclass(frozen=True)
class Unreleased:
    """Every byte that the file has is kept, but for a placeholder such as "Nothing yet"."""

    place: str
    lines: tuple[str, ...]
    """Each with its CR, if it has one."""
    heading: Heading
    end: int
    """The line after the section."""
    mark: str
    newline: str

    @classmethod
    def read(cls, files: Files, path: str) -> Self | None:
        path = files.target(path)
        if not files.text(path) or files.entries[path].mode != FILE:
            return None
        text = files.repository.blob(files.entries[path].blob).decode(errors="surrogateescape")
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        newline = "\r" if "\r" in text and "\n" not in text else "\n"
        lines = text.removeprefix(mark).split(newline)
        found = list(headings(lines))
        for index, heading in enumerate(found):
            below = next((n for n in range(heading.stop, len(lines)) if lines[n].strip()), 0)
            if below and re.fullmatch(r"[*_(]*unreleased[*_).]*\s*", lines[below], re.I):
                heading = heading._replace(stop=below + 1)
            elif not _NEXT.search(heading.title):
                if _VERSION.search(heading.title):
                    return None
                continue
            later = found[index + 1 :]
            ends = (h.start for h in later if h.level <= heading.level or _VERSION.search(h.title))
            return cls(path, tuple(lines), heading, next(ends, len(lines)), mark, newline)
        return None

    def write(self, news: News) -> tuple[str, bytes] | None:
        if news.kind not in ("fix", "feature"):
            return None
        # The file is in some other encoding than UTF-8, and nothing says in which.
        if not news.text.isascii() and re.search("[\udc80-\udcff]", "".join(self.lines)):
            return None
        start, stop, title = self._group(news.kind)
        filled = [n for n in range(start, stop) if self.lines[n].strip()]
        while filled and _LINK.match(self.lines[filled[-1]]):
            filled.pop()
        at = resume = filled[-1] + 1 if filled else start
        if len(filled) == 1 and _NOTHING.fullmatch(self.lines[filled[0]]):
            at, filled = start, []
        items = [n for n in filled if _ITEM.match(self.lines[n])]
        if items and not title:
            spaced = any(not self.lines[n].strip() for n in range(items[0], at))
            gap = spaced or not re.match(r"\s|[-*+] ", self.lines[filled[-1]])
            # The first item is sure to be no other's child.
            added = [""] * gap + self._entry(news, items[0])
        else:
            added = ["", *title] if title else []
            added += [""] * self._is_spaced + self._entry(news, None)
        if resume < len(self.lines) and self.lines[resume].strip():
            added.append("")
        ending = "\r" if self.lines[0].endswith("\r") else ""
        before, after = list(self.lines[:at]), list(self.lines[resume:])
        if not after:  # The last line had no end.
            before[-1], after = before[-1].removesuffix("\r") + ending, [""]
        text = self.newline.join([*before, *(line + ending for line in added), *after])
        return self.place, (self.mark + text).encode(errors="surrogateescape")

    def _group(self, kind: str) -> tuple[int, int, list[str]]:
        """Return the lines that the entry ends, and the title that it needs if it is the first."""
        groups = list(self._groups())
        own = [group for group in groups if group.start < self.end]
        named = [group for group in groups if re.search(GROUPS[kind], group.title, re.I)]
        if named and named[0] in own:
            later = [group.start for group in own if group.start > named[0].start]
            return named[0].stop, min([*later, self.end]), []
        top = (self.heading.stop, own[0].start if own else self.end)
        is_flat = any(_ITEM.match(line) for line in self.lines[slice(*top)])
        recent = [group for group in named if own or group.start < self.end + _EXAMPLES]
        if recent and not is_flat:
            title = [line.rstrip() for line in self.lines[recent[0].start : recent[0].stop]]
            return self.heading.stop, self.end, title
        if not is_flat and (own or any(g.title in ("Added", "Changed", "Fixed") for g in groups)):
            like, name = groups[0], "Fixed" if kind == "fix" else "Added"
            title = [line.rstrip() for line in self.lines[like.start : like.stop]]
            renamed = [t.replace(like.title, name) if like.title in t else t[0] * 5 for t in title]
            return self.heading.stop, self.end, renamed
        return (*top, [])

    def _groups(self) -> Iterator[Heading]:
        """Yield the titles inside releases: headings, or short lines that stand above a list."""
        real = {heading.start: heading for heading in headings(self.lines)}
        inside = {n for heading in real.values() for n in range(heading.start, heading.stop)}
        for number in prose(self.lines):
            if number < self.heading.stop:
                continue
            if heading := real.get(number):
                if heading.level > self.heading.level and not _VERSION.search(heading.title):
                    yield heading
            elif number not in inside and not self.lines[number - 1].strip():
                label = re.fullmatch(r"\**([A-Z][\w /-]{2,30}?)[:*]*\s*", self.lines[number])
                following = [line for line in self.lines[number + 1 : number + 3] if line.strip()]
                if label and following and _ITEM.match(following[0]):
                    yield Heading(label[1], self.heading.level + 1, number, number + 1)

    @property
    def _examples(self) -> Sequence[str]:
        return self.lines[self.heading.stop : self.heading.stop + _EXAMPLES]

    @property
    def _is_spaced(self) -> bool:
        """Say whether an empty line comes before a list. Only Markdown can do without."""
        lines = self._examples
        first = next((n for n, line in enumerate(lines) if _ITEM.match(line)), 0)
        return not (first and lines[first - 1].startswith("#"))

    def _entry(self, news: News, neighbour: int | None) -> list[str]:
        lines = [*([self.lines[neighbour]] if neighbour else []), *self._examples]
        items = [line.rstrip() for line in lines if _ITEM.match(line)]
        bullet = found[0] if items and (found := _ITEM.match(items[0])) else "- "
        text = news.spelt(self.place.rpartition(".")[2].lower())
        if items and not any(line.rstrip().endswith(".") or ". " in line for line in items):
            text = text.removesuffix(".")
        if news.number and (like := _REFERENCE.search("\n".join(self._examples))):
            old = like["role"] or like["link"] or like["bare"]
            reference = re.sub(rf"(?<=[`#/e ]){old}(?=[`\])])", str(news.number), like[0])
            if reference.count("(") != reference.count(")"):
                reference = reference[1:] if reference.startswith("(") else reference[:-1]
            if like.string.startswith(".", like.end()):
                text, reference = text.removesuffix("."), f"{reference}."
            text += f" {reference}"
        if any(len(line) > _UNWRAPPED for line in items[:_NEAREST]):
            return [bullet + text]
        return wrapped(text, bullet, " " * len(bullet))
