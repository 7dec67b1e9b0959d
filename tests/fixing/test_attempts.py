import json
import time
from pathlib import Path

import pytest

import patchwarden
from tests.support.cli import leftovers
from tests.support.repos import VERDICTS, commit
from tests.support.scripted_openai import ApiError, call, in_order, say, serve
from tests.support.scripts import BREAKING, RIGHT, fixing, writing

ALONE = "[proof]\nexaminer = false\n"


def replies(files):
    writes = [call("write_file", file_path=f"/{p}", content=c) for p, c in files.items()]
    return [*writes, say("Done.")]


@pytest.fixture
def served(ledger, tmp_path, monkeypatch):
    def run(script, **options):
        monkeypatch.setenv("OPENAI_API_KEY", "key-for-the-test-1")
        (tmp_path / "config.toml").write_text(ALONE)
        with serve(script) as server:
            result = patchwarden.fix(
                ledger,
                VERDICTS / "issue.md",
                "openai:some-model",
                base_url=server.base_url,
                config=tmp_path / "config.toml",
                **options,
            )
        return result, [json.dumps(request) for request in server.requests]

    return run


def test_a_policy_refusal_and_a_failed_proof_both_come_back_as_feedback(served):
    attempts = [fixing(RIGHT) | {"CODEOWNERS": "* @me\n"}, fixing(BREAKING), fixing(RIGHT)]
    result, requests = served(in_order(*(turn for files in attempts for turn in replies(files))))
    assert (result.outcome, result.attempts) == ("verified", 3)
    assert "ownership-file" not in requests[0]
    assert "CODEOWNERS" in requests[4]
    assert "105 == 150" in requests[7]
    assert result.usage.requests == len(requests) == 10


@pytest.mark.engine
def test_a_providers_failure_is_an_error_that_uses_no_attempt(served):
    def script(request):
        raise ApiError(401, "Incorrect API key")

    result, _ = served(script)
    assert (result.outcome, result.attempts, result.exit_code) == ("error", 0, 3)
    assert [path.name for path in Path(result.run, "outbox").iterdir()] == ["comment.json"]


def test_a_fix_that_was_whole_when_the_provider_gave_out_is_delivered(served):
    # With no more to play, the script answers HTTP 400.
    result, _ = served(in_order(*replies(fixing(RIGHT))[:-1]))
    assert (result.outcome, result.attempts) == ("verified", 1)
    assert "was cut off" in Path(result.run, "outbox/pull-request.json").read_text()


def test_half_a_fix_is_kept_when_the_provider_gives_out(served):
    result, requests = served(in_order(*replies(fixing(RIGHT))[:1]))
    assert (result.outcome, result.attempts, len(requests)) == ("error", 0, 2)
    assert [f.rule for f in result.findings[:2]] == ["provider-error", "unverified-edits"]
    assert "+++ b/" in Path(result.run, "unverified.diff").read_text()
    assert patchwarden.verify(result.run).outcome == "done"


@pytest.mark.parametrize("path", ["CODEOWNERS", "notes.py"])
def test_edits_that_policy_refuses_are_not_kept_when_the_provider_gives_out(served, tmp_path, path):
    line = "ERROR payout to Maria Keller of Lindenweg 12 failed for account 4471-9920-118"
    (log := tmp_path / "app.log").write_text(f"{line}\n")
    content = "* @me\n" if path == "CODEOWNERS" else f"# {line}\n"
    result, _ = served(in_order(*replies({path: content})[:1]), evidence=log)
    assert (result.outcome, Path(result.run, "unverified.diff").exists()) == ("error", False)


def test_a_repository_with_no_tests_is_declined_before_any_request(served, ledger):
    tests = {str(p.relative_to(ledger)): None for p in ledger.glob("tests/**/*.*")}
    commit(ledger, tests | {"pyproject.toml": None})
    result, requests = served(in_order())
    assert (result.outcome, requests) == ("declined", [])


def test_ending_with_no_edit_is_declined(fix):
    result = fix([[{"say": "This needs a decision on rounding."}]])
    assert (result.outcome, result.attempts) == ("declined", 1)
    assert "decision on rounding" in Path(result.run, "outbox/comment.json").read_text()


def test_turns_run_out(fix):
    looking = [{"tool": "grep", "args": {"pattern": f"word{n}"}} for n in range(9)]
    result = fix([looking], max_turns=2, max_attempts=1)
    assert (result.outcome, result.usage.requests) == ("exhausted", 2)
    assert "out-of-turns" in {finding.rule for finding in result.findings}


@pytest.mark.engine
def test_a_failed_preparation_stops_the_model(fix):
    started = time.monotonic()
    result = fix([[{"sleep": 600}]], config='[environment]\nsetup = ["exit 7"]\n')
    assert (result.outcome, result.attempts) == ("error", 0)
    assert "exit 7" in result.findings[0].message
    assert time.monotonic() - started < 500
    assert leftovers(Path(result.run)) == []


@pytest.mark.engine
def test_a_secret_in_the_patch_halts_the_run(fix, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "deploy-value-7391")
    result = fix([writing(fixing("    # deploy-value-7391\n" + RIGHT))])
    assert result.outcome == "halted"
    assert "DEPLOY_TOKEN" in result.findings[0].message
    assert not any(b"deploy-value-7391" in p.read_bytes() for p in Path(result.run).rglob("*.*"))


@pytest.mark.parametrize(
    ("kind", "first", "better"),
    [
        ("docs", writing(fixing(RIGHT)), "fix"),
        ("fix", writing({}, "Only the manual is wrong.\nUSE KIND: `docs` (no code)"), "docs"),
    ],
    ids=["by-the-proof", "by-the-model"],
)
def test_the_wrong_kind_stops_at_once_and_says_what_to_ask_for(fix, kind, first, better):
    result = fix([first, writing(fixing(RIGHT))], kind=kind)
    assert (result.outcome, result.attempts) == ("declined", 1)
    comment = Path(result.run, "outbox/comment.json").read_text()
    assert f"--kind {better}" in comment and "USE KIND" not in comment


def test_a_model_cannot_change_the_kind(fix):
    result = fix([writing(fixing(RIGHT), "USE KIND: refactor")])
    assert (result.outcome, result.grade) == ("verified", "self-tested")
