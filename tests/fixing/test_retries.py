"""What a retry starts from, and is told. The model is played in this process."""

from pathlib import Path

import pytest

import patchwarden
from patchwarden.agent.agent import Agent
from patchwarden.config.load import overrides
from patchwarden.fixing.flow import fix
from patchwarden.records.incident import Incident, Revision
from patchwarden.runs.context import Options
from tests.support.approvals import StandIn, edited
from tests.support.repos import VERDICTS, commit
from tests.support.scripts import (
    BREAKING,
    GOLDEN_OPTION,
    GOLDEN_TESTS,
    MONEY,
    RIGHT,
    fixing,
    money_with,
)

MEND = {"ledger/money.py": money_with(RIGHT)}
REFUSED = {"CODEOWNERS": "* @me\n"}
NEW_TEST = "tests/test_negative.py"


@pytest.fixture
def attempts(ledger, tmp_path, monkeypatch):
    """Play each (files, words). Gives the result, and each worker's brief and starting files."""
    commit(ledger, {".github/patchwarden.toml": "[proof]\nexaminer = false\n"})
    model, seen = StandIn(monkeypatch, tmp_path), []
    edit = Agent.edit

    def watched(agent, brief, scope=None):
        repository = agent._repository
        paths = repository.files(brief.tree)
        seen.append((brief.message, {p: repository.read(brief.tree, p).decode() for p in paths}))
        return edit(agent, brief, scope)

    monkeypatch.setattr(Agent, "edit", watched)

    def run(*plays, intake=None):
        model.edits, model.words = map(list, zip(*plays, strict=True))
        if intake:
            options = Options(ledger, overrides=overrides(model=model.name), handle_signals=False)
            return fix(options, intake), seen
        return patchwarden.fix(ledger, VERDICTS / "issue.md", model.name), seen

    return run


def patch(result):
    return Path(result.run, "patch.diff").read_text()


def test_a_retry_starts_from_the_last_edits_that_policy_allowed(attempts):
    result, seen = attempts((fixing(BREAKING), "First words."), (MEND | REFUSED, ""), (MEND, ""))
    assert (result.outcome, result.attempts) == ("verified", 3)
    assert NEW_TEST in patch(result) and "CODEOWNERS" not in patch(result)
    assert not Path(result.run, "unverified.diff").exists()
    _, (second, files), (third, same) = seen
    assert files == same and files["ledger/money.py"] == money_with(BREAKING)
    assert "The files hold that attempt's edits" in second and "First words." in second
    assert "undone" not in second
    # The third hears both why the files are wrong and why its repair is gone.
    for told in ("105 == 150", "ownership-file", "They are as attempt 1 left them"):
        assert told in third


def test_edits_that_policy_refused_are_in_no_later_attempt(attempts):
    result, seen = attempts((fixing(RIGHT) | REFUSED, ""), (fixing(RIGHT), ""))
    assert result.outcome == "verified"
    assert seen[1][1] == seen[0][1]
    assert "Make the whole change again" in seen[1][0] and "The files hold" not in seen[1][0]


def test_moves_stay_done_may_be_asked_for_again_and_can_be_undone(attempts):
    rename = f"RENAME FILE: {NEW_TEST} -> tests/test_signs.py"
    result, seen = attempts(
        (fixing(RIGHT), f"{rename}\nDELETE FILE: ledger/text.py"),
        ({}, f"{rename}\nRESTORE FILE: ledger/text.py"),
    )
    assert (result.outcome, result.attempts) == ("verified", 2)
    files = seen[1][1]
    assert "tests/test_signs.py" in files and not {NEW_TEST, "ledger/text.py"} & files.keys()
    assert "test_signs" in patch(result) and "text.py" not in patch(result)


@pytest.mark.parametrize("line", ["DELETE FILE: gone.py", "UPDATE SNAPSHOTS: gone.py"])
def test_a_bad_request_does_not_cost_the_edits(attempts, line):
    result, seen = attempts((fixing(RIGHT), line), ({}, "It needs no more."))
    assert (result.outcome, result.attempts) == ("verified", 2)
    assert "bad-request" in seen[1][0]


def test_a_bad_request_does_not_slip_edits_past_policy(attempts):
    result, seen = attempts((fixing(RIGHT) | REFUSED, "DELETE FILE: gone.py"), ({}, ""))
    assert seen[1][1] == seen[0][1]
    assert not Path(result.run, "unverified.diff").exists()


def test_snapshots_of_a_wrong_fix_are_not_kept(attempts, ledger):
    commit(ledger, GOLDEN_TESTS | GOLDEN_OPTION)
    ask = "UPDATE SNAPSHOTS: tests/test_golden.py::test_golden"
    result, seen = attempts(({"ledger/money.py": money_with(BREAKING)}, ask), (MEND, ask))
    assert (result.outcome, result.attempts) == ("verified", 2)
    brief, files = seen[1]
    assert files["tests/-12.34.txt"] == "-1166\n" and ask in brief


def test_a_retry_that_edits_nothing_gives_up_and_is_not_proved_again(attempts):
    result, _ = attempts((fixing(BREAKING), "My try."), ({}, "I cannot mend it."))
    assert (result.outcome, result.attempts) == ("declined", 2)
    assert len(list(Path(result.run, "records").glob("*-policy-*"))) == 1
    comment = Path(result.run, "outbox/comment.json").read_text()
    assert "I cannot mend it." in comment and "My try." in comment


def test_a_revision_is_restored_to_its_pull_request_and_not_to_the_base(attempts):
    def intake(project, _):
        tree = edited(project.repository, project.base.tree, fixing(RIGHT))
        return Incident(title="Negative amounts", revision=Revision(tree=tree, request="Tidy."))

    result, seen = attempts(
        ({"ledger/money.py": MONEY, "NOTES.md": "Signs.\n"}, ""),
        ({}, "RESTORE FILE: ledger/money.py"),
        intake=intake,
    )
    assert (result.outcome, result.attempts) == ("verified", 2)
    assert "abs(int(whole))" in patch(result) and "NOTES.md" in patch(result)
    assert f"+++ b/{NEW_TEST}" not in seen[1][0]
