import pytest

from patchwarden.proof.partial_suite import chooses
from tests.support.scripts import RIGHT, fixing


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
        ("python -m pytest --junitxml=r.xml", False),
        ("/opt/venv/bin/python3.12 -m pytest", False),
        ("--runInBand --timeout 100 -race -p no:warnings -W ignore::UserWarning", False),
    ],
)
def test_options_that_choose_tests_are_known(words, narrows):
    assert chooses(words) == narrows


@pytest.mark.engine
@pytest.mark.parametrize("args", ['"-k", "parse or negative"', '"tests/unit"'])
def test_a_narrowed_suite_is_said_first(check, args):
    files = fixing(RIGHT)
    files["tests/unit/test_negative.py"] = files.pop("tests/test_negative.py")
    base = {"tests/unit/test_parse_nothing.py": "def test_nothing():\n    pass\n"}
    verdict = check(files, base=base, config=f"[environment]\nargs = [{args}]\n")
    assert "environment.args" in verdict.said("warning")["partial-suite"]
    assert "Only part of the suite was run" in verdict.first_paragraph
    assert "no passing test broke" not in verdict.first_paragraph


@pytest.mark.engine
def test_arguments_that_leave_nothing_out_are_not(check):
    verdict = check(fixing(RIGHT), config='[environment]\nargs = ["tests", "-q"]\n')
    assert verdict.said("warning") == {}
    assert "Only part" not in verdict.first_paragraph
