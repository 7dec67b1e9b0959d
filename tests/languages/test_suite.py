import pytest

from patchwarden.languages.suite import Unfinished, conclude, gist
from patchwarden.records.suite import CaseResult

CANARIES = {"n1": "passed", "n2": "failed"}


def cases(*pairs):
    return [CaseResult(id=name, file="", group=name, status=status) for name, status in pairs]


@pytest.mark.parametrize(
    ("reported", "ending", "canaries"),
    [
        ({"n1": "passed", "n2": "failed"}, "finished", True),
        ({"n1": "skipped", "n2": "failed"}, "finished", False),
        ({"n1": "passed", "n2": "passed"}, "forged", False),
        ({"n1": "failed", "n2": "failed"}, "forged", False),
        ({"n2": "failed"}, "forged", False),
    ],
)
def test_canaries_must_come_back_right(reported, ending, canaries):
    run = conclude(cases(*reported.items()), [], 1, CANARIES)
    assert (run.ending, run.canaries, run.cases) == (ending, canaries, ())


@pytest.mark.parametrize(("status", "exit_code"), [("failed", 0), ("passed", 1)])
def test_the_exit_code_must_agree(status, exit_code):
    with pytest.raises(Unfinished):
        conclude(cases(("a", status)), [], exit_code, {})


def test_a_pass_does_not_hide_a_failure_of_the_same_name():
    run = conclude(cases(("a", "failed"), ("a", "passed")), [], 1, {})
    assert (run.ids("failed"), run.ids("passed")) == ({"a"}, {"a #2"})


def test_a_long_error_of_a_build_keeps_its_name():
    assert gist(f"{'step' * 200}\nTypeError: {'x' * 900}").startswith("TypeError: x")
