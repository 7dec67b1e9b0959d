"""Stories to write payloads from."""

from patchwarden.records.attempt import Attempt, Usage
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import (
    AllowedPatch,
    Base,
    Candidate,
    Counts,
    HunkAccount,
    Proof,
    RedTest,
    VerifiedPatch,
)
from patchwarden.records.result import RunReport
from patchwarden.records.suite import Environment

BASE = Base(commit="c0" * 20, tree="b1" * 20, branch="main")
TREE = "7e" * 20
DIGEST = "sha256:" + "d1" * 32
ISSUE = Incident(title="Balance is too high when a payment has cents", number=7)
RED = RedTest(
    id="tests/test_money.py::test_negative_cents",
    file="tests/test_money.py",
    message="assert -1166 == -1234",
)


def finding(severity="warning", rule="test-literal", message="Look here.", **more):
    return Finding(rule=rule, severity=severity, message=message, **more)


def verified_story(*, grade="self-tested", changes=(), proof=None, **fields):
    environment = Environment(
        ecosystem="python",
        runner="pytest",
        base_image="python:3.11",
        base_digest=DIGEST,
        image="sha256:prepared",
        key="key",
        command="python -m pytest",
    )
    shown = {
        "environment": environment,
        "red": (RED,),
        "green_runs": 3,
        "before": Counts(passed=41, failed=2, skipped=1),
        "after": Counts(passed=42, failed=1, skipped=1),
        "new_tests": 1,
        "canaries": True,
        "hunks": (HunkAccount(path="ledger/money.py", line=12, needed=True),),
    }
    verified = VerifiedPatch(
        allowed=AllowedPatch(candidate=Candidate(base=BASE, tree=TREE, changes=changes)),
        proof=Proof(**shown | (proof or {})),
        grade=grade,
        findings=(),
    )
    return report("verified", verified=verified, **fields)


def refused_attempt(number, refusal, paths=("ledger/money.py",)):
    return Attempt(
        number=number, summary="", tree=TREE, paths=paths, verdict="refused", findings=(refusal,)
    )


def report(outcome, **fields):
    usual = {
        "run": "20260101-120000-ab12",
        "incident": ISSUE,
        "base": BASE,
        "model": "openai:some-model",
        "summary": "`parse_amount` added the cents to a negative sum. The sign now comes last.",
        "usage": Usage(requests=4, input_tokens=12000, output_tokens=345, cost_usd=0.0712),
    }
    return RunReport(outcome=outcome, **usual | fields)
