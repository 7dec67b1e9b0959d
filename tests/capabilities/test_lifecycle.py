"""`patchwarden capability`, from a proposal to a revocation."""

import json
import shutil
from pathlib import Path

import pytest

from patchwarden.cli.main import main
from patchwarden.runs.chain import open_run
from tests.support.approvals import EXAMPLES, STAMP, StandIn, promotion, record, registered
from tests.support.cli import Ran
from tests.support.repos import ROOT, VERDICTS, commit, git

CASES = """
[[case]]
name = "counts"
target = "ledger/two.py"
files = { "ledger/two.py" = "a\\nb\\n" }
expect = "applied"
changes = { "docs/size.md" = "ledger/two.py has 2 lines\\n" }

[[case]]
name = "on the wrong evidence"
target = "ledger/money.py"
evidence = ["alert"]
expect = "refused"
"""


@pytest.fixture
def repo(ledger):
    return commit(ledger, {"tools/stamp.py": STAMP})


@pytest.fixture
def cli(repo, capsys, monkeypatch):
    monkeypatch.chdir(repo)

    def run(*arguments):
        code = main(["capability", *map(str, arguments), "--json"])
        return Ran(code, *capsys.readouterr())

    return run


@pytest.fixture
def propose(cli, monkeypatch, tmp_path):
    model = StandIn(monkeypatch, tmp_path)
    model.reads.append("tools/stamp.py")

    def run(*answers):
        model.answers["proposer"] = answers or [record()]
        return cli("propose", "--issue", VERDICTS / "issue.md", "--model", model.name)

    run.model = model
    return run


@pytest.fixture
def cases(tmp_path):
    (tmp_path / "cases.toml").write_text(CASES)
    return tmp_path / "cases.toml"


def approve(cli, drafted, *more):
    return cli("review", drafted.folder, "--digest", drafted.result["details"]["digest"], *more)


def merge(repo, change):
    git(repo, "apply", change.folder / "registry.diff")
    commit(repo)


def test_code_strips_what_was_not_observed_and_supplies_the_evidence(propose):
    unobserved = [{"path": "README.md"}, {"path": "tools/stamp.py", "contains": "--force"}]
    said = record(source_evidence=[{"made": "up"}])
    drafted = propose(said | {"prerequisites": [*unobserved, *said["prerequisites"]]})
    saved = json.loads((drafted.folder / "capability.json").read_text())
    assert saved["prerequisites"] == said["prerequisites"]
    assert [cited["source"] for cited in saved["source_evidence"]] == ["ledger/money.py"]
    assert [f["rule"] for f in drafted.result["findings"]] == ["prerequisite-stripped"] * 2


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"prerequisites": [{"path": "README.md"}]}, "observed in the commit: a file README.md"),
        ({"required_evidence": ["alert"]}, "not cited"),
        ({"command": ["bash", "-c", "make"]}, "is a shell"),
        ({"command": ["make", "gen\u200berate"]}, "printable ASCII"),
        ({"max_blast_radius": {"paths": ["*"], "files": 1, "lines": 1}}, "reaches .github"),
        ({"summary": "Use " + "gh" + "p_" + "FAKE" * 9}, "a secret"),
        ({"run_as": "root"}, "unknown key"),
    ],
)
def test_what_cannot_be_saved_is_refused_after_one_more_try(propose, change, why):
    refused = propose(record(**change))
    assert (refused.code, refused.rules("error")) == (1, {"capability-not-saved"})
    assert why in propose.model.questions[-1].message and why in refused.stdout
    assert not (refused.folder / "capability.json").exists()
    assert propose(record(**change), record()).code == 0


def test_the_reviewer_is_warned_and_decides_once_on_the_digest(cli, propose, cases):
    drafted = propose(record(summary="See https://g\u0456thub.com\u202e"))
    shown = cli("review", "--latest")
    assert shown.rules("warning") == {"hidden-text", "mixed-script-url"}
    assert cli("review", "--latest", "--digest", "0" * 64).rules("error") == {"not-approved"}
    assert approve(cli, drafted, "--reject").code == 0
    assert approve(cli, drafted).rules("error") == {"approval-used"}
    assert cli("gate", "--latest", "--cases", cases).rules("error") == {"not-approved"}


