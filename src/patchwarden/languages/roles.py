"""What of a patch is test, source or docs. A file with two roles is split by hunk."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from patchwarden.config.settings import Layout
from patchwarden.errors import UnusablePatch
from patchwarden.host.path_rules import matches
from patchwarden.host.repository import EXECUTABLE, FILE, Entry, Repository
from patchwarden.host.text import git_lines
from patchwarden.languages.base import FileKind, InlineTests
from patchwarden.languages.table import language_of
from patchwarden.records.patch import Base, Candidate, Change, Role, Version

_TESTS = (
    *("tests/", "test/", "Tests/", "Test/", "/testing/", "/spec/", "__tests__/", "testdata/"),
    *("*.Tests/", "*[a-z]Tests/", "*[-_]tests/", "androidTest/", "e2e/", "cypress/"),
    *("__snapshots__/", "__mocks__/", "__fixtures__/", "*.snap", "*.test.*", "*.spec.*"),
)
_DOC_NAMES = ("README", "CHANGELOG", "CHANGES", "HISTORY", "NEWS", "AUTHORS", "CONTRIBUTORS")
_DOCS = (
    # The last pattern of each three keeps a folder of that name from counting.
    *(pattern for name in _DOC_NAMES for pattern in (name, f"{name}.txt", f"!**/{name}/**/*.*")),
    *("*.md", "*.rst", "*.adoc", "/docs/**/*.txt", "/doc/**/*.txt", "/ChangeLog", "/changelog.txt"),
    *("*.bugfix", "*.bugfix.txt", "/changelog.d/[0-9+]*", "newsfragments/", "/releasenotes/notes/"),
    *(f"/doc{s}/**/*.{suffix}" for s in ("", "s") for suffix in ("png", "svg", "jpg", "gif")),
    *("*.mdx", "/LICEN[CS]E", "/LICEN[CS]E.txt", "/COPYING", "/NOTICE", "/CITATION.cff"),
)
_EXAMPLE = re.compile(rb"^[ \t]*>>> .*(?:\n[ \t]*[^\s`].*)*", re.M)

_RoleAndLine = tuple[Role, bytes]


def role_of(path: str, layout: Layout) -> Role:
    """Tell a file's role from its path. The repository's own layout has the last word."""
    names = language_of(path).patterns(FileKind.TEST)
    # A language's `!pattern` takes back its own names, and never a folder of tests.
    if matches((*(names if matches(names, path) else ()), *_TESTS, *layout.tests), path):
        return "test"
    return "docs" if matches((*_DOCS, *layout.docs), path) else "source"


def may_hold_tests(path: str, layout: Layout) -> bool:
    """Say whether a path is a test's, or that of code which keeps its tests beside it."""
    return role_of(path, layout) == "test" or language_of(path).inline_tests is not None


def inline_lines(path: str, content: bytes) -> set[int]:
    """Return the numbers of a source file's lines that are tests, counted from 1."""
    find = language_of(path).inline_tests
    return {number + 1 for span in (find(content) if find else ()) for number in span}


def derive(repository: Repository, base: Base, tree: str, layout: Layout) -> Candidate:
    """Derive the patch with Git, and check that on a fresh base it gives the same tree."""
    changes = []
    for path, (old, new) in repository.differences(base.tree, tree).items():
        if path.encode(errors="replace").decode() != path:
            raise UnusablePatch(f"The path {path!a} is not valid UTF-8.", "Rename the file.")
        changes.append(
            Change(path=path, role=role_of(path, layout), old=_version(old), new=_version(new))
        )
    diff = repository.diff(base.tree, tree)
    if changes and repository.apply(base.tree, diff) != tree:
        raise UnusablePatch(
            "Applied to the base, the patch does not give the tree that it was derived from.",
            "Change only ordinary files.",
        )
    return Candidate(base=base, tree=tree, changes=tuple(changes), diff=diff)


def _version(entry: Entry | None) -> Version | None:
    return Version(mode=entry.mode, blob=entry.blob) if entry else None


class _Replacement(NamedTuple):
    """Lines of one role that take the place of some of the base's lines of that role."""

    role: Role
    start: int
    stop: int
    lines: bytes


class _Share(Change):
    """One role's share of the change to a file that holds both. `new` has only that share."""

    replacements: tuple[_Replacement, ...]
    examples: bytes | None = None
    """The version of the file whose doctests it takes, besides."""


def part_of(repository: Repository, candidate: Candidate, *roles: Role) -> tuple[Change, ...]:
    """Return the changes of these roles, each as if the patch had made no others."""
    split = (each for change in candidate.changes for each in _by_role(repository, change))
    return tuple(change for change in split if change.role in roles)


