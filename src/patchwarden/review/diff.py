"""One file's diff, with the line numbers that a finding must give."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from unidiff.patch import PatchSet

from patchwarden.host.repository import Repository
from patchwarden.records.review import Side
from patchwarden.review.changes import Change

_HEADER = "--- a/file\n+++ b/file\n"  # unidiff trips over odd paths, so it is given none.


class Line(NamedTuple):
    number: int
    """In the head, but in the merge base for a removed line."""
    sign: str
    text: str

    @property
    def side(self) -> Side:
        return "LEFT" if self.sign == "-" else "RIGHT"


@dataclass(frozen=True)
class Diff:
    hunks: tuple[tuple[Line, ...], ...]

    def numbers(self, side: Side) -> set[int]:
        """Return the lines on which GitHub takes a comment."""
        return {line.number for hunk in self.hunks for line in hunk if line.side == side}

    def rows(self) -> Iterator[str]:
        for index, hunk in enumerate(self.hunks):
            if index:
                yield "..."
            yield from (f"{line.number:>5} {line.sign} {line.text}" for line in hunk)


def diff_of(repository: Repository, change: Change) -> Diff:
    old, new = (side.blob if side else repository.store(b"") for side in (change.old, change.new))
    options = ("--text", "--no-ext-diff", "--no-textconv", "--unified=3")
    patch = repository.git("diff", *options, old, new).decode(errors="replace")
    _, found, hunks = patch.partition("\n@@ ")
    if not found:
        return Diff(())
    [file] = PatchSet(f"{_HEADER}@@ {hunks}")
    return Diff(
        tuple(
            tuple(
                Line(number, line.line_type, line.value.rstrip("\r\n"))
                for line in hunk
                if (number := line.target_line_no or line.source_line_no)
            )
            for hunk in file
        )
    )