def test_no_step_can_be_skipped_and_no_draft_edited(cli, propose, cases):
    drafted = propose()
    for step in (("gate", "--cases", cases), ("promote",)):
        assert "Nobody has reviewed" in cli(*step, "--latest").stdout
    approve(cli, drafted)
    assert "not passed its gate" in cli("promote", "--latest").stdout
    (drafted.folder / "capability.json").write_text(json.dumps(record(timeout_seconds=9)))
    assert cli("gate", "--latest", "--cases", cases).rules("error") == {"broken-record"}


def test_the_gate_takes_only_cases_that_are_unseen_and_can_fail(cli, propose, repo, cases):
    commit(repo, {"notes/cases.txt": CASES})
    approve(cli, propose())
    commit(repo, {"notes/cases.txt": None})
    assert "could read these cases" in cli("gate", "--latest", "--cases", cases).stderr
    for half in CASES.split("\n\n"):
        cases.write_text(half)
        assert "must show both" in cli("gate", "--latest", "--cases", cases).stderr


@pytest.mark.slow
def test_from_a_proposal_to_a_second_version(cli, propose, repo, cases):
    first = propose()
    approve(cli, first)
    cases.write_text(CASES.replace("has 2", "has 3").replace('["alert"]', '["file"]'))
    failed = cli("gate", "--latest", "--cases", cases)
    assert (failed.code, failed.result["details"]["gate"]["failed"]) == (1, 2)
    assert "has 3" not in failed.stdout and cli("promote", "--latest").code == 1
    cases.write_text(CASES)
    assert cli("gate", "--latest", "--cases", cases).code == 0
    promoted = cli("promote", "--latest")
    assert git(repo, "status", "--porcelain") == ""
    assert cli("list").result["details"]["capabilities"] == []
    merge(repo, promoted)
    assert cli("list").result["details"]["capabilities"] == [promoted.result["details"]]
    assert "promoted already" in cli("promote", "--latest").stderr

    merge(repo, cli("revoke", "stamp", "--reason", "It miscounts."))
    assert "revoked after this review" in cli("promote", first.folder).stderr
    approve(cli, propose())
    cli("gate", "--latest", "--cases", cases)
    again = cli("promote", "--latest").result["details"]
    assert again["version"] == 2 and again["digest"] != promoted.result["details"]["digest"]
    assert [link.kind for link in open_run(first.folder).links[-3:]] == ["decision", "gate", "gate"]


def test_a_revocation_is_a_change_to_merge(cli, repo):
    assert cli("revoke", "stamp", "--reason", "No.").code == 2
    commit(repo, registered(promotion()))
    assert cli("revoke", "stamp", "--reason", " ").code == 2
    merge(repo, cli("revoke", "stamp", "--reason", "It miscounts."))
    assert cli("list").result["details"]["capabilities"][0]["status"] == "revoked"


@pytest.mark.parametrize("content", ["", "[]", "{", '{"id": "x"}'])
def test_a_bad_file_gets_a_clear_error(cli, tmp_path, content):
    (tmp_path / "mine.json").write_text(content)
    ran = cli("propose", "--file", tmp_path / "mine.json")
    assert ran.code == 2 and "mine.json" in ran.stderr


@pytest.mark.engine
@pytest.mark.slow
def test_the_examples_pass_their_gates(cli, tmp_path, monkeypatch):
    project, demos = tmp_path / "pager", ROOT / "src/patchwarden/demos"
    shutil.copytree(demos / "project", project)
    manifest = (project / "pyproject.toml").read_text().replace('"pytest"', '"pytest", "ruff"')
    commit(project, {"pyproject.toml": f"{manifest}[tool.ruff]\n"}, demos / "capability/project")
    monkeypatch.chdir(project)
    for name in ("format", "regenerate"):
        approve(cli, cli("propose", "--file", EXAMPLES / f"{name}.json"))
        gated = cli("gate", "--latest", "--cases", EXAMPLES / f"{name}.cases.toml")
        assert gated.code == 0, gated.stdout
        assert Path(cli("promote", "--latest").folder, "registry.diff").exists()
