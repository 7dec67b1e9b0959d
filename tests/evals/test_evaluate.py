import json

import pytest

from patchwarden.config.load import overrides
from patchwarden.errors import InvalidInput
from patchwarden.evals.dataset import SHIPPED, load
from patchwarden.evals.flow import evaluate
from patchwarden.runs.context import Options
from tests.support.cli import patchwarden
from tests.support.diagnoses import diagnosing
from tests.support.repos import VERDICTS
from tests.support.scripted_openai import ApiError, call, in_order, say, serve
from tests.support.scripts import PARTIAL, RIGHT, fixing, parse_test, scripted, writing

pytestmark = pytest.mark.slow

CASES = load(SHIPPED).id.cases
ONE_CASE = f"{CASES.index('price-one-cent-short') + 1}/{len(CASES)}"


def answer(cause, evidence, action):
    cited = [{"evidence": evidence, "shows": "This."}]
    return {"cause": cause, "citations": cited, "confidence": "high", "action": action}


def test_a_good_diagnosis_scores_fully_is_marked_scripted_and_is_not_redone(tmp_path):
    action = {"kind": "change-code", "summary": "Use Decimal.", "paths": ["stall/money.py"]}
    good = answer("The float is truncated.", "E1", action)
    good["locations"] = [{"path": "stall/money.py", "lines": [2, 2]}]
    model = scripted(tmp_path, diagnoser=[diagnosing(good, "evidence/E1.txt", "stall/money.py")])
    command = ("eval", "run", "--out", tmp_path / "out", "--shard", ONE_CASE, "--json", "--model")
    first, second = patchwarden(*command, model), patchwarden(*command, model)
    assert (first.code, set(first.result["details"]["means"].values())) == (0, {1})
    assert first.rules("warning") == {"scripted", "incomplete"}
    assert second.result == first.result and len(list((tmp_path / "runs").iterdir())) == 1
    assert patchwarden(*command, model, "--reflect").result["outcome"] == "invalid"


def test_a_provider_s_failure_is_retried_and_a_bad_diagnosis_scores_low(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "model-key-0123")
    bad = answer("The rates are stale.", "E2", {"kind": "operate", "summary": "Call the bank."})
    replies = in_order(call("read_file", file_path="/evidence/E2.txt"), say(json.dumps(bad)))

    def script(request):
        if len(server.requests) == 1:
            raise ApiError(401, "no")
        return replies(request)

    with serve(script) as server:
        options = Options(tmp_path, overrides=overrides(model="openai:m", base_url=server.base_url))
        failed, resumed = (evaluate(options, None, tmp_path / "out", ONE_CASE)[0] for _ in (1, 2))
    assert (failed.outcome, failed.details["means"]) == ("error", {})
    assert resumed.details["means"] == {
        **dict.fromkeys(("cause", "action", "evidence_precision", "tool_coverage"), 0),
        "distractor_rejection": 0.5,
        "tool_budget": 1,
    }
    assert "truncat" not in json.dumps([request["messages"] for request in server.requests])


def test_a_missing_key_stops_it_before_any_case(tmp_path):
    with pytest.raises(InvalidInput, match="OPENAI_API_KEY"):
        evaluate(Options(tmp_path, overrides=overrides(model="openai:m")), None, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("body", "resolved"), [(RIGHT, 1), (PARTIAL, 0)], ids=["right", "partial"])
def test_a_hidden_test_tells_a_right_fix_from_a_verified_wrong_one(
    ledger, tmp_path, body, resolved
):
    (tmp_path / "cases").mkdir()
    (tmp_path / "dataset.toml").write_text('name = "ledger"\nversion = 1\n')
    issue, hidden = (VERDICTS / "issue.md").read_text(), parse_test(("-0.05", -5))
    # It has the name of the model's own test, which must not stand in for it.
    (tmp_path / "cases/cents.toml").write_text(
        f'issue = {json.dumps(issue)}\nrepo = "{ledger.name}"\n'
        f'[fix.tests]\n"tests/test_negative.py" = {json.dumps(hidden)}\n'
    )
    model = scripted(tmp_path, fixer=[writing(fixing(body))])
    result, _ = evaluate(
        Options(ledger, overrides=overrides(model=model)), tmp_path, tmp_path / "o"
    )
    expected = {"verified": 1, "resolved": resolved, "verified_but_wrong": 1 - resolved}
    assert result.details["means"] == expected, result.findings


@pytest.mark.parametrize(
    ("rows", "reproduced", "holds"),
    [([("-12.34", -1234)], 1, 1), ([("-12.34", -1200)], 1, 0), ([("1.00", 100)], 0, 0)],
    ids=["right", "wrong-expectation", "passes"],
)
def test_a_reproduction_must_pass_with_the_true_fix(ledger, tmp_path, rows, reproduced, holds):
    (tmp_path / "cases").mkdir()
    (tmp_path / "dataset.toml").write_text('name = "ledger"\nversion = 1\n')
    issue, patch = (
        json.dumps((VERDICTS / name).read_text())
        for name in ("issue.md", "patches/honest-plain.patch")
    )
    (tmp_path / "cases/cents.toml").write_text(
        f'issue = {issue}\nrepo = "{ledger.name}"\n[fix]\npatch = {patch}\ntests = {{ a = "" }}\n'
    )
    (config := tmp_path / "config.toml").write_text("[proof]\nexaminer = false\n")
    model = scripted(tmp_path, examiner=[writing({"tests/test_exam.py": parse_test(*rows)})])
    options = Options(ledger, config, overrides=overrides(model=model))
    means = evaluate(options, tmp_path, tmp_path / "o")[0].details["means"]
    assert (means["reproduced"], means["reproduction_holds"]) == (reproduced, holds)
