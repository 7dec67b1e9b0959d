"""Telling remarks from code, and from the comments that tools obey."""

import re
from pathlib import PurePosixPath

from patchwarden.host.tokens import Language, tokenize

_SUFFIXES: dict[Language, str] = {
    "python": ".py .pyi .pyw .toml",
    "javascript": ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
    "go": ".go",
    "braces": ".c .h .cc .cpp .hpp .cs .java .kt .scala .swift .rs .dart .css .scss",
    "script": ".rb .sh .bash .yml .yaml",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# The lexer knows none of these ways to write text over several lines, nor cgo's code in comments.
_BEYOND_THE_LEXER = {
    "script": re.compile(r"<<|[|>][+\-\d]*[ \t\r]*$|%[qQwWi]?[({\[]|^__END__", re.M),
    "go": re.compile(r'^\s*(import\s+)?"C"', re.M),
    "braces": re.compile(r'"""|\b[rR]#*"|\\\r?\n'),
}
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
    language = _LANGUAGES.get(PurePosixPath(path).suffix)
    text = content.decode("latin-1")
    beyond = _BEYOND_THE_LEXER.get(language or "")
    if language is None or (beyond and beyond.search(text)):
        return None
    parts, end = [], 0
    for token in tokenize(text, language):
        if language == "script" and token.kind == "string" and token.text[-1] != token.text[0]:
            return None
        parts += [_gap(text, end, token.start), token.text.replace("\n", f"{_IN_TEXT}\n{_IN_TEXT}")]
        end = token.start + len(token.text)
    return [line.rstrip() for line in "".join([*parts, _gap(text, end, len(text))]).split("\n")]


def pragmas(content: bytes) -> list[str]:
    """Return the comments of Python code that a tool obeys, or all of a script's metadata."""
    text = content.decode("latin-1")
    tokens = tokenize(text, "python")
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
