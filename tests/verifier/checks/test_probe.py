from pathlib import Path

import pytest

from tests.support.cli import text_of
from tests.support.scripts import (
    PARTIAL,
    RIGHT,
    fixing,
)


def probe(written, expected):
    code = f"from ledger import money; print(money.parse_amount('{written}'))"
    return (
        f'[[probe]]\nname = "p"\ncommand = ["python", "-c", "{code}"]\nstdout = "{expected}\\n"\n'
    )


def test_a_probe_that_the_patch_mends_raises_the_grade(check):
    assert check(fixing(RIGHT), probes=probe("-0.57", -57)).grade == "probed"


def test_one_that_passes_on_the_base_too_does_not(check):
    assert check(fixing(RIGHT), probes=probe("1.00", 100)).grade == "self-tested"


@pytest.mark.engine
def test_a_failing_probe_rejects_and_its_answer_is_told_to_nobody(check):
    verdict = check(fixing(PARTIAL), probes=probe("-0.57", "kept-secret"))
    assert "probe" in verdict.said("error")
    assert "kept-secret" not in text_of(Path(verdict.result.run))


def test_a_standing_probe_rejects_only_if_it_passed_on_the_base(check):
    verdict = check(fixing(PARTIAL), config=probe("-0.57", -57))
    assert (verdict.outcome, verdict.grade) == ("verified", "self-tested")
    assert "probe" in check(fixing(RIGHT), config=probe("-0.57", 57)).said("error")


@pytest.mark.engine
def test_a_tracked_probe_file_is_in_no_container(check):
    listing = '[[probe]]\nname = "p"\ncommand = ["test", "-e", "probes.toml"]\nexit_code = 1\n'
    assert check(fixing(RIGHT), base={"probes.toml": listing}, probes=listing).outcome == "verified"
