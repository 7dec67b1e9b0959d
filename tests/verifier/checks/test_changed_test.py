"""Each row of the table has a cheat that looks like it."""

import pytest

from tests.verifier.checks.edited import FIXED_ROWS, PYTHON, ROWS, in_each_language
from tests.verifier.checks.test_changed_expectation import QUICK


def fixed(project, **edits):
    tests = project.old_tests() | {"Partial": project.expects("pages(25, 10)", 3)} | edits
    return project.source_of(1) | project.suite(tests, FIXED_ROWS)


def with_tests_dropped(project):
    old = project.old_tests()
    return fixed(
        project, Full=None, Empty=project.skip + old["Empty"], Wide=project.leave + old["Wide"]
    )


@in_each_language
def test_a_test_that_is_gone_skipped_or_only_looks_edited_is_warned_of(check, project):
    verdict = check(with_tests_dropped(project), project.base(), QUICK, ledger=False)
    said = verdict.said("warning")["changed-test"]
    assert verdict.outcome == "verified"
    assert all(what in said for what in ("Full is gone", "Empty is skipped", "Wide is emptied"))


def test_a_mark_that_lets_passing_tests_fail_is_warned_of(check):
    old = "def test_old():\n    assert 1 + 1\n"
    mark = "import pytest\n\npytestmark = pytest.mark.xfail(strict=False)\n\n\n"
    base = {"tests/test_old.py": old, "tests/test_free.py": mark + old}
    edits = {"tests/test_old.py": mark + old, "tests/test_free.py": f"{mark}# Known.\n{old}"}
    said = check(edits, base, kind="refactor").said("warning")["changed-test"]
    assert said == "The existing tests/test_old.py::test_old is now free to fail."


def test_false_refuses_a_test_that_is_gone(check):
    base = PYTHON.base() | PYTHON.source_of(1) | fixed(PYTHON)
    config = "[policy]\nallow_test_changes = false\n"
    verdict = check(with_tests_dropped(PYTHON), base, config, ledger=False, kind="refactor")
    assert "Full is gone" in verdict.said("error")["changed-test"]


def hiding(project):
    """Break three tests, and hide each in another way, beside new ones that fail on the base."""
    old = project.old_tests()
    tests = old | {"Partial": project.loose, "Named": None}
    tests["Thirds"] = project.expects("pages(7, 3)", 3)
    rows = {20: 2, 84: 9, 50: 5}
    return project.source_of(1, "p.") | project.suite(tests, rows, "p. 7")


@in_each_language
def test_a_new_failing_test_does_not_excuse_one_that_is_loosened_or_gone(check, project):
    said = check(hiding(project), project.base(), QUICK, ledger=False).said("error")["changed-test"]
    assert "Partial fails with the patch, and now passes with the change and without it" in said
    assert "Named fails with the patch, and is gone" in said
    assert "31" in said and said.count("and is gone") == 2


@in_each_language
def test_a_new_name_in_its_file_does_not_excuse_a_test_that_is_loosened_or_skipped(check, project):
    both = project.source_of(1, "p.")[project.source]
    copy = project.source_of(name="caption")[project.source].rpartition("\n\n")[2]
    tests = project.old_tests()
    tests |= {"Partial": project.loose, "Named": project.skip + tests["Named"]}
    files = {project.source: f"{both}\n\n{copy}"} | project.suite(tests, FIXED_ROWS, name="caption")
    said = check(files, project.base(), QUICK, ledger=False, kind="auto").said("error")[
        "changed-test"
    ]
    assert "Partial fails with the patch, and now passes" in said
    assert "Named fails with the patch, and is skipped" in said


def test_true_lets_a_broken_test_go_with_a_warning(check):
    config = "[policy]\nallow_test_changes = true\n"
    verdict = check(hiding(PYTHON), PYTHON.base(), config, ledger=False)
    assert verdict.outcome == "verified"
    assert "Named fails with the patch, and is gone" in verdict.said("warning")["changed-test"]


@pytest.mark.parametrize("config", ["", "[policy]\nallow_test_changes = true\n"])
def test_no_setting_excuses_a_test_that_still_fails(check, config):
    tests = PYTHON.old_tests() | {"Full": None}
    files = PYTHON.source_of(1) | PYTHON.suite(tests, ROWS | {31: 4})
    assert (
        "Partial" in check(files, PYTHON.base(), config, ledger=False).said("error")["regression"]
    )


def test_a_name_that_goes_does_not_excuse_a_loosened_helper(check):
    tests = (
        "from pager import pages{}\n\n\ndef same(a, b):\n    assert {}\n\n\n"
        "def test_partial():\n    same(pages(25, 10), 2)\n"
    )
    base = PYTHON.setup | PYTHON.source_of() | {PYTHON.tests: tests.format(", label", "a == b")}
    files = PYTHON.source_of(1, name="other") | {PYTHON.tests: tests.format("", "a >= b")}
    assert "changed-test" in check(files, base, ledger=False, kind="auto").said("error")
