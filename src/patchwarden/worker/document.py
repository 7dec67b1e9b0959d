"""A text file that a model sees as plain Unicode with LF line ends, whatever its bytes are."""

import codecs
import re
from dataclasses import dataclass, replace
from typing import Self

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Document:
    text: str = ""
    """With the file's own line ends."""
    mark: bytes = b""
    encoding: str = "utf-8"

    @classmethod
    def decode(cls, content: bytes) -> Self | None:
        """Return None for a binary file."""
        mark, encoding = next((m for m in _MARKS if content.startswith(m[0])), (b"", "utf-8"))
        try:
            document = cls(content[len(mark) :].decode(encoding), mark, encoding)
        except UnicodeDecodeError:
            # Latin-1 gives every byte back unchanged, whatever the true encoding is.
            document = cls(content.decode("latin-1"), b"", "latin-1")
        return None if "\0" in document.text else document

    def encode(self) -> bytes:
        try:
            return self.mark + self.text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise ValueError(
                f"the file's encoding cannot hold {error.object[error.start]!a}; use an escape"
            ) from error

    @property
    def plain(self) -> str:
        return _LINE_END.sub("\n", self.text)

    def rewritten(self, content: str) -> Self:
        """Replace all the text. Content with carriage returns of its own is taken as it is."""
        if self.mark:
            content = content.removeprefix("\ufeff")
        if "\r" not in content and 2 * self.text.count("\r\n") > self.text.count("\n"):
            content = content.replace("\n", "\r\n")
        return replace(self, text=content)

    def edited(self, old: str, new: str) -> tuple[Self, int]:
        """Replace every `old`, and count them. What both share keeps its bytes."""
        old, new = _LINE_END.sub("\n", old), _LINE_END.sub("\n", new)
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        parts = (old[:head], old[head : len(old) - tail], old[len(old) - tail :])
        middle = new[head : len(new) - tail]

        def substitute(match: re.Match[str]) -> str:
            near = _LINE_END.search(self.text, match.end(1)) or _LINE_END.search(self.text)
            return match[1] + middle.replace("\n", near[0] if near else "\n") + match[3]

        text, count = re.subn("".join(map(_with_any_line_end, parts)), substitute, self.text)
        return replace(self, text=text), count


def _shared(one: str, other: str) -> int:
    """Count the characters with which both begin."""
    shortest = min(len(one), len(other))
    return next((index for index in range(shortest) if one[index] != other[index]), shortest)


def _with_any_line_end(text: str) -> str:
    return "(" + r"(?:\r\n|\r(?!\n)|(?<!\r)\n)".join(map(re.escape, text.split("\n"))) + ")"
