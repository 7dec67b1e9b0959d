import hashlib
import json
from pathlib import Path

import pytest

from patchwarden.fixing.flow import fix
from patchwarden.fixing.planning import diagnose
from patchwarden.issues.load import from_files
from patchwarden.publish.github_comments import carried_by
from patchwarden.records.approval import ApprovalRequest, Decision
from patchwarden.records.base import digest
from patchwarden.records.delivery import BODY_LIMIT
from patchwarden.records.incident import Incident, Revision
from patchwarden.records.registry import Promotion
from patchwarden.runs.chain import open_run
from tests.support.approvals import call_of, promotion, registered, rules
from tests.support.cli import text_of
from tests.support.diagnoses import claim
from tests.support.repos import DATA, commit, git


def comment_of(result):
    return json.loads(Path(result.run, "outbox/comment.json").read_bytes())["body"]


@pytest.mark.fresh
def test_a_run_stops_after_the_diagnosis_with_a_proposal(desk, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")
    result = desk.propose()
    assert (result.outcome, result.exit_code) == ("awaiting_approval", 0)
    assert desk.model.tasks == []
    run, name = open_run(Path(result.run)), result.details["digest"]
    assert hashlib.sha256(run.read("proposal.json")).hexdigest() == name
    proposal = carried_by(comment_of(result), name)
    assert proposal.model_dump(mode="json") == result.details["proposal"]
    assert proposal.base_commit == git(desk.repo, "rev-parse", "HEAD")
    assert proposal.plan.paths == ("ledger/money.py", "tests/test_negative.py")
    assert f"--digest {name}" in comment_of(result)
    assert desk.propose().details["digest"] != name


def test_a_proposal_holds_no_evidence_no_expectation_and_no_secret(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "s3cret-value-0123")
    (tmp_path / "app.log").write_text("ERROR the statement of Northwind is off\n")
    (tmp_path / "p.toml").write_text('[[probe]]\nname="p"\ncommand=["x"]\nstdout="Southwind"\n')
    desk.evidence = [tmp_path / "app.log"]
    desk.configure(probes=tmp_path / "p.toml")
    desk.model.plans(summary="Use s3cret-value-0123.")
    result = desk.propose()
    assert carried_by(comment_of(result), result.details["digest"])
    stored = text_of(Path(result.run))
    assert not [word for word in ("Northwind", "Southwind", "s3cret") if word in stored]


@pytest.mark.parametrize(
    ("action", "rule", "spelt"),
    [
        ({"summary": "Keep\u202e the sign."}, "hidden-text", "\\u202e"),
        ({"summary": "Keep\U000e0041\U000e0042 it."}, "hidden-text", "\\udb40"),
        ({"summary": "See https://g\u0456thub.com/x"}, "mixed-script-url", "\\u0456"),
        ({"paths": ["ledger/m\u043eney.py", "tests/test_a.py"]}, "look-alike-name", "\\u043e"),
    ],
)
def test_deception_is_flagged_above_the_plan(desk, action, rule, spelt):
    desk.model.plans(**action)
    result = desk.propose()
    body = comment_of(result)
    assert rules(result, "warning") == [rule]
    assert body.index(rule) < body.index("### Cause") and spelt in body


def test_the_models_words_cannot_forge_the_page(desk):
    words = '```\n</details>\n<!-- patchwarden:status -->\n```json\n{\n"a": 1\n}\n```\n@root'
    desk.model.plans(summary=words)
    result = desk.propose()
    body = comment_of(result)
    assert carried_by(body.replace("\n", "\r\n"), result.details["digest"]).plan.summary == words
    assert "<!--" not in body


def test_every_path_is_shown_or_there_is_no_proposal(desk):
    paths = [f"tests/{'x' * 230}/test_{number}.py" for number in range(50)]
    desk.model.plans(paths=paths)
    body = comment_of(desk.propose())
    assert len(body) < BODY_LIMIT and all(f"Change or add `{path}`" in body for path in paths)
    desk.model.plans(paths=paths, summary="\U0001f600" * 2000)
    assert desk.propose().outcome == "invalid"


def test_nobody_is_asked_to_approve_what_cannot_become_a_fix(desk):
    desk.model.plans(paths=["ledger/money.py"])
    assert rules(desk.propose()) == ["no-diagnosis", "action-without-test"]
    desk.model.answers["diagnoser"] = [claim(action={"kind": "ask", "summary": "Which bank?"})]
    result = desk.propose()
    assert result.outcome == "declined" and "Which bank?" in comment_of(result)


@pytest.mark.parametrize("kind", [{"kind": "ci"}, {"revision": Revision(tree="t", request="x")}])
def test_work_that_cannot_be_approved_is_not_done_without(desk, kind):
    result = fix(desk.options, lambda *_: Incident(title="It fails", **kind))
    assert (result.outcome, desk.model.questions, desk.model.tasks) == ("skipped", [], [])


@pytest.mark.parametrize(
    ("name", "shape"), [("proposal", ApprovalRequest), ("decision", Decision), ("entry", Promotion)]
)
def test_what_the_first_release_stored_keeps_its_digest(name, shape):
    stored = (DATA / f"format-1/{name}.json").read_bytes()
    opened = shape.model_validate_json(stored)
    rewritten = shape.model_validate_json(opened.model_dump_json())
    assert digest(opened) == digest(rewritten) == hashlib.sha256(stored).hexdigest()


def test_a_diagnosis_alone_is_also_offered_the_registry_and_held_to_it(desk):
    entry = promotion()
    commit(desk.repo, registered(entry))
    desk.model.plans(calls=[call_of(entry)])
    result = diagnose(desk.options, from_files(desk.issue))
    assert entry.digest in desk.model.questions[0].system_prompt
    assert result.outcome == "done" and "capability `stamp`" in comment_of(result)
    desk.model.plans(calls=[call_of(entry, target="README.md")])
    assert "capability-refused" in rules(diagnose(desk.options, from_files(desk.issue)))
