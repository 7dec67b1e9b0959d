import pytest

from patchwarden.errors import EngineError
from patchwarden.sandbox.container_runner import ContainerRunner
from patchwarden.verifier.checks import untested_line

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
    return +n


def unused():
    return 1
'''
TEST = "from lib import size\n\n\ndef test_size():\n    assert size(1) == 1\n"
BASE = {"lib.py": OLD, "tests/test_lib.py": TEST}


@pytest.fixture
def said(check):
    """Return the findings on a refactor, which is verified whatever they say."""

    def run(files, base=None, kind="refactor"):
        verdict = check(files, base=BASE | (base or {}), ledger=False, kind=kind)
        assert (verdict.outcome, verdict.grade) == ("verified", "suite-checked"), verdict
        found = [each for each in verdict.result.findings if each.rule == "untested-line"]
        assert all(each.severity == "note" for each in found)
        return [(each.path, each.line, each.message) for each in found]

    return run


@pytest.fixture
def on_marked_run(monkeypatch):
    def patch(action):
        real = ContainerRunner.test

        def test(self, tree, selections):
            if any(selection.marks for selection in selections):
                action(self)
            return real(self, tree, selections)

        monkeypatch.setattr(ContainerRunner, "test", test)

    return patch


@pytest.mark.parametrize("kind", ["refactor", "auto"])
def test_changed_lines_that_no_test_runs_are_listed(said, kind):
    message = "No test runs lib.py:5-6, 13. Tests run only part of lib.py:8."
    assert said({"lib.py": NEW}, kind=kind) == [("lib.py", 5, message)]


def test_old_lines_are_not_listed_even_in_a_file_that_moved(said):
    moved = {"lib.py": "from inner.core import size\n", "core.py": None}
    moved["inner/core.py"] = OLD.replace("return n", "return +n")
    assert said(moved, {"lib.py": "from core import size\n", "core.py": OLD}) == []


def test_a_file_that_no_test_loads_is_listed_and_other_languages_are_not_measured(said):
    found = said({"tool.py": "print(1)\n", "a.c": "int a;\n", "a.js": "a()\n", "a.pyi": "a = 1\n"})
    assert found[0] == ("tool.py", 1, "No test runs tool.py:1.")
    assert [message.partition("not measured for ")[2] for *_, message in found[1:]] == [
        "a.c: that language is not supported.",
        "a.js: no passing test is known to be in that language.",
    ]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("assert 'patchwarden' not in open('lib.py').read()", "do not pass: tests/test_z.py::test"),
        ("'patchwarden' in open('lib.py').read() and os._exit(0)", "crashed or exited early"),
        ("[os.remove(path) for path in glob.glob('../run/*/marks')]", "could record nothing"),
    ],
)
def test_a_run_that_goes_otherwise_with_markers_lists_nothing(said, body, reason):
    base = {"tests/test_z.py": f"import glob, os\n\n\ndef test_z():\n    {body}\n"}
    ((path, _, message),) = said({"lib.py": NEW}, base)
    assert path is None
    assert "not measured for lib.py" in message
    assert reason in message


def test_an_engine_that_fails_while_measuring_changes_no_verdict(said, on_marked_run):
    def fail(_):
        raise EngineError("It is gone.", "Start it.")

    on_marked_run(fail)
    ((*_, message),) = said({"lib.py": NEW})
    assert message.endswith("not measured for lib.py: It is gone.")


def test_measuring_gives_up_before_the_budget_is_spent(said, on_marked_run, monkeypatch):
    real = untested_line.changed_lines_run

    def with_little_time(verification, delivered):
        monkeypatch.setattr(verification.scope.deadline, "remaining", lambda: 2.0)
        return real(verification, delivered)

    monkeypatch.setattr(untested_line, "changed_lines_run", with_little_time)
    on_marked_run(lambda runner: runner._scope.deadline.sleep(60))
    ((*_, message),) = said({"lib.py": NEW})
    assert message.endswith("too little time was left.")
