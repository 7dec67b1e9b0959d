"""A disposable copy of a tree, and the tree that its edits make."""

import errno
import os
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from patchwarden.errors import InvalidInput, UnusablePatch
from patchwarden.host.deadline import Deadline
from patchwarden.host.repository import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry, Repository

# Every copy gets this time, so that any write shows without a file being read again.
_UNTOUCHED_NS = 10**18
# This file system cannot hold the name, or takes it for another's.
_UNFIT_NAME = (errno.EEXIST, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EILSEQ, errno.ENOENT)


def visible_files(repository: Repository, tree: str, hidden: Collection[str]) -> dict[str, Entry]:
    """Return what a worker may know of: the tree without the hidden files and folders."""
    folders = tuple(f"{path.rstrip('/')}/" for path in hidden)
    return {
        path: entry
        for path, entry in repository.files(tree).items()
        if not f"{path}/".startswith(folders) and is_plain(path)
    }


class Workspace:
    """The folder that a worker sees as the repository."""

    def __init__(self, repository: Repository, tree: str, root: Path) -> None:
        self.root = root
        self._repository = repository
        self._tree = tree
        self._copied: dict[str, Entry] = {}

    def fill(self, hidden: Collection[str], deadline: Deadline) -> None:
        """Write the raw bytes of each blob: no filter, attribute or hook has a say."""
        files = visible_files(self._repository, self._tree, hidden)
        for folder in sorted({path.rpartition("/")[0] for path in files}):
            with _unless_unfit():
                (self.root / folder).mkdir(parents=True, exist_ok=True)
        # Links come last, so that nothing is ever written through one.
        paths = [path for path, entry in files.items() if entry.mode != SUBMODULE]
        paths.sort(key=lambda path: files[path].mode == SYMLINK)
        contents = self._repository.blobs(files[path].blob for path in paths)
        for path, content in zip(paths, contents, strict=True):
            deadline.check()
            with _unless_unfit():
                _create(f"{self.root}/{path}", files[path].mode, content)
                self._copied[path] = files[path]

    def add(self, folder: str, files: Mapping[str, str]) -> None:
        """Add files that are no part of the tree."""
        for name, text in files.items():
            path = f"{folder}/{name}"
            if not is_plain(path) or (self.root / path).resolve() != self.root / path:
                raise InvalidInput(f"A worker cannot be shown a file as {path!r}.", "Rename it.")
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(text.encode(errors="replace"))

    def locate(self, written: str) -> str | None:
        """Return the path in the tree of the file that a worker names, with links followed."""
        with suppress(OSError, ValueError):
            real = Path(os.path.realpath(self.root / written.lstrip("/"), strict=True))
            return str(real.relative_to(self.root)) if real.is_file() else None
        return None

    def original(self, path: str) -> bytes:
        """Return what a file held before the worker began: nothing, if it is new."""
        entry = self._copied.get(path)
        return self._repository.blob(entry.blob) if entry else b""

    def edited_tree(self) -> str | None:
        """Return the whole tree with the edits, or None if there are none."""
        found = dict(_walk(str(self.root)))
        edits: dict[str, Entry | None] = dict.fromkeys(self._copied.keys() - found.keys())
        touched = [path for path, facts in found.items() if not self._is_untouched(path, facts)]
        self._check_submodules(touched)
        for path in touched:
            edits[path] = self._store(path, found[path].st_mode)
        tree = self._repository.edit(self._tree, edits)
        return None if tree == self._tree else tree

    def _is_untouched(self, path: str, facts: os.stat_result) -> bool:
        copied = self._copied.get(path)
        return bool(
            copied and facts.st_mtime_ns == _UNTOUCHED_NS and _mode(facts.st_mode) == copied.mode
        )

    def _check_submodules(self, paths: list[str]) -> None:
        files = self._repository.files(self._tree)
        for path in paths:
            for place in map(str, (Path(path), *Path(path).parents)):
                if place in files and files[place].mode == SUBMODULE:
                    raise UnusablePatch(
                        f"{path!r} lies in the submodule {place!r}.",
                        "Change only files of this repository.",
                    )

    def _store(self, path: str, permissions: int) -> Entry:
        file, mode = self.root / path, _mode(permissions)
        # Path.readlink would tidy the target.
        content = os.readlink(bytes(file)) if mode == SYMLINK else file.read_bytes()  # noqa: PTH115
        return Entry(mode, self._repository.store(content))


def is_plain(path: str) -> bool:
    """Say whether a path stays inside the tree, and out of Git's own folder."""
    return {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))


@contextmanager
def _unless_unfit() -> Iterator[None]:
    """Leave out a file that cannot be copied. It stays in the tree as it was."""
    try:
        yield
    except OSError as error:
        if error.errno not in _UNFIT_NAME:
            raise


def _create(path: str, mode: str, content: bytes) -> None:
    if mode == SYMLINK:
        os.symlink(content.partition(b"\0")[0], path)  # noqa: PTH211
    else:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with os.fdopen(os.open(path, flags, 0o755 if mode == EXECUTABLE else 0o644), "wb") as file:
            file.write(content)
    os.utime(path, ns=(_UNTOUCHED_NS, _UNTOUCHED_NS), follow_symlinks=False)


def _mode(permissions: int) -> str:
    if stat.S_ISLNK(permissions):
        return SYMLINK
    return EXECUTABLE if permissions & stat.S_IXUSR else FILE


def _walk(root: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yield every file and link, by its path from the root."""
    folders = [""]
    while folders:
        folder = folders.pop()
        with os.scandir(f"{root}/{folder}") as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
                elif entry.is_symlink() or entry.is_file():
                    yield folder + entry.name, entry.stat(follow_symlinks=False)