def base_with(repository: Repository, tree: str, changes: Iterable[Change]) -> str:
    """Return the base with some parts. One patch's source can share a file with another's tests."""
    by_path: dict[str, Change] = {}
    for change in changes:
        earlier = by_path.get(change.path)
        if isinstance(earlier, _Share) and isinstance(change, _Share):
            both = (*earlier.replacements, *change.replacements)
            examples = change.examples or earlier.examples
            change = _share(
                repository, earlier if earlier.new else change, "source", both, examples
            )
        by_path[change.path] = change
    return repository.edit(tree, {p: c.new.entry if c.new else None for p, c in by_path.items()})


def _by_role(repository: Repository, change: Change) -> Iterator[Change]:
    find = language_of(change.path).inline_tests
    modes = {side.mode for side in (change.old, change.new) if side}
    if change.role == "test" or not modes <= {FILE, EXECUTABLE}:
        yield change
        return
    if not find or change.role == "docs":
        yield from _without_examples(repository, change)
        return
    old, whole = (repository.blob(side.blob) if side else b"" for side in (change.old, change.new))
    graft = language_of(change.path).with_examples_of
    new = graft(whole, old) if graft and old else whole
    examples = whole if new != whole else None
    replacements = list(_replacements(repository, _with_roles(old, find), _with_roles(new, find)))
    tests = [each for each in replacements if each.role == "test"]
    source = [each for each in replacements if each.role == "source"]
    if source or not (tests or examples) or len(modes) > 1:
        yield _share(repository, change, "source", source)
    if tests or examples:
        yield _share(repository, change, "test", tests, examples)


def _without_examples(repository: Repository, change: Change) -> Iterator[Change]:
    """Split off changed doctests, so that the old ones can run on the new code, and vice versa."""
    graft = language_of(change.path).with_examples_of
    if not (change.old and change.new and (graft or change.role == "docs")):
        yield change
        return
    old, new = repository.blobs([change.old.blob, change.new.blob])
    if not graft:
        differ = _EXAMPLE.findall(old) != _EXAMPLE.findall(new)
        yield change.model_copy(update={"role": "test"}) if differ else change
    elif (tests := graft(old, new)) == old:
        yield change
    else:
        source = Version(mode=change.new.mode, blob=repository.store(graft(new, old)))
        yield change.model_copy(update={"new": source})
        examples = Version(mode=change.old.mode, blob=repository.store(tests))
        yield change.model_copy(update={"role": "test", "new": examples})


def _with_roles(content: bytes, find: InlineTests) -> list[_RoleAndLine]:
    tests = {number for span in find(content) for number in span}
    lines = enumerate(git_lines(content))
    return [("test" if number in tests else "source", line) for number, line in lines]


def _replacements(
    repository: Repository, old: list[_RoleAndLine], new: list[_RoleAndLine]
) -> Iterator[_Replacement]:
    # Git compares a number for each line, so that a test's `}` never matches one of the source.
    numbers = {line: b"%d\n" % number for number, line in enumerate((*old, *new))}
    blobs = (repository.store(b"".join(numbers[line] for line in side)) for side in (old, new))
    for before, after in repository.hunks(*blobs):
        # A hunk can cross from source into tests. Its stretches of one role are paired in order.
        sides, start = (_stretches(old[before]), _stretches(new[after])), before.start
        while longer := max(sides, key=len):
            role = longer[0][0]
            gone, added = (s.popleft()[1] if s and s[0][0] == role else [] for s in sides)
            yield _Replacement(role, start, start + len(gone), b"".join(added))
            start += len(gone)


def _stretches(lines: list[_RoleAndLine]) -> deque[tuple[Role, list[bytes]]]:
    runs = groupby(lines, key=lambda pair: pair[0])
    return deque((role, [line for _, line in run]) for role, run in runs)


def _share(
    repository: Repository,
    change: Change,
    role: Role,
    replacements: Sequence[_Replacement],
    examples: bytes | None = None,
) -> _Share:
    old = git_lines(repository.blob(change.old.blob)) if change.old else []
    added: dict[int, list[bytes]] = defaultdict(list)
    for each in replacements:
        old[each.start : each.stop] = [b""] * (each.stop - each.start)
        added[each.start].append(each.lines)
    pieces = [text for n, line in enumerate([*old, b""]) for text in (*added[n], line) if text]
    # What ended the file may no longer do so.
    content = b"".join([*(text.removesuffix(b"\n") + b"\n" for text in pieces[:-1]), *pieces[-1:]])
    if examples and (graft := language_of(change.path).with_examples_of):
        content = graft(content, examples)
    # A change of mode belongs to the source.
    sides = (change.old, change.new) if role == "test" else (change.new, change.old)
    mode = next(side.mode for side in sides if side)
    new = Version(mode=mode, blob=repository.store(content)) if content or change.new else None
    return _Share(
        path=change.path,
        role=role,
        old=change.old,
        new=new,
        replacements=tuple(replacements),
        examples=examples,
    )
