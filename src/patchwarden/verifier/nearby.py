"""The tests that lie nearest to a change, by the names that files mention. It is only a guess."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

from patchwarden.host.git import GitFailed
from patchwarden.languages.roles import role_of
from patchwarden.languages.table import is_code, language_of
from patchwarden.project import Project

STANDS_FOR_ITS_FOLDER = ("__init__", "index", "mod", "main", "lib")
_STEPS = 3
_SAMPLE = 2
_MOST_NAMES = 300
_SHARE = 0.25
"""Of a suite's files, how many may run where the whole is too long."""


def within_reach(
    project: Project, paths: Sequence[str], counts: Callable[[str], bool]
) -> tuple[str, ...]:
    """Return the changed files, and the nearest of those tests that count."""
    tests = list(filter(counts, tests_of(project)))
    near = (path for path in nearest_tests(project, paths) if counts(path) and path not in paths)
    chosen = list(islice(near, max(int(len(tests) * _SHARE), 1)))
    # Nothing is near to a document. Some tests must still show that the project loads.
    return tuple(sorted({*paths, *(chosen or tests[-_SAMPLE:])}))


def tests_of(project: Project) -> list[str]:
    """Return the base's files of code that are tests by their name or their place."""
    layout, files = project.settings.layout, project.repository.files(project.base.tree)
    return [path for path in files if is_code(path) and role_of(path, layout) == "test"]


def nearest_tests(project: Project, paths: Sequence[str]) -> Iterator[str]:
    """Yield tests named after a changed file, then those that mention one, and so on outwards."""
    tests, names = set(tests_of(project)), _names(paths)
    seen = set(paths)
    folders = {posixpath.dirname(path) for path in paths}
    titles = {_plain(name) for name in names}
    namesakes = {test for test in tests if _plain(PurePosixPath(test).stem) in titles}
    beside = {test for test in tests if posixpath.dirname(test) in folders}
    yield from sorted(namesakes - seen)
    seen |= namesakes
    for step in range(_STEPS):
        found = sorted(_mentioning(project, names) - seen)
        yield from (path for path in found if path in tests or language_of(path).inline_tests)
        seen.update(found)
        if not step:
            yield from sorted(beside - seen)
            seen |= beside
        names = _names([path for path in found if path not in tests])


def _names(paths: Sequence[str]) -> set[str]:
    names = set()
    for path in map(PurePosixPath, paths):
        is_nameless = path.stem in STANDS_FOR_ITS_FOLDER
        names |= set() if is_nameless else {path.stem}
        # Go imports a folder, and tests often read all the data in one.
        if is_nameless or path.suffix == ".go" or not is_code(str(path)):
            names.add(path.parent.name)
    return names - {""}


def _plain(stem: str) -> str:
    return re.sub(r"^tests?_?|[._-]?(tests?|spec)$", "", stem.lower())


def _mentioning(project: Project, names: Collection[str]) -> set[str]:
    words = [part for name in sorted(names)[:_MOST_NAMES] for part in ("-e", name)]
    with suppress(GitFailed):  # Nothing matches.
        said = project.repository.git("grep", "-lzIwF", *words, project.base.tree) if words else b""
        lines = said.decode(errors="replace").split("\0")[:-1]
        return set(filter(is_code, (line.partition(":")[2] for line in lines)))
    return set()
