import json

import pytest

from patchwarden.config.load import overrides
from patchwarden.fixing.planning import diagnose
from patchwarden.issues.load import from_files
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.runs.chain import open_run
from patchwarden.runs.context import Options
from tests.support.cli import patchwarden, text_of
from tests.support.diagnoses import BUG_LINE, PLACE, claim, diagnosing
from tests.support.scripted_agent import WORKERS, tool
from tests.support.scripts import scripted

pytestmark = pytest.mark.slow

PRIVATE = "ERROR statement of Northwind is off by 68 cents"


@pytest.fixture
def issue(tmp_path):
    path = tmp_path / "issue.md"
    path.write_text("Negative amounts are wrong\n\n-12.34 is read as -11.66.\n")
    return path


@pytest.mark.parametrize("worker", WORKERS)
@pytest.mark.fresh
def test_a_diagnosis_needs_no_engine_and_records_no_evidence(tmp_path, ledger, issue, worker):
    (tmp_path / "app.log").write_text(f"{PRIVATE}\n")
    answer = claim(citations=[{"evidence": "E1", "shows": "A balance is wrong."}])
    turns = [
        tool("grep", pattern="Northwind", output_mode="content"),
        tool("write_file", file_path="/copy", content=PRIVATE),
        tool("read_file", file_path="/ledger/money.py", offset=BUG_LINE - 1, limit=1),
        *diagnosing(answer, "evidence/E1.txt"),
    ]
    ran = patchwarden(
        *("diagnose", "--repo", ledger, "--issue", issue, "--evidence", tmp_path / "app.log"),
        *("--model", scripted(tmp_path, diagnoser=[turns]), "--worker", worker, "--json"),
        DOCKER_HOST=f"unix://{tmp_path}/no-engine",
    )
    assert (ran.code, ran.result["outcome"]) == (0, "done"), ran.stdout
    run = open_run(ran.folder)
    assert set(run.files) == {"diagnosis.json", "outbox/comment.json", "result.json"}
    diagnosis = Diagnosis.model_validate_json(run.read("diagnosis.json"))
    assert diagnosis.model_dump(mode="json") == ran.result["details"]["diagnosis"]
    assert f"`ledger/money.py:{BUG_LINE}`" in json.loads(run.read("outbox/comment.json"))["body"]
    calls = [link.data for link in run.links if link.kind == "tool-call"]
    assert [call["failed"] for call in calls] == [False, True, False, False]
    assert "Northwind" not in text_of(ran.folder)


def test_citing_lines_that_the_read_did_not_reach_fails(tmp_path, ledger, issue):
    turns = [tool("read_file", file_path=PLACE["path"], limit=BUG_LINE - 1), *diagnosing(claim())]
    options = Options(ledger, overrides=overrides(model=scripted(tmp_path, diagnoser=[turns])))
    result = diagnose(options, from_files(issue))
    assert (result.outcome, result.exit_code) == ("exhausted", 1)
    assert [finding.rule for finding in result.findings] == ["no-diagnosis", "citation-unread"]
    run = open_run(tmp_path / result.run)
    assert "diagnosis.json" not in run.files
    body = json.loads(run.read("outbox/comment.json"))["body"]
    assert "no diagnosis" in body
    assert claim()["cause"] not in body
