"""What a run that verifies nothing leaves for a person."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

import patchwarden
from patchwarden.errors import EngineError, OutOfTime
from patchwarden.verifier.verifier import Verifier
from tests.support import cli
from tests.support.approvals import StandIn
from tests.support.repos import VERDICTS, commit
from tests.support.scripts import BREAKING, MONEY, RIGHT, fixing, money_with, scripted, writing

PRIVATE = "ERROR payout to Maria Keller of Lindenweg 12 failed for account 4471-9920-118"


@pytest.fixture
def ledger(ledger):
    return commit(ledger, {".github/patchwarden.toml": "[proof]\nexaminer = false\n"})


@pytest.fixture
def attempts(ledger, tmp_path, monkeypatch):
    model = StandIn(monkeypatch, tmp_path)

    def run(*plays, **options):
        model.edits, model.words = map(list, zip(*plays, strict=True))
        issue = VERDICTS / "issue.md"
        return patchwarden.fix(ledger, issue, model.name, max_attempts=len(plays), **options)

    return run


def comment(result):
    return json.loads(Path(result.run, "outbox/comment.json").read_text())["body"]


def test_the_best_allowed_patch_is_kept_and_never_becomes_a_pull_request(attempts):
    result = attempts(
        (fixing(BREAKING), "The sign came first."),
        ({"ledger/money.py": f"{MONEY}\nWORSE = 1\n"}, "A worse idea."),
        (fixing(RIGHT) | {"CODEOWNERS": "* @me\n"}, "A refused idea."),
    )
    assert (result.outcome, result.tree, result.grade) == ("exhausted", None, None)
    folder = Path(result.run)
    diff = (folder / "unverified.diff").read_text()
    assert 'fraction or "0"' in diff and "WORSE" not in diff and "CODEOWNERS" not in diff
    assert [path.name for path in (folder / "outbox").iterdir()] == ["comment.json"]
    assert not (folder / "patch.diff").exists()
    assert comment(result).count("The sign came first.") == 1
    assert "**It is not verified**: it was refused by `regression`." in comment(result)
    assert patchwarden.verify(folder).outcome == "done"


def test_what_policy_refused_and_the_evidence_are_in_no_near_miss(attempts, tmp_path):
    (log := tmp_path / "app.log").write_text(f"{PRIVATE}\n")
    copied = {"ledger/money.py": f"# {PRIVATE}\n{money_with(RIGHT)}"}
    said = f"It said {PRIVATE}."
    result = attempts((fixing(BREAKING), said), (copied, said), evidence=log)
    assert result.details["unverified"]["attempt"] == 1
    assert "Keller" not in cli.text_of(Path(result.run)) + result.model_dump_json()


def test_with_no_allowed_patch_only_the_explanation_is_left(attempts):
    result = attempts((fixing(RIGHT) | {"CODEOWNERS": "* @me\n"}, "It needs an owner."))
    assert not Path(result.run, "unverified.diff").exists()
    assert "It needs an owner." in comment(result) and "unverified" not in comment(result)


@pytest.mark.parametrize("error", [OutOfTime, EngineError])
def test_a_patch_whose_proof_was_cut_short_is_kept(attempts, monkeypatch, error):
    def prove(*_, **__):
        raise error("It ended.")

    monkeypatch.setattr(Verifier, "prove", prove)
    result = attempts((fixing(RIGHT), "The sign came first."))
    assert result.outcome == error.outcome
    assert "abs(int(whole))" in Path(result.run, "unverified.diff").read_text()
    assert "ended before a verdict" in comment(result) and "sign came first" in comment(result)


def test_a_halt_keeps_nothing(attempts, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "deploy-value-7391")
    result = attempts((fixing(BREAKING), ""), ({"a.py": "# deploy-value-7391\n"}, ""))
    assert (result.outcome, Path(result.run, "unverified.diff").exists()) == ("halted", False)


@pytest.mark.slow
def test_the_terminals_next_steps_work_as_printed(ledger, tmp_path):
    model = scripted(tmp_path, fixer=[writing(fixing(BREAKING), "The sign came first.")])
    arguments = ("--repo", ledger, "--issue", VERDICTS / "issue.md", "--model", model)
    ran = cli.patchwarden("run", *arguments, "--max-attempts", "1")
    assert ran.stdout.count("The sign came first.") == 1
    lines = (line for line in ran.stdout.splitlines() if line.startswith(("  git", "  patchw")))
    apply, check = map(shlex.split, lines)
    subprocess.run(apply, check=True, cwd=tmp_path)
    (ledger / "ledger/money.py").write_text(money_with(RIGHT))
    assert "verified (fix, self-tested)" in cli.patchwarden(*check[1:], cwd=tmp_path).stdout
