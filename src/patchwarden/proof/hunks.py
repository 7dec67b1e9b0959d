"""A patch's source changes, cut into the smallest pieces that can be taken back."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from unidiff.patch import PatchSet

from patchwarden.host.repository import Entry, Repository
from patchwarden.records.patch import Candidate, Change


@dataclass(frozen=True)
class Hunk:
    path: str
    line: int
    undo: Mapping[str, Entry | None]
    """The edits to the candidate's tree that take this hunk back."""
    inert: bool = False
    """It changes only comments, docstrings or layout."""


def source_hunks(repository: Repository, candidate: Candidate) -> list[Hunk]:
    changes = candidate.having("source")
    removed = {change.old.blob: change for change in changes if change.old and not change.new}
    hunks: list[Hunk] = []
    for change in changes:
        if change.old and change.new:
            hunks += _edits(repository, candidate, change, change.old.entry, change.new.entry)
        elif change.new:
            # A file that only moved is one hunk: neither half makes sense alone.
            origin = removed.pop(change.new.blob, None)
            back = {origin.path: change.new.entry} if origin else {}
            hunks.append(Hunk(change.path, 1, {change.path: None, **back}))
    moved = {path for hunk in hunks for path in hunk.undo}
    return hunks + [
        Hunk(change.path, 1, {change.path: change.old.entry})
        for change in changes
        if change.old and not change.new and change.path not in moved
    ]


def _edits(
    repository: Repository, candidate: Candidate, change: Change, old: Entry, new: Entry
) -> Iterator[Hunk]:
    before, after = (_lines(content) for content in repository.blobs([old.blob, new.blob]))
    meaning = _meaning(change.path, b"".join(after))
    diff = repository.diff(candidate.base.tree, candidate.tree, change.path, context=0)
    # unidiff stumbles on odd paths, so it gets the hunks under a plain header.
    body = _lines(diff[diff.find(b"\n@@ ") + 1 :]) if b"\n@@ " in diff else []
    (parsed,) = PatchSet(["--- a\n", "+++ b\n", *(line.decode("latin-1") for line in body)])
    if not parsed:
        yield Hunk(change.path, 1, {change.path: old})
    for hunk in parsed:
        # An empty range names the line before it.
        source = hunk.source_start - bool(hunk.source_length)
        target = hunk.target_start - bool(hunk.target_length)
        lines = list(after)
        lines[target : target + hunk.target_length] = before[source : source + hunk.source_length]
        content = b"".join(lines)
        yield Hunk(
            change.path,
            max(hunk.target_start, 1),
            {change.path: Entry(new.mode, repository.store(content))},
            inert=meaning is not None and meaning == _meaning(change.path, content),
        )


def _lines(content: bytes) -> list[bytes]:
    """Split as Git does: at LF alone."""
    *whole, last = content.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])


def _meaning(path: str, content: bytes) -> object | None:
    """Return something that is equal for two files that do the same; None if we cannot tell."""
    if path.endswith((".py", ".pyi")):
        return _python_meaning(content)
    return _token_meaning(path, content)


def _python_meaning(content: bytes) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(content)
        for node in ast.walk(module):
            holder = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
            if isinstance(node, holder) and ast.get_docstring(node, clean=False) is not None:
                del node.body[0]
        return ast.dump(module)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _token_meaning(path: str, content: bytes) -> list[str] | None:
    from pygments.lexers import find_lexer_class_for_filename
    from pygments.token import Comment, String

    if (lexer := find_lexer_class_for_filename(path)) is None:
        return None
    kept = []
    for kind, text in lexer().get_tokens(content.decode("latin-1")):
        # Directives that only look like comments, such as #include and //go:embed, are code.
        directive = kind in Comment.Preproc or kind in Comment.PreprocFile or "//go:" in text
        if kind in String:
            kept.append(text.replace("\n", "\0"))
        elif directive or kind not in Comment:
            kept.append(text)
        elif text.endswith("\n"):
            kept.append("\n")
    return [line.rstrip() for line in "".join(kept).split("\n") if line.strip()]
