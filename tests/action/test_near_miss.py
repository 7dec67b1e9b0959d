import pytest

from tests.support.approvals import StandIn
from tests.support.scripts import BREAKING, fixing


@pytest.mark.slow
def test_a_near_miss_is_shown_in_the_summary_and_only_a_comment_is_sent(
    ledger_world, monkeypatch, tmp_path
):
    model, github = StandIn(monkeypatch, tmp_path), ledger_world.github
    model.edits, model.words = [fixing(BREAKING)], ["The sign came first."]
    refs = github.git("for-each-ref")
    step = ledger_world.run(ledger_world.labelled(), model=model.name, max_attempts="1")
    assert step.ending == ("exhausted", 1)
    assert "```diff\ndiff --git a/ledger/money.py" in step.summary
    assert (github.pulls, github.git("for-each-ref")) == ([], refs)
    [comment] = github.comments
    for told in ("The sign came first.", "git apply", "check --worktree --kind fix", "ask again"):
        assert told in comment["body"]
