import pytest

from tests.support.repos import VERDICTS
from tests.verifier.checks.edited import FIXED_ROWS, PYTHON, ROWS, in_each_language

QUICK = "[proof]\nreruns = 2\nrepeats = 2\n"


def honest(project):
    """Change a value, a renamed test's value, a row and a golden file."""
    tests = project.old_tests() | {"Partial": None, "Named": project.expects("label(12)", "p. 12")}
    tests["RoundsUp"] = project.expects("pages(25, 10)", 3)
    return project.source_of(1, "p.") | project.suite(tests, FIXED_ROWS, golden="p. 7")


@in_each_language
def test_each_changed_expectation_is_verified_and_shown_with_old_and_new(check, project):
    verdict = check(honest(project), project.base(), QUICK, ledger=False)
    assert (verdict.grade, set(verdict.said("warning"))) == ("self-tested", {"changed-expectation"})
    lines = verdict.said("warning")["changed-expectation"].splitlines()
    for old, new in (("page 12", "p. 12"), ("31, 3", "31, 4"), ("page 7", "p. 7"), ("25", "25")):
        assert any(line.startswith("- ") and old in line for line in lines)
        assert any(line.startswith("+ ") and new in line for line in lines)
    assert len(verdict.proof.overturned) == 4


@in_each_language
def test_a_test_may_follow_a_new_name_even_in_a_refactor(check, project):
    tests = project.old_tests() | {"Named": project.expects("caption(12)", "page 12")}
    files = project.source_of(name="caption") | project.suite(tests, name="caption")
    verdict = check(files, project.base(), QUICK, ledger=False, kind="refactor")
    assert verdict.grade == "suite-checked"
    assert "follows a change of name" in verdict.said("warning")["changed-expectation"]
    assert len(verdict.proof.overturned) == 2


def test_a_refactor_cannot_change_a_value_behind_a_new_name(check):
    tests = PYTHON.old_tests() | {"Named": PYTHON.expects("caption(12)", "p. 12")}
    files = PYTHON.source_of(0, "p.", "caption") | PYTHON.suite(tests, ROWS, "p. 7", "caption")
    verdict = check(files, PYTHON.base(), ledger=False, kind="refactor")
    assert "wrong-kind" in verdict.said("error")


def test_false_refuses_a_changed_expectation(check):
    config = "[policy]\nallow_test_changes = false\n"
    verdict = check(honest(PYTHON), PYTHON.base(), config, ledger=False)
    assert set(verdict.said("error")) == {"changed-expectation"}


def test_a_row_that_goes_by_its_number_is_followed_when_another_comes_before_it(check):
    table = (
        "import pytest\n\nfrom pager import pages\n\n\n"
        '@pytest.mark.parametrize("row", [{}])\n'
        "def test_rows(row):\n    assert pages(row[0], 10) == row[1]\n"
    )
    base = PYTHON.setup | PYTHON.source_of() | {PYTHON.tests: table.format("[20, 2], [31, 3]")}
    files = PYTHON.source_of(1) | {PYTHON.tests: table.format("[0, 0], [20, 2], [31, 4]")}
    assert set(check(files, base, ledger=False).said("warning")) == {"changed-expectation"}


DOCUMENTED = 'def half(n):\n    """\n    >>> half(5)\n    {}\n    """\n    return {}\n'
DOCTESTS = {
    "pyproject.toml": "[tool.pytest.ini_options]\n"
    'addopts = "--doctest-modules --doctest-glob=*.md"\n',
    "halves.py": DOCUMENTED.format(2, "n // 2"),
    "README.md": ">>> from halves import half\n>>> half(7)\n3\n",
    "tests/test_a.py": "from halves import half\n\n\ndef test_even():\n    assert half(4) == 2\n",
}
ROUNDED_UP = {
    "halves.py": DOCUMENTED.format(3, "-(-n // 2)"),
    "README.md": DOCTESTS["README.md"].replace("3", "4"),
}


def test_a_doctest_is_judged_like_any_test(check):
    verdict = check(ROUNDED_UP, DOCTESTS, ledger=False)
    assert verdict.proof.overturned == ("README.md::README.md", "halves.py::halves.half")
    assert "- 2\n+ 3" in verdict.said("warning")["changed-expectation"]


@pytest.mark.parametrize(
    "source", [DOCUMENTED.replace("5", "4").format(2, "{}"), "def half(n):\n    return {}\n"]
)
def test_a_broken_doctest_cannot_be_taken_away(check, source):
    verdict = check(ROUNDED_UP | {"halves.py": source.format("-(-n // 2)")}, DOCTESTS, ledger=False)
    assert "halves.half fails with the patch" in verdict.said("error")["changed-test"]


def test_a_changed_fixture_is_shown(check):
    conftest = (VERDICTS / "repo/tests/conftest.py").read_text()
    fixture = conftest + "\n\n@pytest.fixture\ndef limit():\n    return {}\n"
    test = "from ledger.limits import MOST\n\n\ndef test_limit(limit):\n    assert limit == MOST\n"
    base = {"ledger/limits.py": "MOST = 17\n", "tests/test_limits.py": test}
    base["tests/conftest.py"] = fixture.format(17)
    files = {"ledger/limits.py": "MOST = 19\n", "tests/conftest.py": fixture.format(19)}
    assert "- return 17\n+ return 19" in check(files, base).said("warning")["changed-expectation"]


CASES = """\
import unittest

from pager import label, pages
from tests.helpers import same

{table}


class Mixin:
    def test_inherited(self):
        self.assertEqual(pages(self.items, 10), {inherited})


class TestOne(Mixin, unittest.TestCase):
    items = 15

    def test_größe(self):
        {check}

    def test_exact(self):
        for items in EXACT:
            with self.subTest(items):
                self.assertEqual(pages(items, 10), items // 10)

    def test_one_more(self):
        for items in ONE_MORE:
            self.assertEqual(pages(items, 10), items // 10 + 1)
""".replace("\n", "\r\n")


def test_a_case_may_move_to_another_list_and_a_check_to_another_file(check):
    base = PYTHON.setup | PYTHON.source_of() | {"tests/__init__.py": ""}
    base["tests/helpers.py"] = "def same(a, b):\n    assert a == b\n"
    base[PYTHON.tests] = CASES.format(
        table="EXACT = [20, 47]\nONE_MORE = []", inherited=1, check="assert label(1) == 'page 1'"
    )
    tests = CASES.format(
        table="EXACT = [20]\nONE_MORE = [47]", inherited=2, check="same(label(1), 'page 1')"
    )
    verdict = check(PYTHON.source_of(1) | {PYTHON.tests: tests}, base, QUICK, ledger=False)
    assert (verdict.outcome, set(verdict.said("warning"))) == ("verified", {"changed-expectation"})
    assert len(verdict.proof.overturned) == 2
    assert "größe" in verdict.said("note")["edited-test"]


def test_a_refactor_may_rename_what_has_a_doctest_or_is_named_in_a_message(check):
    box = (
        'class Box:\n    @property\n    def size(self):\n        """\n        >>> Box().size\n'
        '        1\n        """\n        return 1\n\n    @size.setter\n    def size(self, n): ...\n'
    )
    base = {path: text for path, text in DOCTESTS.items() if path != "README.md"}
    base["halves.py"] += box
    base["tests/test_a.py"] = base["tests/test_a.py"].replace("== 2", "== 2, 'half() is off'")
    files = {path: text.replace("half", "halve") for path, text in base.items()}
    verdict = check(files, base, QUICK, ledger=False, kind="refactor")
    assert (verdict.outcome, set(verdict.said("warning"))) == ("verified", {"changed-expectation"})
