"""The [layout] table: which paths are tests, and which are docs."""

from functools import cache

from pathspec import GitIgnoreSpec

from patchwarden.records.base import Record
from patchwarden.records.patch import Role

_TESTS = (
    *("tests/", "test/", "/testing/", "/spec/", "__tests__/", "testdata/"),
    *("__snapshots__/", "__mocks__/", "__fixtures__/", "*.snap"),
    *("test_*.py", "*_test.py", "*_tests.py", "tests.py", "/test.py", "conftest.py"),
    *("*.test.*", "*.spec.*", "/test.[jt]s", "/test.[cm]js", "*[-_]test.[jt]s", "*[-_]test.[cm]js"),
    *("*_test.go", "*_test.rb", "*_spec.rb", "*_test.sh", "test_*.sh", "*.bats"),
)
_DOC_NAMES = ("README", "CHANGELOG", "CHANGES", "HISTORY", "NEWS", "AUTHORS", "CONTRIBUTORS")
_DOCS = (
    # The last pattern of each three keeps a folder of that name from counting.
    *(pattern for name in _DOC_NAMES for pattern in (name, f"{name}.txt", f"!**/{name}/**/*.*")),
    *("*.md", "*.rst", "*.adoc", "/docs/**/*.txt", "/doc/**/*.txt", "/ChangeLog", "/changelog.txt"),
    *("*.bugfix", "*.bugfix.txt", "/changelog.d/[0-9+]*", "newsfragments/", "/releasenotes/notes/"),
)


class Layout(Record):
    tests: tuple[str, ...] = ()
    """More gitignore patterns for tests and their data. `!pattern` takes a default back."""
    docs: tuple[str, ...] = ()
    """More gitignore patterns for files that no test is expected to need."""

    def role(self, path: str) -> Role:
        if matches((*_TESTS, *self.tests), path):
            return "test"
        return "docs" if matches((*_DOCS, *self.docs), path) else "source"


def matches(patterns: tuple[str, ...], path: str) -> bool:
    """Say whether gitignore patterns select a path."""
    return _compiled(patterns).match_file(path)


@cache
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)
