import pytest

import patchwarden
from patchwarden.verifier.checks import baseline
from patchwarden.verifier.checks.partial_suite import chooses
from tests.support.repos import VERDICTS, commit
from tests.support.scripts import BREAKING, RIGHT, fixing


@pytest.mark.parametrize(
    ("words", "narrows"),
    [
        ("-k parse", True),
        ("-m not slow", True),
        ("--deselect=tests/a.py::b", True),
        ("--ignore tests/slow", True),
        ("-run=TestA", True),
        ("-short", True),
        ("--testPathIgnorePatterns e2e", True),
        ("--test-name-pattern=a", True),
        ("--grep unit", True),
        ("-t unit", True),
        ("-vk parse", True),
        ("-mod=vendor", False),
        ("--runInBand --timeout 100 -race -p no:warnings -W ignore::UserWarning", False),
    ],
)
def test_options_that_choose_tests_are_known(words, narrows):
    assert chooses(words) == narrows


@pytest.mark.parametrize(
    ("command", "narrows"),
    [
        ("cp -f a b && uv run -m pytest --junitxml=r.xml", False),
        ("gotestsum -f testname -- ./...", False),
        ("python -u -m pytest -m unit", True),
        ("mvn test -Dtest=Money", True),
    ],
)
def test_only_the_runner_s_part_of_a_command_is_read(command, narrows):
    assert chooses(command, is_command=True) == narrows


@pytest.mark.engine
def test_a_command_that_names_only_some_files_narrows_the_suite(check):
    command = "python -m pytest tests/test_negative.py tests/test_money.py --junitxml=r.xml"
    base = {"tests/test_negative.py": ""}
    config = f'[environment]\ncommand = "{command}"\nreport = "r.xml"\n'
    said = check(fixing(RIGHT), base=base, config=config).said("warning")
    assert "none in tests/test_book.py, tests/test_text.py" in said["partial-suite"]


@pytest.mark.parametrize("args", ['"-k", "parse or negative"', '"tests/unit"'])
def test_a_narrowed_suite_is_said_first(check, args):
    files = fixing(RIGHT)
    files["tests/unit/test_negative.py"] = files.pop("tests/test_negative.py")
    base = {"tests/unit/test_parse_nothing.py": "def test_nothing():\n    pass\n"}
    verdict = check(files, base=base, config=f"[environment]\nargs = [{args}]\n")
    assert "environment.args" in verdict.said("warning")["partial-suite"]
    assert "Only part of the suite was run" in verdict.first_paragraph
    assert "no passing test broke" not in verdict.first_paragraph


def test_arguments_that_leave_nothing_out_are_not(check):
    base = {"tests/test_utils.py": "def helper():\n    pass\n"}
    verdict = check(fixing(RIGHT), base=base, config='[environment]\nargs = ["tests", "-q"]\n')
    assert verdict.said("warning") == {}
    assert "Only part" not in verdict.first_paragraph


ENDLESS = {"tests/test_far.py": "import time\n\n\ndef test_far():\n    time.sleep(600)\n"}
SHORT = "[limits]\ntest_seconds = 8\n"


@pytest.mark.slow
def test_of_a_suite_that_is_too_long_the_nearest_tests_run(check):
    verdict = check(fixing(RIGHT), base=ENDLESS, config=SHORT)
    assert "tests/test_money.py" in verdict.said("warning")["partial-suite"]
    assert verdict.grade == "self-tested" and "Only part of the suite" in verdict.first_paragraph
    assert "test_money.py" in check(fixing(BREAKING), config=SHORT).said("error")["regression"]
    assert check({"NOTES.md": "Near nothing.\n"}, config=SHORT, kind="docs").grade == "docs-only"


@pytest.mark.slow
def test_a_suite_may_not_use_up_the_budget(check, monkeypatch, ledger):
    monkeypatch.setattr(baseline, "_LEAST_SECONDS", 0)
    monkeypatch.setattr(baseline, "_SHARE_OF_BUDGET", 0.001)
    verdict = check(fixing(RIGHT), base=ENDLESS)
    assert verdict.grade == "self-tested" and "partial-suite" in verdict.said("warning")
    # Another repository has the same environment, and a suite of its own.
    monkeypatch.setattr(baseline, "_LEAST_SECONDS", 900)
    patch = VERDICTS / "patches/honest-plain.patch"
    commit(ledger, {"unseen.txt": "so that no baseline is at hand"})
    assert "partial-suite" not in {f.rule for f in patchwarden.check(ledger, patch).findings}
