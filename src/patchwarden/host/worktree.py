"""Reading a checkout's uncommitted work as `git add --all` would, without writing to it.

Git works in a directory of our own, on a copy of the index. That directory defines no filter or
hook, and takes from the user's configuration only how files are read and which are ignored.
"""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from patchwarden.errors import InvalidInput
from patchwarden.host.git import git
from patchwarden.host.repository import EXECUTABLE, FILE, Entry, Repository

_HOW_FILES_ARE_READ = (
    *("core.autocrlf", "core.eol", "core.filemode", "core.symlinks", "core.ignorecase"),
    *("core.precomposeunicode", "core.sparsecheckout", "core.excludesfile", "core.attributesfile"),
)
_HOMES = ("HOME", "XDG_CONFIG_HOME")
_FINDS_CONFIGURATION = (
    *("PATH", *_HOMES),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
)
# To tell whether a submodule is dirty, Git would start itself there, with that one's filters.
_NO_DIRT = "--ignore-submodules=dirty"
_DIFF = ("diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", _NO_DIRT)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
_MOST_UNTRACKED = 2000


class Snapshot(NamedTuple):
    """The tree that a commit of all the work would have, and what could not go into it."""

    tree: str
    nested: list[str]
    """Untracked repositories."""
    filtered: list[str]
    """Files that differ from the index until a filter has run. The tree has them as staged."""


class Worktree:
    """The files of the checkout whose top is `top`. What is stored goes to `repository`."""

    def __init__(self, repository: Repository, top: Path) -> None:
        self._repository, self._top = repository, top
        folder = Path(tempfile.mkdtemp(prefix="worktree-", dir=repository.folder))
        where = ("--path-format=absolute", "--git-dir", "--git-path", "info")
        answer = os.fsdecode(git(top, "rev-parse", "--show-object-format", *where))
        object_format, own, info = answer.splitlines()
        git(folder, "init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        # With their times, by which Git knows a file that changed just as the index was written.
        for index in (*Path(own).glob("index"), *Path(own).glob("sharedindex.*")):
            shutil.copy2(index, folder)
        (folder / "info").mkdir()
        for rules in (*Path(info).glob("exclude"), *Path(info).glob("attributes")):
            shutil.copyfile(rules, folder / "info" / rules.name)
        self._settings = _users_settings(top)
        self._env = {name: os.environ[name] for name in _HOMES if name in os.environ} | {
            "GIT_DIR": str(folder),
            "GIT_WORK_TREE": str(top),
            "GIT_OBJECT_DIRECTORY": str(repository.folder / "objects"),
        }

    def changed(self, tree: str) -> list[str]:
        """Return the tracked paths that differ from a tree."""
        return self._paths(*_DIFF, tree, "--")

    def untracked(self) -> list[str]:
        """Return the paths that are neither tracked nor ignored. A repository ends in a slash."""
        return self._paths("ls-files", "-z", "--others", "--exclude-standard")

    def snapshot(self, most_mb: int) -> Snapshot:
        """Store the work. Its size is looked at before any of it is stored."""
        if conflicts := self._paths("diff-files", "-z", "--name-only", "--diff-filter=U", _NO_DIRT):
            raise InvalidInput(
                f"{conflicts[0]} has a merge conflict.", "Resolve it, and `git add` the file."
            )
        # Removals go first, so that a file can give way to a folder of its name.
        self._update(self._paths(*_DIFF, "--diff-filter=D"), "--force-remove")
        others = self.untracked()
        new = [path for path in others if not path.endswith("/")]
        if len(new) > _MOST_UNTRACKED:
            raise _too_much(f"{len(new):,} files are untracked", dict.fromkeys(new, 1))
        paths = [*self._paths(*_DIFF), *new]
        filters = self._filters(paths)
        sizes = {p: (self._top / p).lstat().st_size for p in paths if p not in filters}
        if (size := sum(sizes.values())) > most_mb * 2**20:
            raise _too_much(f"The work takes {size >> 20:,} MB, over limits.repository_mb", sizes)
        self._update(sizes, "--add", "--replace")
        staged = self._git("write-tree").decode().strip()
        pointers = {p: self._pointer(staged, p) for p, name in filters.items() if name == "lfs"}
        return Snapshot(
            tree=self._repository.edit(staged, pointers),
            nested=[path for path in others if path.endswith("/")],
            filtered=[path for path in filters if path not in pointers],
        )

    def _filters(self, paths: list[str]) -> dict[str, str]:
        """Return the filter that the user's Git would pass each file through, if any."""
        found = self._paths("check-attr", "-z", "--stdin", "filter", stdin=_listed(paths))
        defined = {
            key.removeprefix("filter.").rpartition(".")[0]
            for key in self._settings
            if key.startswith("filter.") and key.endswith((".clean", ".process"))
        }
        return {
            path: name
            for path, name in zip(found[::3], found[2::3], strict=True)
            if name in ("lfs", *defined)
            and (self._top / path).is_file()
            and not (self._top / path).is_symlink()
        }

    def _pointer(self, staged: str, path: str) -> Entry:
        """Store what Git LFS would: a commit holds only the file's hash and size."""
        with (self._top / path).open("rb") as file:
            content = file.read(1024)
            if content and not content.startswith(_LFS_POINTER):
                file.seek(0)
                name = hashlib.file_digest(file, "sha256").hexdigest()
                content = _LFS_POINTER + f"oid sha256:{name}\nsize {file.tell()}\n".encode()
        old = self._repository.files(staged).get(path)
        mode = EXECUTABLE if old and old.mode == EXECUTABLE else FILE
        return Entry(mode, self._repository.store(content))

    def _update(self, paths: Iterable[str], *options: str) -> None:
        self._git("update-index", *options, "-z", "--stdin", stdin=_listed(paths))

    def _paths(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return os.fsdecode(self._git(*arguments, stdin=stdin)).split("\0")[:-1]

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        kept = [f"{k}={value}" for k, value in self._settings.items() if k in _HOW_FILES_ARE_READ]
        return git(self._top, *arguments, stdin=stdin, env=self._env, settings=kept)


def _users_settings(top: Path) -> dict[str, str]:
    """Read the configuration that the user's own Git has here. Listing it runs none of it."""
    env = {name: os.environ[name] for name in _FINDS_CONFIGURATION if name in os.environ}
    command = ["git", "-C", str(top), "-c", "safe.directory=*", "config", "-z", "--list"]
    done = subprocess.run(command, env=env, capture_output=True, check=False)
    if done.returncode != 0:
        said = done.stderr.decode(errors="replace").strip()
        raise InvalidInput(f"Git cannot read its configuration: {said}", "Correct that file.")
    home = env.get("XDG_CONFIG_HOME") or f"{env.get('HOME', '')}/.config"
    settings = {"core.attributesfile": f"{home}/git/attributes"}
    for entry in os.fsdecode(done.stdout).split("\0")[:-1]:
        key, has_value, value = entry.partition("\n")
        settings[key] = value if has_value else "true"
    return settings


def _listed(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def _too_much(what: str, weights: Mapping[str, int]) -> InvalidInput:
    places: Counter[str] = Counter()
    for path, weight in weights.items():
        places["".join(path.partition("/")[:2])] += weight
    return InvalidInput(
        f"{what}; the most is in {places.most_common(1)[0][0]}.",
        "List what is no part of the change in .gitignore or .git/info/exclude.",
    )
