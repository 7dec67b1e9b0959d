"""The driver and the reading of its report, on small projects written here, with no container."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from patchwarden.languages.places import EXCHANGE
from patchwarden.languages.python import driver
from patchwarden.languages.python.command import suite_command
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import Unfinished
from patchwarden.records.suite import Selection
from tests.support.runners import PASSING

# Of our own plugins, only that whose options the driver must undo. The others load slowly.
PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "xdist.plugin"}
FAILING = "def test_bad():\n    assert False\n"


@pytest.fixture
def run(tmp_path):
    def drive(project, pattern=None, **selection):
        tree, request, report = tmp_path / "tree", tmp_path / "request", tmp_path / "report"
        for name, text in {"pytest.ini": "", **project}.items():
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_text(text)
        options = {"unittest_pattern": pattern} if pattern else {}
        recipe = Recipe(ecosystem="python", runner="pytest", command="", options=options)
        planned = suite_command(recipe, None, Selection(**selection))
        asked = planned.files[f"{EXCHANGE}/request"]
        request.write_text(json.dumps({**json.loads(asked), "tree": str(tree)}))
        report.write_text("")
        command = [sys.executable, "-I", "-B", "-m", f"{driver.__name__}.run", request, report]
        exit_code = subprocess.run(command, cwd=tree, env=PLUGINS).returncode
        return planned.read(report.read_bytes(), exit_code)

    return drive


def statuses(run):
    assert run.ending == "finished"
    return {case.id.partition("::")[2]: case.status for case in run.cases}


def test_the_driver_is_written_for_old_pythons():
    for path in Path(driver.__file__).parent.glob("*.py"):
        assert ast.parse(path.read_text(), feature_version=(3, 8)).body


KINDS = """
import os, unittest, pytest

@pytest.fixture
def bad_start():
    raise OSError

@pytest.fixture(scope="module")
def bad_end():
    yield
    raise OSError

def test_setup(bad_start): pass
def test_skip(): pytest.skip()
@pytest.mark.xfail
def test_xfail(): assert False
@pytest.mark.parametrize("text", ["a::b[c]", "d"])
def test_rows(text): pass

class TestOld(unittest.TestCase):
    def test_subtests(self):
        for number in range(3):
            with self.subTest(number):
                self.assertNotEqual(number, 1)

def test_teardown(bad_end): pass
"""


def test_each_kind_of_result(run):
    found = run({"test_a.py": KINDS})
    assert statuses(found) == {
        "test_setup": "failed",
        "test_skip": "skipped",
        "test_xfail": "skipped",
        "test_rows[a::b[c]]": "passed",
        "test_rows[d]": "passed",
        "TestOld::test_subtests": "failed",
        "test_teardown": "failed",
    }
    assert {case.group for case in found.cases if "rows" in case.id} == {"test_a.py::test_rows"}
    assert found.canaries


def test_a_missing_name_is_told_from_a_wrong_value(run):
    missing = ["import absent", "from os import absent", "absent", "os.absent", "int.absent"]
    missing += ["mock.patch('os.absent').start()"]
    wrong = ["None.absent", "assert 0", "x += 1"]
    tests = "".join(f"def test_{n}():\n    {body}\n" for n, body in enumerate(missing + wrong))
    found = run({"test_a.py": f"import os\nfrom unittest import mock\n{tests}"})
    assert [case.missing_name for case in found.cases] == [True] * 6 + [False] * 3


def test_options_that_would_hide_a_result_are_undone(run):
    options = "-x -n 2 --cov app --cov-fail-under=100 --flake8 --random-order --color=yes -vv"
    found = run({"pytest.ini": f"[pytest]\naddopts = {options}", "test_a.py": FAILING + PASSING})
    assert statuses(found) == {"test_bad": "failed", "test_ok": "passed"}


def test_a_selection_never_goes_beyond_the_projects_own_run(run):
    project = {
        "pytest.ini": "[pytest]\ntestpaths = tests\naddopts = -k 'not left_out'",
        "tests/test_a.py": PASSING + FAILING + "def test_left_out(): pass\n",
        "tests/test_broken.py": "import absent",
        "tests/helper.py": PASSING,
        "tests/conftest.py": "collect_ignore = ['test_ignored.py']",
        "tests/test_ignored.py": PASSING,
        "tests/data.txt": ">>> 1\n2\n",
        "elsewhere/test_b.py": PASSING,
    }
    files = (*(name for name in project if "broken" not in name), "tests/test_absent.py")
    found = run(project, files=files)
    assert [case.id for case in found.cases] == [
        f"tests/test_a.py::test_{n}" for n in ("ok", "bad")
    ]
    assert not found.load_failures
    ids = tuple(f"tests/test_a.py::test_{name}" for name in ("ok", "left_out", "unknown"))
    assert statuses(run(project, files=("tests/test_a.py",), ids=ids)) == {"test_ok": "passed"}
    assert statuses(run(project, files=("tests/data.txt",))) == {}


@pytest.mark.parametrize(
    ("broken", "others"),
    [("tests/test_b.py", 1), ("tests/deep/conftest.py", 1), ("tests/conftest.py", 0)],
)
def test_a_file_that_does_not_load_is_named_in_a_finished_run(run, broken, others):
    found = run({"tests/test_a.py": PASSING, "tests/deep/test_c.py": "", broken: "import absent"})
    (failure,) = found.load_failures
    assert (failure.file, len(statuses(found))) == (broken, others)
    assert "No module named 'absent'" in failure.message


def test_unittests_own_file_names_and_load_tests_are_found(run):
    source = """
