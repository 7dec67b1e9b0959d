"""Nothing that a run leaves or prints quotes the evidence, whichever role repeats it."""

import json

import pytest

from patchwarden.runs.chain import open_run
from tests.support.cli import patchwarden, text_of
from tests.support.diagnoses import PLACE, claim, diagnosing
from tests.support.repos import commit
from tests.support.scripted_agent import tool
from tests.support.scripts import RIGHT, fixing, parse_test, scripted, writing

pytestmark = pytest.mark.slow

PRIVATE = "ERROR statement of Northwind is off by 68 cents"


@pytest.fixture
def command(tmp_path, ledger):
    (tmp_path / "issue.md").write_text("Negative amounts are wrong\n\n-12.34 is read as -11.66.\n")
    (tmp_path / "app.log").write_text(f"2026-03-04 10:00:00 {PRIVATE}\n")

    def command(*arguments, **roles):
        ran = patchwarden(
            *(*arguments, "--repo", ledger, "--issue", tmp_path / "issue.md", "--json"),
            *("--evidence", tmp_path / "app.log", "--model", scripted(tmp_path, **roles)),
        )
        assert "Northwind" not in text_of(ran.folder) + ran.stdout + ran.stderr
        return ran

    return command


@pytest.mark.engine
def test_a_fix_cites_the_evidence(command):
    search = tool("grep", pattern="Northwind")
    copied = {"tests/test_log.py": f"# {PRIVATE}\n{parse_test(('-0.50', -50))}"}
    ran = command(
        "run",
        fixer=[
            writing(fixing(RIGHT) | copied, PRIVATE),
            [search, *writing(fixing(RIGHT), f"The log says: {PRIVATE}.")],
        ],
        examiner=[[search, *writing(copied, PRIVATE)]],
    )
    assert (ran.result["outcome"], ran.result["attempts"]) == ("verified", 2)
    assert "evidence-in-patch" in ran.stdout
    body = json.loads(open_run(ran.folder).read("outbox/pull-request.json"))["body"]
    assert r"The log says: \[see E1\]." in body


def test_a_diagnosis_cites_the_evidence(command):
    answer = claim(cause=f"See <{PRIVATE}>.", citations=[{**PLACE, "shows": PRIVATE}])
    refused = claim(citations=[{"path": PRIVATE, "lines": [1, 1], "shows": "x"}])
    ran = command(
        *("diagnose", "--reflect"),
        diagnoser=[diagnosing(answer, PLACE["path"]), diagnosing(refused, PLACE["path"])],
        critic=[diagnosing({"objections": [PRIVATE]})],
    )
    assert ran.result["details"]["diagnosis"]["cause"] == "See <[see E1]>."
    assert [finding["rule"] for finding in ran.result["findings"]] == ["disputed-diagnosis"]


@pytest.mark.parametrize(("name", "is_halted"), [("CACHE_KEY", False), ("DEPLOY_TOKEN", True)])
def test_only_a_secret_halts_a_check_and_it_is_named(ledger, name, is_halted):
    # Policy refuses the workflow, so that a verdict needs no container.
    commit(ledger, {".github/workflows/a.yml": "name: parse_amount\n"})
    arguments = ("--repo", ledger, "--base", "HEAD~", "--head", "HEAD", "--json")
    ran = patchwarden("check", *arguments, **{name: "parse_amount"})
    assert ran.result["outcome"] == ("halted" if is_halted else "rejected")
    assert (name in ran.stdout) == is_halted
