"""What a pull request changes: its merge base, its files and their diffs, all from Git."""

import base64
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from unidiff.patch import PatchSet

from patchwarden.errors import GitHubError, InvalidInput
from patchwarden.host.repository import SUBMODULE, Entry, Repository, fetch
from patchwarden.records.review import KEY_LENGTH, Side

LARGEST_FILE = 1024 * 1024


_HEADER = "--- a/file\n+++ b/file\n"  # unidiff trips over odd paths, so it is given none.


@dataclass(frozen=True)
class FileChange:
    """One file before and after. A side is None where the file was added or removed."""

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
class PullRequestDiff:
    """The head against the merge base, as GitHub shows a pull request."""

    repository: Repository
    old_tree: str
    new_tree: str

    @cached_property
    def changes(self) -> Mapping[str, FileChange]:
        """By name."""
        return {change.name: change for change in self._list()}

    def contents(self, changes: list[FileChange]) -> Iterator[tuple[bytes, bytes]]:
        """Yield each file before and after, from one Git process. A missing side is empty."""
        blobs = self.repository.blobs(side.blob for change in changes for side in change.sides)
        for change in changes:
            yield next(blobs) if change.old else b"", next(blobs) if change.new else b""

    def _list(self) -> Iterator[FileChange]:
        old, new = self.repository.files(self.old_tree), self.repository.files(self.new_tree)
        options = ("-r", "-z", "--name-status", "--find-renames", "--ignore-submodules=none")
        listing = self.repository.git("diff-tree", *options, self.old_tree, self.new_tree)
        fields = map(os.fsdecode, listing.split(b"\0")[:-1])
        for status in fields:
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            yield FileChange(path, old_path, old.get(old_path), new.get(path))


def key_of(*parts: object) -> str:
    """Return a digest so short that thousands fit in a comment, yet too long to collide."""
    digest = hashlib.sha256(json.dumps(parts).encode()).digest()
    return base64.b64encode(digest).decode()[:KEY_LENGTH]


def name_of(path: str) -> str:
    """Return a path as JSON can hold it: bytes that are not UTF-8 are spelled out."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_readable(entry: Entry) -> bool:
    """Say whether an entry is a file, and small enough to review."""
    return entry.mode != SUBMODULE and entry.size <= LARGEST_FILE


def lines_of(content: bytes) -> list[str]:
    """Split as Git counts lines, which is not as Python does."""
    text = content.decode("utf-8-sig", errors="replace")
    return [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")] if text else []


class DiffLine(NamedTuple):
    """One line of a hunk, with its sign: `+`, `-` or a space."""

    number: int
    """In the head, but in the merge base for a removed line."""
    sign: str
    text: str

    @property
    def side(self) -> Side:
        return "LEFT" if self.sign == "-" else "RIGHT"


@dataclass(frozen=True)
class FileDiff:
    """One file's hunks, with the line numbers that a finding must give."""

    hunks: tuple[tuple[DiffLine, ...], ...]

    def numbers(self, side: Side) -> set[int]:
        """Return the lines on which GitHub takes a comment."""
        return {line.number for hunk in self.hunks for line in hunk if line.side == side}

    def can_replace(self, span: range) -> bool:
        """GitHub applies a suggestion to lines of one hunk, with no removed line among them."""
        wanted = [("RIGHT", number) for number in span]
        places = [[(line.side, line.number) for line in hunk] for hunk in self.hunks]
        return any(
            hunk[hunk.index(wanted[0]) :][: len(span)] == wanted
            for hunk in places
            if wanted[0] in hunk
        )

    def rows(self) -> Iterator[str]:
        for index, hunk in enumerate(self.hunks):
            if index:
                yield "..."
            yield from (f"{line.number:>5} {line.sign} {line.text}" for line in hunk)


def diff_of(repository: Repository, change: FileChange) -> FileDiff:
    """Diff one file as GitHub shows it, with three lines of context."""
    old, new = (side.blob if side else repository.store(b"") for side in (change.old, change.new))
    options = ("--text", "--no-ext-diff", "--no-textconv", "--unified=3")
    patch = repository.git("diff", *options, old, new).decode(errors="replace")
    _, found, hunks = patch.partition("\n@@ ")
    if not found:
        return FileDiff(())
    [file] = PatchSet(f"{_HEADER}@@ {hunks}")
    return FileDiff(
        tuple(
            tuple(
                DiffLine(number, line.line_type, line.value.rstrip("\r\n"))
                for line in hunk
                if (number := line.target_line_no or line.source_line_no)
            )
            for hunk in file
        )
    )


def merge_base(repository: Repository, base: str, head: str, environ: Mapping[str, str]) -> str:
    """Find where a branch left its base, also in a shallow clone, which stays as it is."""
    if cuts := _cuts_between(repository, base, head):
        try:
            _deepen(repository, cuts, environ)
        except GitHubError as error:
            # With no way to look further, a common ancestor that is in sight will do.
            if repository.merge_base(base, head) is None:
                raise InvalidInput(
                    f"The clone is too shallow to hold the merge base. {error.message}",
                    "Run `git fetch --unshallow` there, or check out with `fetch-depth: 0`.",
                ) from error
    if (found := repository.merge_base(base, head)) is None:
        raise InvalidInput(
            f"{base[:12]} and {head[:12]} have no commit in common.", "Check --base and --head."
        )
    return found


def _cuts_between(repository: Repository, base: str, head: str) -> list[str]:
    """Return the commits, on either side alone, whose parents the clone lacks."""
    shallow = repository.folder / "shallow"
    if not shallow.exists():
        return []
    apart = repository.git("rev-list", f"{base}...{head}").decode().split()
    return sorted(set(shallow.read_text().split()).intersection(apart))


def _deepen(repository: Repository, cuts: list[str], environ: Mapping[str, str]) -> None:
    if not (origin := repository.origin()):
        raise GitHubError("It has no remote named origin to fetch more from.")
    server = (environ.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")
    token = environ.get("GITHUB_TOKEN", "") if origin.startswith(f"{server}/") else ""
    # The cuts came from the origin, which may never have seen the head.
    fetch(repository, origin, token, *cuts)