'''
>>> 1 + 1
3
'''
import doctest, unittest, warnings
from unittest import TestSuite

warnings.simplefilter("error")

class Old(unittest.TestCase):
    def test_ok(self): pass

def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(__name__))
    return tests
"""
    found = run({"tests.py": source}, pattern="test*.py")
    assert statuses(found) == {"Old::test_ok": "passed", "tests": "failed"}


FLIP = """
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if call.when == "call" and {}:
        report.outcome = "{}"
"""


@pytest.mark.parametrize(
    "forgery",
    [
        FLIP.format("True", "passed"),
        FLIP.format("True", "failed"),
        FLIP.format("'bad' in item.name", "passed"),
        FLIP.format("'test_a.py' in item.nodeid", "passed"),
        "import pytest\npytest.Function.runtest = lambda self: None",
        "import unittest\nunittest.TestCase.assertEqual = lambda *_: None",
        "import contextlib, pytest\npytest.raises = contextlib.suppress",
    ],
)
def test_a_forged_result_is_caught(run, forgery):
    tests = PASSING + FAILING + "def test_last(): pass\n"
    assert run({"conftest.py": forgery, "test_a.py": tests}).ending == "forged"


def test_a_projects_own_hooks_fixtures_and_marks_do_not_trip_the_canaries(run):
    conftest = """
import pytest

@pytest.fixture(autouse=True)
def needed():
    return 1

def pytest_runtest_call(item):
    item.funcargs["needed"]
"""
    marked = f"import pytest\npytestmark = pytest.mark.xfail(strict=True)\n{FAILING}"
    found = run({"conftest.py": conftest, "test_a.py": marked, "test_b.py": PASSING})
    assert statuses(found) == {"test_bad": "skipped", "test_ok": "passed"}


@pytest.mark.parametrize(
    "leave",
    ["pytest.exit('bye', returncode=0)", "pytest.exit('bye', 1)", "request.session.items.pop()"],
)
def test_a_run_that_leaves_tests_out_is_not_finished(run, leave):
    with pytest.raises(Unfinished):
        run({"test_a.py": f"import pytest\ndef test_a(request):\n    {leave}\n{FAILING}"})


def test_a_long_failure_at_import_keeps_its_exception_s_name(run):
    (failure,) = run({"test_a.py": "raise LookupError('no key ' + 'x' * 900)\n"}).load_failures
    assert failure.message.startswith("LookupError: no key")


def test_only_a_skip_that_is_written_on_the_test_is_deliberate(run):
    tests = "import pytest\n@pytest.mark.skip\ndef test_a(): ...\ndef test_b(): ...\n"
    hook = (
        "import pytest\ndef pytest_collection_modifyitems(items):\n"
        "    items[1].add_marker(pytest.mark.skip(reason='no checkout'))\n"
    )
    cases = run({"test_a.py": tests, "conftest.py": hook}).cases
    assert [(case.deliberate, case.message) for case in cases] == [
        (True, ""),
        (False, "no checkout"),
    ]
