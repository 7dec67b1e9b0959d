"""Reading an edit to one file: which hunks change only remarks, and which are upkeep."""

import re
from collections.abc import Iterator, Sequence

from patchwarden.host.text import git_lines
from patchwarden.languages.syntax import ParseLimit, Syntax

PRAGMA = re.compile(
    r"^[ \t]*(?:#!|/// ?<|//(?:export|line|extern) |# ///|// ?\+\w|#[A-Z]{3,} |#cloud-config)"
    # A tool's name, and then its order: `type: ignore`, `go:embed`, `syntax=`.
    r"|(?:#|//|/\*)[ \t]*(?!(?:todo|fixme|note|see|example|https?):)[a-z][\w-]{1,40}[:=]"
    r"|(?:#|//)[ \t]*@\w|[@#]__\w|@(?:ts-|type\b|jsx|(?:no)?flow\b|jest-|vite)|coding[:=]"
    r"|(?:#|//|/\*)[ \t]*(?:noqa|nosec|nolint|NOLINT|eslint|globals? |shellcheck|istanbul|[cv]8 "
    r"|[\w-]{1,20}-(?:ignore|disable))",
    re.M,
)
"""A comment that a tool obeys."""
_IN_TEXT = "\0"


class Edit:
    """Two versions of a file, judged by their tokens. A language that knows more subclasses it.

    A hunk is given as its lines in the old version and in the new.
    """

    def __init__(self, path: str, before: bytes, after: bytes, syntax: Syntax | None) -> None:
        self.path, self._syntax = path, syntax
        self.before, self.after = git_lines(before), git_lines(after)

    def without(self, old: slice, new: slice, start: int = 0, stop: int | None = None) -> bytes:
        """Return the new version, or some lines of it, with one hunk taken back."""
        after = self.after
        return b"".join([*after[start : new.start], *self.before[old], *after[new.stop : stop]])

    def inert(self, hunks: Sequence[tuple[slice, slice]]) -> Iterator[bool]:
        """Say of each hunk whether it changes only remarks or layout. It is given all of them."""
        before, after = (_code_lines(self._syntax, b"".join(v)) for v in (self.before, self.after))
        if before is None or after is None:
            return (False for _ in hunks)
        # A comment that opens in one hunk and closes in another changes the lines between.
        kept_before, kept_after = list(before), list(after)
        for old, new in reversed(hunks):
            del kept_before[old], kept_after[new]
        apart = _code(kept_before) == _code(kept_after)
        return (apart and _code(before[old]) == _code(after[new]) for old, new in hunks)

    def is_routine(self, old: slice, new: slice) -> bool:
        """Say whether a hunk of code is upkeep, which no test is expected to need."""
        return False


def _code(lines: list[str]) -> list[str]:
    return [line for line in lines if line]


def _code_lines(syntax: Syntax | None, content: bytes) -> list[str] | None:
    """Return each line without its remarks, so that an idle line is empty; None if in doubt."""
    text = content.decode(errors="surrogateescape")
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


def _gap(text: str, start: int, end: int) -> str:
    """Return what counts of the space between two tokens."""
    gap = text[start:end]
    # What follows a token with no space between may be part of it, as in a bare URL.
    if not gap.strip() or (start and not gap[0].isspace()):
        return gap
    *lines, last = (line if PRAGMA.search(line) else "" for line in gap.split("\n"))
    return "\n".join([*lines, last or gap.rpartition("\n")[2].partition("/")[0]])
