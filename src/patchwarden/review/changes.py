"""The files that a pull request changes. Paths and bytes come from Git."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from patchwarden.host.repository import SUBMODULE, Entry, Repository

LARGEST_FILE = 1024 * 1024


@dataclass(frozen=True)
class Change:
    path: str
    old_path: str
    """Differs from `path` only for a rename."""
    old: Entry | None
    new: Entry | None

    @property
    def name(self) -> str:
        return name_of(self.path)

    @property
    def paths(self) -> tuple[str, ...]:
        """Its path, and before that any that it was renamed from."""
        return tuple(dict.fromkeys((self.old_path, self.path)))

    @property
    def sides(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in (self.old, self.new) if entry)

    @property
    def identity(self) -> tuple[str, ...]:
        """All that a review of the file looks at."""
        return (self.old_path, self.path, *(e.blob if e else "" for e in (self.old, self.new)))


@dataclass(frozen=True)
class Comparison:
    """The head against the merge base, as GitHub shows a pull request."""

    repository: Repository
    old_tree: str
    new_tree: str

    @cached_property
    def changes(self) -> Mapping[str, Change]:
        """By name."""
        return {change.name: change for change in self._list()}

    def contents(self, changes: list[Change]) -> Iterator[tuple[bytes, bytes]]:
        """Yield each file before and after, from one Git process. A missing side is empty."""
        blobs = self.repository.blobs(side.blob for change in changes for side in change.sides)
        for change in changes:
            yield next(blobs) if change.old else b"", next(blobs) if change.new else b""

    def _list(self) -> Iterator[Change]:
        old, new = self.repository.files(self.old_tree), self.repository.files(self.new_tree)
        options = ("-r", "-z", "--name-status", "--find-renames", "--ignore-submodules=none")
        listing = self.repository.git("diff-tree", *options, self.old_tree, self.new_tree)
        fields = map(os.fsdecode, listing.split(b"\0")[:-1])
        for status in fields:
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            yield Change(path, old_path, old.get(old_path), new.get(path))


def name_of(path: str) -> str:
    """Return a path as JSON can hold it: bytes that are not UTF-8 are spelled out."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_readable(entry: Entry) -> bool:
    return entry.mode != SUBMODULE and entry.size <= LARGEST_FILE


def lines_of(content: bytes) -> list[str]:
    """Split as Git counts lines, which is not as Python does."""
    text = content.decode("utf-8-sig", errors="replace")
    return [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")] if text else []
