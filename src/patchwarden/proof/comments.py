"""Telling remarks from code, and from the comments that tools obey."""

import re

from patchwarden.languages.python.syntax import GRAMMAR
from patchwarden.languages.syntax import ParseLimit
from patchwarden.languages.table import syntax_of

_PRAGMA = re.compile(
    r"^[ \t]*(?:#!|/// ?<|//(?:export|line|extern) |# ///|// ?\+\w|#[A-Z]{3,} |#cloud-config)"
    # A tool's name, and then its order: `type: ignore`, `go:embed`, `syntax=`.
    r"|(?:#|//|/\*)[ \t]*(?!(?:todo|fixme|note|see|example|https?):)[a-z][\w-]{1,40}[:=]"
    r"|(?:#|//)[ \t]*@\w|[@#]__\w|@(?:ts-|type\b|jsx|(?:no)?flow\b|jest-|vite)|coding[:=]"
    r"|(?:#|//|/\*)[ \t]*(?:noqa|nosec|nolint|NOLINT|eslint|globals? |shellcheck|istanbul|[cv]8 "
    r"|[\w-]{1,20}-(?:ignore|disable))",
    re.M,
)
_SCRIPT_METADATA = re.compile(r"^# /// \w", re.M)
_IN_TEXT = "\0"


def code_lines(path: str, content: bytes) -> list[str] | None:
    """Return each line without its remarks, so that an idle line is empty; None if in doubt."""
    syntax, text = syntax_of(path), content.decode(errors="surrogateescape")
    if not syntax or (syntax.doubt and re.search(syntax.doubt, text, re.M)):
        return None
    try:
        tokens = syntax.read(text).tokens
    except ParseLimit:
        return None
    parts, end = [], 0
    for token in tokens:
        if token.text[0] in "\"'" and token.text[-1] != token.text[0] and token.kind == "string":
            return None
        parts += [_gap(text, end, token.start), token.text.replace("\n", f"{_IN_TEXT}\n{_IN_TEXT}")]
        end = token.start + len(token.text)
    return [line.rstrip() for line in "".join([*parts, _gap(text, end, len(text))]).split("\n")]


def pragmas(content: bytes) -> list[str]:
    """Return the comments of Python code that a tool obeys, or all of a script's metadata."""
    text = content.decode(errors="surrogateescape")
    tokens = GRAMMAR.read(text).tokens if "#" in text else []
    starts = [0, *(token.start + len(token.text) for token in tokens)]
    ends = [*(token.start for token in tokens), len(text)]
    gaps = (text[start:end] for start, end in zip(starts, ends, strict=True))
    every = _SCRIPT_METADATA.search(text)
    lines = (line.strip() for gap in gaps if "#" in gap for line in gap.split("\n"))
    return [line for line in lines if line and (every or _PRAGMA.search(line))]


def _gap(text: str, start: int, end: int) -> str:
    """Return what counts of the space between two tokens."""
    gap = text[start:end]
    # What follows a token with no space between may be part of it, as in a bare URL.
    if not gap.strip() or (start and not gap[0].isspace()):
        return gap
    *lines, last = (line if _PRAGMA.search(line) else "" for line in gap.split("\n"))
    return "\n".join([*lines, last or gap.rpartition("\n")[2].partition("/")[0]])
