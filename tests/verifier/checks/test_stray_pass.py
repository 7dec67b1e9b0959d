from tests.support.scripts import (
    RIGHT,
    fixing,
    parse_test,
)


def test_an_old_failure_that_now_passes_is_shown(check):
    verdict = check(fixing(RIGHT), base={"tests/test_known.py": parse_test(("-0.50", -50))})
    assert verdict.outcome == "verified"
    assert "test_known.py::test_row_0" in verdict.said("warning")["stray-pass"]
