"""Running a command on a copy of a tree, and bringing back what it wrote.

All that comes back is untrusted: it is bounded, and only regular files with plain names are taken.
The command can hide a change from us, which merely loses that change.
"""

import io
import os
import shlex
import tarfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from patchwarden.config.settings import Limits
from patchwarden.errors import UnusablePatch
from patchwarden.host.path_rules import matches
from patchwarden.host.repository import EXECUTABLE, FILE, SUBMODULE, Entry, Repository
from patchwarden.languages.base import FileKind
from patchwarden.languages.places import EXCHANGE, TREE, in_tree, script
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import EditScript
from patchwarden.languages.table import patterns
from patchwarden.sandbox.container import Exhausted, ScriptResult
from patchwarden.sandbox.suite_container import SuiteContainer, Unusable
from patchwarden.sandbox.suite_runner import EditCommand, EditResult

_MOST_FILES = 2000
_MOST_BYTES = 32 << 20
_LISTING_BYTES = 64 << 20
_LISTING_SECONDS = 120
_OUTPUT_TOLD = 1500

_STAMP = f"{EXCHANGE}/stamp"
_FILES = "find . -path ./.git -prune -o ! -type d"
_ALL = f"{_FILES} -print0"
# File times move in ticks, hence the pause. BusyBox has no -cnewer.
_START = f"touch {_STAMP} && {{ sleep 0.05 || sleep 1; }} && {_ALL}"
_WRITTEN = " || ".join(f"{_FILES} {new} {_STAMP} -print0" for new in ("-cnewer", "-newer"))
_STOPS = {
    "timed_out": "ran out of time.",
    "out_of_memory": "used more memory than limits.memory_mb.",
    "output_limit": "printed more than limits.output_kb.",
}


class _Failed(Exception):
    """Its text completes "The command ..."."""


@dataclass(frozen=True)
class EditRunner:
    """Runs one `EditCommand` in a container, and makes a tree of what it wrote."""

    place: SuiteContainer
    repository: Repository
    recipe: Recipe
    limits: Limits
    edit: EditCommand

    def run(self) -> EditResult:
        try:
            self._unpack()
            before = self._list(_START)
            self._command()
            return EditResult(tree=self._tree(before) if self.edit.collect else self.edit.tree)
        except Exhausted as error:
            return EditResult(tree=None, failure=_STOPS[error.stop])
        except _Failed as error:
            return EditResult(tree=None, failure=str(error))

    def _unpack(self) -> None:
        files = self.edit.argv.files if isinstance(self.edit.argv, EditScript) else {}
        try:
            _require_success(self.place.run(":", "", files))
        except Unusable as error:
            # A tree may well not build until its generated code is up to date.
            if not error.building or error.outcome.stop:
                raise _Failed("could not be given its copy of the tree.") from error

    def _command(self) -> None:
        if isinstance(self.edit.argv, EditScript):
            line, folder = self.edit.argv.command, self.recipe.root
        else:
            line, folder = f"exec {shlex.join(self.edit.argv)}", ""
        text = script(f"exec 2>&1\n{line}", folder, self.recipe.env, self.recipe.path)
        seconds = min(self.edit.seconds, self.limits.test_seconds)
        _require_success(self.place.box.run(text, seconds, self.limits.output_kb << 10))

    def _list(self, command: str) -> set[str]:
        outcome = self.place.box.run(f"cd {TREE} && ({command})", _LISTING_SECONDS, _LISTING_BYTES)
        if not outcome.ok:
            raise _Failed("left files that cannot be listed.")
        return {os.fsdecode(name[2:]) for name in outcome.stdout.split(b"\0") if name}

    def _tree(self, before: set[str]) -> str:
        tracked, after = self.repository.files(self.edit.tree), self._list(_ALL)
        edits: dict[str, Entry | None] = dict.fromkeys((before - after) & tracked.keys())
        # What lay there untracked came from the preparation or the build.
        changed = self._list(_WRITTEN) & before & tracked.keys()
        inner = tuple(f"{path}/" for path, entry in tracked.items() if entry.mode == SUBMODULE)
        new = {path for path in after - before if not path.startswith(inner)}
        wanted = sorted(changed | self._worth_keeping(new))
        if len(wanted) > _MOST_FILES:
            raise _Failed(f"wrote more than {_MOST_FILES} files.")
        room = _MOST_BYTES
        for path in wanted:
            content = self._read(path, room)
            room -= len(content)
            mode = EXECUTABLE if path in tracked and tracked[path].mode == EXECUTABLE else FILE
            edits[path] = Entry(mode, self.repository.store(self._as_committed(path, content)))
        try:
            return self.repository.edit(self.edit.tree, edits)
        except UnusablePatch as error:
            raise _Failed("wrote to a path that Git refuses.") from error

    def _read(self, path: str, room: int) -> bytes:
        if not path.isprintable() or "\\" in path or ".git" in path.lower().split("/"):
            raise _Failed(f"wrote to the odd path {path[:200]!a}.")
        if (content := self.place.box.read(in_tree(path), room + 1)) is None:
            raise _Failed(f"left {path[:200]!a}, which is not a regular file.")
        if len(content) > room:
            raise _Failed(f"wrote more than {_MOST_BYTES >> 20} MB.")
        return content

    def _worth_keeping(self, new: set[str]) -> set[str]:
        """Leave out caches, and what the tree's own .gitignore files do."""
        rules = {"": list(patterns(FileKind.CACHE))}
        for path in self.repository.files(self.edit.tree):
            folder, _, name = path.rpartition("/")
            if name == ".gitignore":
                text = (self.repository.read(self.edit.tree, path) or b"").decode(errors="replace")
                rules.setdefault(f"{folder}/".lstrip("/"), []).extend(_usable(text.splitlines()))
        for tag in map(PurePosixPath, new):
            if tag.name == "CACHEDIR.TAG" and tag.parent.name:
                rules[f"{tag.parent}/"] = ["*"]
        ignored = {
            path
            for folder, patterns in rules.items()
            for path in new
            if path.startswith(folder) and matches(tuple(patterns), path.removeprefix(folder))
        }
        return new - ignored

    def _as_committed(self, path: str, content: bytes) -> bytes:
        """Undo the CRLF that the tree's attributes gave to the copy."""
        if b"\r\n" not in content or not (blob := self.repository.read(self.edit.tree, path)):
            return content
        tar = self.repository.git("archive", "--format=tar", self.edit.tree, "--", path)
        with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
            converted = archive.getmember(path).size > len(blob)
        return content.replace(b"\r\n", b"\n") if converted else content


def _usable(patterns: Iterable[str]) -> Iterable[str]:
    for pattern in patterns:
        with suppress(ValueError):  # Git passes over a malformed one, too.
            matches((pattern,), "")
            yield pattern


def _require_success(outcome: ScriptResult) -> None:
    if outcome.stop:
        raise _Failed(_STOPS[outcome.stop])
    if outcome.exit_code:
        said = outcome.stdout[-_OUTPUT_TOLD:].decode(errors="replace").strip()
        raise _Failed(f"exited with {outcome.exit_code}.\n{said}".strip())
