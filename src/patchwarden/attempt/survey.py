"""Choosing, from names alone, what of a repository is worth showing to a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from posixpath import basename, dirname

from patchwarden.languages.table import is_code

_PATH = re.compile(r"[\w@+./\\-]+")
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


def named_files(text: str, paths: Collection[str]) -> dict[str, int | None]:
    """Find the files that text names, under whatever prefix, each with its last line number.

    The one named last comes first, since that is where a Python traceback failed.
    """
    by_name = defaultdict(list)
    for path in paths:
        by_name[basename(path)].append(path)
    found: dict[str, int | None] = {}
    for match in reversed(list(_PATH.finditer(text))):
        mention = match[0].replace("\\", "/").rstrip(".")
        candidates = by_name.get(basename(mention), []) if "." in mention else []
        if best := _best(mention, candidates):
            line = re.match(r'(?:", line |:)(\d{1,7})', text[match.end() : match.end() + 16])
            found[best] = found.get(best) or (int(line[1]) if line else None)
    return found


def _best(mention: str, candidates: list[str]) -> str | None:
    """Return the one candidate that shares the longest ending with the mention."""
    parts = mention.split("/")
    for start in range(len(parts)):
        ending = "/".join(parts[start:])
        if ending in candidates:
            return ending
        # A bare name at the end of some other path is too weak: many packages have a utils.py.
        if start == 0 or "/" in ending:
            matches = [path for path in candidates if path.endswith(f"/{ending}")]
            if len(matches) == 1:
                return matches[0]
    return None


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
