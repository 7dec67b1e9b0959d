"""What of a patch is test, what is source and what is docs."""

from patchwarden.config.settings import Layout
from patchwarden.errors import UnusablePatch
from patchwarden.host.path_rules import matches
from patchwarden.host.repository import Entry, Repository
from patchwarden.languages.base import FileKind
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
)


def role_of(path: str, layout: Layout) -> Role:
    """Tell a file's role from its path. The repository's own layout has the last word."""
    names = language_of(path).patterns(FileKind.TEST)
    # A language's `!pattern` takes back its own names, and never a folder of tests.
    if matches((*(names if matches(names, path) else ()), *_TESTS, *layout.tests), path):
        return "test"
    return "docs" if matches((*_DOCS, *layout.docs), path) else "source"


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
