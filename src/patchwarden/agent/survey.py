"""Choosing, from names alone, what of a repository is worth showing to a model."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from posixpath import basename, dirname

from patchwarden.agent.workspace import visible_files
from patchwarden.host.repository import EXECUTABLE, FILE, SYMLINK, Repository
from patchwarden.languages.table import is_code

LARGEST_FILE = 1024 * 1024

_WORD = re.compile(r"[a-z0-9]{3,}")
_TEST_NAME = re.compile(r"(?<!conf)test|spec", re.I)


def outline(paths: Collection[str], size: int) -> str:
    """List every file if that fits; otherwise fold folders, as shallowly as need be."""
    lines: list[str] = []
    deepest = max((path.count("/") for path in paths), default=0)
    for depth in range(1, deepest + 2):
        counts = Counter(_folded(path, depth) for path in paths)
        deeper = [f"{p} ({n} files)" if p.endswith("/") else p for p, n in sorted(counts.items())]
        if lines and sum(len(line) + 1 for line in deeper) > size:
            break
        lines = deeper
    return "\n".join(lines)


def _folded(path: str, depth: int) -> str:
    parts = path.split("/", depth)
    return path if len(parts) <= depth else "/".join(parts[:depth]) + "/"


def likely_tests(paths: Collection[str], named: Sequence[str], text: str) -> list[str]:
    """Order what looks like a test by how much its path shares with the named files and text."""
    stems = {word for path in named for word in _words(basename(path))}
    folders = {dirname(path) for path in named}
    words = set(_WORD.findall(text.lower()))

    def distance(path: str) -> tuple[bool, bool, int, int, str]:
        own = _words(path)
        score = 4 * len(own & stems) + 2 * (dirname(path) in folders) + len(own & words)
        is_helper = not _TEST_NAME.search(basename(path))
        return path not in named, is_helper, -score, path.count("/"), path

    code = (path for path in paths if _TEST_NAME.search(path) and is_code(path))
    return sorted(code, key=distance)


def _words(path: str) -> set[str]:
    return set(_WORD.findall(path.rpartition(".")[0].lower())) - {"test", "tests", "spec"}


def conventions(repository: Repository, tree: str, hidden: tuple[str, ...]) -> str:
    """Return the trusted commit's AGENTS.md, which is often a link to another tool's file."""
    files = visible_files(repository, tree, hidden)
    entry = files.get("AGENTS.md")
    if entry and entry.mode == SYMLINK:
        entry = files.get(repository.blob(entry.blob).decode(errors="replace").removeprefix("./"))
    if entry and entry.mode in (FILE, EXECUTABLE) and entry.size < LARGEST_FILE:
        return repository.blob(entry.blob).decode("utf-8-sig", errors="replace")
    return ""
