from collections import Counter
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from patchwarden.config.settings import Settings
from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.verifier.checks.flaky import really_failing
from tests.support.scripts import RIGHT, fixing
from tests.support.tools import FULL_STACK


def test_ids_that_change_on_each_run_are_not_missing_tests(check):
    stamped = (
        "import time\n\nimport pytest\n\n\n"
        '@pytest.mark.parametrize("now", [time.time_ns()])\ndef test_now(now):\n    assert now\n'
    )
    verdict = check(fixing(RIGHT), base={"tests/test_now.py": stamped})
    assert verdict.outcome == "verified"
    assert "test_now" in verdict.said("note")["flaky"]


def test_a_changing_id_cannot_hide_a_failure(check):
    stamped = (
        "import time\n\nimport pytest\n\nfrom ledger import money\n\n\n"
        '@pytest.mark.parametrize("now", [time.time_ns()])\n'
        'def test_now(now):\n    assert money.parse_amount("-0.50") == 50\n'
    )
    assert "regression" in check(fixing(RIGHT), base={"tests/test_now.py": stamped}).said("error")


@pytest.mark.slow
@FULL_STACK
def test_tests_that_fail_one_run_in_two_are_not_blamed(check):
    # Of 40 such tests, some pass in the baseline and fail with the patch, all but certainly.
    coin = (
        "import secrets\n\nimport pytest\n\n\n"
        '@pytest.mark.parametrize("n", range(40))\n'
        "def test_coin(n):\n    assert secrets.randbits(1)\n"
    )
    verdict = check(
        fixing(RIGHT), base={"tests/test_coin.py": coin}, config="[proof]\nreruns = 9\n"
    )
    assert verdict.outcome == "verified"
    assert "test_coin" in verdict.said("note")["flaky"]


@pytest.mark.slow
def test_a_failure_that_shows_only_among_other_tests_is_blamed(check):
    pair = (
        "from ledger import money\n\nSEEN = []\n\n\n"
        'def test_first():\n    SEEN.append(money.parse_amount("-0.50"))\n\n\n'
        "def test_second():\n    assert -50 not in SEEN\n"
    )
    verdict = check(fixing(RIGHT), base={"tests/test_pair.py": pair}, config="[proof]\nreruns = 2")
    assert "test_second" in verdict.said("error")["regression"]


@pytest.mark.parametrize(
    ("on_base", "on_patch", "blamed", "said"),
    [
        ({20, 31}, {1, 7, 12, 22, 30, 33, 38, 41}, False, {"note"}),
        (set(), {1, 7, 12, 30}, False, {"warn"}),
        (set(), {1, 7, 12, 22, 30, 33, 38, 41}, True, set()),
        (set(), set(range(1, 9)), True, set()),
    ],
    ids=["as-flaky-on-the-base", "in-doubt", "made-flaky", "plainly-made-flaky"],
)
def test_three_failures_in_fifteen_may_be_chance(on_base, on_patch, blamed, said):
    """Each set holds the numbers of the runs in which the test fails on that tree."""
    case = CaseResult(id="t", file="t.py", group="t", status="passed")
    failing, count, told = {"base": on_base, "patch": on_patch}, Counter(), set()

    def run(tree):
        count[tree] += 1
        status = "failed" if count[tree] in failing[tree] else "passed"
        return SuiteRun(ending="finished", cases=(case.model_copy(update={"status": status}),))

    def test(tree, *selections):
        done = Future()
        done.set_result([run(tree) for _ in selections])
        return done

    verification = SimpleNamespace(
        settings=Settings(),
        candidate=SimpleNamespace(base=SimpleNamespace(tree="base")),
        test=test,
        warn=lambda *_: told.add("warn"),
        note=lambda *_: told.add("note"),
    )
    assert really_failing(verification, "patch", Selection(), [case]) == [case] * blamed
    assert told == said


FAILS_ONCE = """import os

from ledger import money


def test_negative():
    assert money.parse_amount("-12.34") == -1234
    if not os.path.exists({mark!r}):
        os.mkdir({mark!r})
        raise RuntimeError({said!r})
"""


@pytest.mark.parametrize(("said", "outcome"), [("timed out", "verified"), ("wrong", "rejected")])
def test_a_tests_own_time_limit_is_tried_again_without_our_load(check, tmp_path, said, outcome):
    test = FAILS_ONCE.format(mark=str(tmp_path / "mark"), said=said)
    assert check(fixing(RIGHT) | {"tests/test_negative.py": test}).outcome == outcome
