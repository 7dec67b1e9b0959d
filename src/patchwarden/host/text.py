"""Reading the files that people supply, however their editor saved them."""

import io
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from patchwarden.errors import InvalidInput

_MOST_DOTS = 64
# The parser's time and memory grow with the square of a key's length.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_MOST_DOTS}}}"""
)


def read_start(path: Path, what: str, size: int) -> bytes:
    """Read at most `size` bytes of a file or a pipe. `what` is, say, "issue file"."""
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InvalidInput(
            f"Cannot read the {what} {path}: {error.strerror}.", "Check the path."
        ) from error


def read_bytes(path: Path, what: str, limit_kb: int, setting: str = "") -> bytes:
    """Read a file or a pipe, and refuse one that is over the limit."""
    content = read_start(path, what, limit_kb * 1024 + 1)
    if len(content) > limit_kb * 1024:
        raise InvalidInput(
            f"The {what} {path} is larger than {limit_kb} KB.",
            f"Shorten it, or raise {setting}." if setting else "Shorten it.",
        )
    return content


def to_text(content: bytes, errors: str = "strict") -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, as `json.loads` does."""
    return content.decode(json.detect_encoding(content), errors)


def decode(content: bytes, what: str) -> str:
    """Return text with LF line ends. `what` is, say, "The issue file x.md"."""
    try:
        text = to_text(content)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"{what} is not valid {error.encoding.upper()} (line {line}).", "Save it as UTF-8."
        ) from error
    if "\0" in text:
        raise InvalidInput(
            f"{what} holds NUL bytes, as a binary file does.",
            "Save it as UTF-8 text.",
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def json_remedy(error: Exception) -> str:
    """Name the usual ways in which JSON that was copied or typed goes wrong."""
    if isinstance(error, json.JSONDecodeError):
        around = error.doc[max(0, error.pos - 200) : error.pos + 200]
        if error.doc.startswith("```", error.pos):
            return "Remove the Markdown fence around it."
        if error.doc.startswith(("//", "/*", "#"), error.pos):
            return "Remove its comments, which JSON does not allow."
        if re.search(r",\s*[\]}]", around):
            return "Remove the comma before the closing bracket."
    return "Save it again, whole."


def read_text(path: Path, what: str, limit_kb: int, setting: str = "") -> str:
    """Read a file of bounded size, as text with LF line ends."""
    return decode(read_bytes(path, what, limit_kb, setting), f"The {what} {path}")


def git_lines(content: bytes) -> list[bytes]:
    """Split as Git does, at LF alone, and keep the ends."""
    return io.BytesIO(content).readlines()


def load_toml(text: str) -> dict[str, Any]:
    """Read TOML that may be made to exhaust its reader. Any failure is a `ValueError`."""
    if found := _LONG_KEY.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise ValueError(f"a key has {_MOST_DOTS} dots or more (at line {line})")
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
