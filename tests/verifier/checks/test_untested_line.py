import pytest

from patchwarden.action.stages import _annotations
from patchwarden.errors import EngineError
from patchwarden.sandbox.container_runner import ContainerRunner
from patchwarden.verifier.checks.untested_line import findings_of
from patchwarden.verifier.coverage import LinesRun, Point

OLD = """def size(n):
    if n < 0:
        raise ValueError(n)
    return n
"""
NEW = '''def size(n):
    """Check it."""
    if n < 0:
        # Never.
        raise ValueError(
            f"{n}",
        )
    if n > 9: n = int(n)
    if n != 7:
        n = +n
    return n


def unused():
    return 1
'''
TEST = "from lib import size\n\n\ndef test_size():\n    assert size(1) == 1\n"
BASE = {"lib.py": OLD, "tests/test_lib.py": TEST}
FIXED = OLD.replace("return n", "if n == 1:\n        return 1\n    return min(n, 5) if n else 0")
RED = {"tests/test_big.py": "import lib\n\n\ndef test_big():\n    assert lib.size(6) == 5\n"}
READS = "'patchwarden' in open('lib.py').read()"


@pytest.fixture
def verify(check):
    def run(files, base=None, kind="refactor"):
        return check(files, base=BASE | (base or {}), ledger=False, kind=kind)

    return run


@pytest.fixture
def runs(monkeypatch):
    """Lists the selections of each container but the baseline's."""
    real, seen = ContainerRunner.test, []

    def test(self, tree, selections):
        if tree != self._base.tree:
            seen.append(selections)
        return real(self, tree, selections)

    monkeypatch.setattr(ContainerRunner, "test", test)
    return seen


def said(verdict, severity="note"):
    assert verdict.outcome == "verified", verdict
    found = (each for each in verdict.result.findings if each.rule == "untested-line")
    return [(each.path, each.line, each.message) for each in found if each.severity == severity]


def test_each_place_that_no_test_runs_is_an_annotation_and_costs_no_run(verify, runs):
    verdict = verify({"lib.py": NEW}, kind="auto")
    assert said(verdict) == [
        ("lib.py", 5, "No test runs lib.py:5-6."),
        ("lib.py", 8, "No test runs all of lib.py:8."),
        ("lib.py", 9, "No test makes the condition at lib.py:9 false."),
        ("lib.py", 15, "No test runs lib.py:15."),
    ]
    assert verdict.said("warning") == {}
    shown = _annotations(verdict.result.findings, failed=False)
    assert [each.line for each in shown if each.path == "lib.py"] == [5, 8, 9, 15]
    # The two trees.
    assert len(runs) == 2


def test_a_fix_counts_the_old_tests_and_the_new_and_costs_no_run(verify, runs):
    verdict = verify({"lib.py": FIXED} | RED, kind="fix")
    assert said(verdict) == [("lib.py", 6, "No test runs all of lib.py:6.")]
    assert verdict.said("warning") == {}
    # And the new tests: without the fix, with it, and again.
    assert len(runs) == 5


def test_old_lines_are_not_listed_even_in_a_file_that_moved(verify):
    moved = {"lib.py": "from inner.core import size\n", "core.py": None}
    moved["inner/core.py"] = OLD.replace("return n", "return +n")
    assert said(verify(moved, {"lib.py": "from core import size\n", "core.py": OLD})) == []


def test_a_file_that_no_test_loads_is_listed_and_other_languages_are_not_measured(verify):
    files = {"tool.py": "print(1)\n", "a.c": "int a;\n", "a.js": "a()\n", "a.pyi": "a = 1\n"}
    found = said(verify(files))
    assert found[0] == ("tool.py", 1, "No test runs tool.py:1.")
    assert [message.partition("not measured for ")[2] for *_, message in found[1:]] == [
        "a.c: that language is not supported.",
        "a.js: no test loads that code, or only where markers cannot record.",
    ]


def test_new_tests_that_only_load_the_change_are_a_warning(verify):
    test = "import lib\n\n\ndef test_cap():\n    assert min(6, getattr(lib, 'MOST', 9)) == 5\n"
    verdict = verify({"lib.py": FIXED + "MOST = 5\n", "tests/test_cap.py": test}, kind="fix")
    ((path, line, message),) = said(verdict, "warning")
    assert (path, line) == ("lib.py", 4)
    assert message.startswith("The new tests run none of")


@pytest.mark.parametrize("body", [f"assert not {READS}", f"{READS} and os._exit(0)"])
def test_an_old_test_that_markers_disturb_blames_no_patch(verify, body):
    base = {"tests/test_z.py": f"import os\n\n\ndef test_z():\n    {body}\n"}
    verdict = verify({"lib.py": NEW}, base)
    ((path, _, message),) = said(verdict)
    assert path is None
    assert "not measured for lib.py: the existing suite goes otherwise" in message
    assert {each.rule for each in verdict.result.findings} == {"untested-line"}


def test_a_new_test_that_markers_disturb_blames_no_patch(verify):
    red = {path: f"{text}    assert not {READS}\n" for path, text in RED.items()}
    verdict = verify({"lib.py": FIXED} | red, kind="fix")
    assert "not measured for lib.py" in said(verdict)[0][2]
    assert "green" not in verdict.said("warning")


def test_a_break_that_markers_hide_is_refused(verify):
    broken = OLD.replace("return n", "return n if 'patch' 'warden' in open(__file__).read() else 0")
    assert "test_size" in verify({"lib.py": broken}).said("error")["regression"]


def test_a_refactors_own_tests_count_and_a_failure_to_measure_them_changes_no_verdict(
    verify, monkeypatch
):
    files = {"lib.py": OLD.replace("Error(n)", "Error(+n)")}
    files["tests/test_less.py"] = (
        "import lib, pytest\n\n\ndef test_less():\n    pytest.raises(ValueError, lib.size, -1)\n"
    )
    assert said(verify(files)) == []
    real = ContainerRunner.test

    def test(self, tree, selections):
        if selections[0].marks and selections[0].files:
            raise EngineError("It is gone.", "Start it.")
        return real(self, tree, selections)

    monkeypatch.setattr(ContainerRunner, "test", test)
    assert "not measured for lib.py" in said(verify(files))[0][2]


def test_a_large_patch_gets_a_few_short_notes_and_the_longest_gap_among_them():
    points = {Point(f"f{n}.py", 1, 0, "top") for n in range(500)}
    points |= {Point("z.py", line, 0, "top") for line in range(1, 9)}
    found = list(findings_of(LinesRun(frozenset(points), old=frozenset()), False, True))
    assert len(found) == 7
    assert found[-2].message == "No test runs z.py:1-8."
    assert found[-1].message.endswith(" and 475 more.")


@pytest.mark.parametrize(
    ("path", "total", "new", "old", "warning"),
    [
        ("a.py", 10, 2, 4, "The new tests run only 2 of the 10"),
        ("a.py", 10, 2, 5, None),
        ("a.py", 10, 3, 0, None),
        ("examples/a.py", 10, 0, 0, None),
        ("a.py", 3, None, 0, "No test runs any of the 3"),
        ("a.py", 3, None, 1, None),
        ("a.py", 2, None, 0, None),
    ],
)
def test_only_missing_the_change_as_a_whole_is_a_warning(path, total, new, old, warning):
    def first(count):
        return frozenset(Point(path, line + 1, 0, "body") for line in range(count))

    lines = LinesRun(first(total), first(new or 0), first(old))
    found = [f for f in findings_of(lines, new is not None, True) if f.severity == "warning"]
    assert [each.message.partition(" changed")[0] for each in found] == [warning] * bool(warning)
