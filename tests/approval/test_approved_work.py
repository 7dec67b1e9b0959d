"""The fixer's edits, under a plan and with capabilities."""

import json
from pathlib import Path

import pytest

from patchwarden.config.settings import Settings
from patchwarden.fixing.brief import write_brief
from patchwarden.fixing.flow import fix
from patchwarden.host.repository import Repository
from patchwarden.records.incident import Incident
from patchwarden.records.registry import entry_path
from patchwarden.records.result import RunReport
from patchwarden.runs.chain import open_run
from tests.support.approvals import (
    CONFIG,
    NO_EXAMINER,
    call_of,
    promotion,
    registered,
    revoked,
    rules,
)
from tests.support.repos import commit
from tests.support.scripts import GOLDEN_OPTION, GOLDEN_TESTS, RIGHT, fixing

EACH_USE, STANDING = promotion(), promotion(approval_policy="promotion")


def refusals(result):
    report = open_run(Path(result.run)).last("story", RunReport)
    return [attempt.findings[0].rule for attempt in report.attempts if attempt.findings]


def offer(desk, entry, **files):
    commit(desk.repo, registered(entry) | {CONFIG: NO_EXAMINER} | files)
    desk.model.plans(calls=[call_of(entry)])


def test_only_the_capability_may_write_beyond_the_approved_paths(desk, scope):
    offer(desk, EACH_USE)
    strays = [{"README.md": "More\n"}, {"docs/size.md": "By hand\n"}, {}]
    desk.model.edits = [fixing(RIGHT) | stray for stray in strays]
    proposed = desk.propose()
    assert (proposed.outcome, desk.model.tasks) == ("awaiting_approval", [])
    result = desk.decide(proposed)
    assert (result.outcome, refusals(result)) == ("verified", ["outside-approval"] * 2)
    assert "+ledger/money.py has 28 lines" in Path(result.run, "patch.diff").read_text()
    body = json.loads(Path(result.run, "outbox/pull-request.json").read_bytes())["body"]
    assert "`alice` approved" in body and "python tools/stamp.py ledger/money.py" in body

    repository, told = Repository(desk.repo, scope.folder("git")), desk.model.tasks[0]
    settings = Settings(agent={"model": desk.model.name})
    assert "tools/stamp.py ledger/money.py" in write_brief(told, repository, settings).message
    examiner = told.model_copy(update={"role": "examiner"})
    assert told.plan.cause not in write_brief(examiner, repository, settings).message


def test_approved_paths_bind_what_the_answer_asks_for(desk):
    offer(desk, EACH_USE, **GOLDEN_TESTS, **GOLDEN_OPTION)
    desk.model.words = [
        "DELETE FILE: tests/test_text.py",
        "RENAME FILE: tests/test_negative.py -> tests/test_signs.py",
        "UPDATE SNAPSHOTS: tests/test_golden.py::test_golden",
    ]
    assert refusals(desk.decide(desk.propose())) == ["outside-approval"] * 3


def test_a_fix_cannot_change_the_registry_and_a_rollback_is_fed_back(desk):
    offer(desk, STANDING)
    laxer = {entry_path("stamp"): "{}"}
    spill = {"tools/stamp.py": "open('ledger/text.py', 'a').write('# --check')\n"}
    desk.model.edits = [fixing(RIGHT) | more for more in (laxer, spill, {})]
    result = desk.propose()
    assert refusals(result) == ["protected-path", "capability-rolled-back"]
    assert "ledger/text.py" in desk.model.tasks[2].feedback.dropped.findings[0].message
    assert result.outcome == "verified"


@pytest.mark.engine
def test_what_a_capability_writes_meets_policy(desk):
    offer(desk, STANDING, **{CONFIG: f'{NO_EXAMINER}[policy]\nprotected = ["docs/"]\n'})
    desk.configure(overrides={**desk.options.overrides, "limits": {"max_attempts": 1}})
    assert rules(desk.propose()) == ["protected-path"]


def test_a_revocation_while_the_model_works_stops_the_call(desk):
    offer(desk, STANDING)
    desk.model.meanwhile = lambda: commit(desk.repo, registered(revoked(STANDING)))
    result = desk.propose()
    assert (result.outcome, rules(result)) == ("rejected", ["capability-refused"])
    assert "capability" not in {link.kind for link in open_run(Path(result.run)).links}


def test_a_fix_goes_on_without_a_diagnosis(desk):
    offer(desk, STANDING)
    desk.model.plans(calls=[call_of(STANDING, version=2)])
    result = desk.propose()
    assert (result.outcome, rules(result)) == ("verified", [])
    assert "no-capability" in rules(result, "note")
    assert "size.md" not in Path(result.run, "patch.diff").read_text()


def test_a_failing_test_may_need_only_a_capability(desk):
    stale = "def test_size():\n    assert 'has 27' in open('docs/size.md').read()\n"
    files = {"tests/test_size.py": stale, "docs/size.md": "old\n", "tests/test_text.py": None}
    offer(desk, STANDING, **files, **{CONFIG: f'{NO_EXAMINER}[layout]\ndocs = ["!size.md"]\n'})
    desk.model.edits = [{}]
    result = fix(desk.options, lambda *_: Incident(kind="ci", title="CI fails"))
    assert result.outcome == "verified", result.findings


def test_no_changelog_entry_goes_beyond_the_approved_paths(desk):
    commit(desk.repo, {"CHANGELOG.md": "## Unreleased\n"})
    desk.model.edits = [fixing(RIGHT)]
    result = desk.decide(desk.propose())
    assert (result.outcome, refusals(result)) == ("verified", [])
    assert "CHANGELOG" not in Path(result.run, "patch.diff").read_text()
