import pytest

from tests.verifier.checks.edited import PYTHON
from tests.verifier.checks.test_wrong_kind import DOCS, FIX, MORE_TESTS, TESTS, TIDIED

FEATURE = {
    "pager.py": PYTHON.base()["pager.py"] + "\n\ndef first(items):\n    return min(items, 1)\n",
    "tests/test_b.py": "from pager import first\n\n\ndef test_b():\n    assert first(5) == 1\n",
}


@pytest.mark.parametrize(
    ("files", "asked", "kind", "grade"),
    [
        (FEATURE, "feature", "feature", "self-tested"),
        (TIDIED, "refactor", "refactor", "suite-checked"),
        (DOCS, "docs", "docs", "docs-only"),
        (FIX, "auto", "fix", "self-tested"),
        (FEATURE, "auto", "feature", "self-tested"),
        (TIDIED | MORE_TESTS, "auto", "refactor", "suite-checked"),
        (DOCS, "auto", "docs", "docs-only"),
    ],
)
def test_each_kind_earns_its_grade(check, files, asked, kind, grade):
    verdict = check(files, PYTHON.base(), ledger=False, kind=asked)
    assert (verdict.proof.kind, verdict.grade) == (kind, grade)
    assert set(verdict.said("warning")) <= {"changed-expectation"}


def test_only_a_fix_is_warned_of_for_failing_on_a_missing_name(check):
    assert set(check(FEATURE, PYTHON.base(), ledger=False).said("warning")) == {"import-only"}


@pytest.mark.parametrize(
    "files",
    [
        PYTHON.source_of(1),
        TIDIED | PYTHON.suite(TESTS | {"Wrong": "assert pages(8, 2) == 5"}),
        PYTHON.suite(TESTS | {"Wrong": "assert pages(8, 2) == 5"}),
    ],
)
def test_a_broken_test_never_falls_back_to_a_weaker_kind(check, files):
    assert check(files, PYTHON.base(), ledger=False, kind="auto").outcome == "rejected"


def test_docs_are_held_to_their_doctests(check):
    settings = {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "--doctest-glob=*.md"\n'}
    files = {"README.md": ">>> 1 + 1\n3\n"}
    assert check(files, PYTHON.base() | settings, ledger=False, kind="docs").outcome == "rejected"
