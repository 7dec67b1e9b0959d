import json
import shlex

import pytest

from patchwarden.cli.main import main
from tests.support.approvals import REQUIRED
from tests.support.repos import VERDICTS


@pytest.fixture
def command(desk, capsys):
    """The command that `run` prints."""
    given = ["--repo", str(desk.repo), "--issue", str(desk.issue), "--model", desk.model.name]
    assert main(["run", *given, "--max-attempts", "2"]) == 0
    shown = capsys.readouterr().out
    assert "change or add ledger/money.py" in shown and "awaiting_approval" in shown
    [line] = [line for line in shown.split("\n") if "patchwarden approve" in line]
    return shlex.split(line)[1:]


def test_the_printed_command_goes_on_once(command, started, capsys):
    main([*command, "--json"])
    assert json.loads(capsys.readouterr().out)["details"]["decision"]["via"] == "command"
    assert main(command) == 1 and "approval-used" in capsys.readouterr().out
    assert len(started) == 1


def test_latest_is_the_last_proposal_and_a_rejection_needs_no_inputs(command, capsys, tmp_path):
    digest = ["--digest", command[3].upper()]
    assert main([*command, "--issue", str(tmp_path / "missing.md")]) == 2
    assert main(["approve", "--latest", *digest]) == 2
    assert "Give --issue" in capsys.readouterr().err
    assert main(["approve", "--latest", *digest, "--reject"]) == 0
    assert "is rejected" in capsys.readouterr().out


@pytest.mark.parametrize("digest", ["", "abc", "g" * 64])
def test_only_a_whole_digest_is_taken(command, capsys, digest):
    assert main([*command, "--digest", digest]) == 2
    assert "64 characters" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("--config", REQUIRED),
        ("--probes", (VERDICTS / "probes.toml").read_text()),
        ("--evidence", "ERROR the amount is wrong\n"),
    ],
    ids=["config", "probes", "evidence"],
)
def test_an_option_that_is_left_out_is_named(desk, started, capsys, tmp_path, option, content):
    (tmp_path / "given").write_text(content)
    usual = ["--repo", str(desk.repo), "--issue", str(desk.issue), "--model", desk.model.name]
    extra = [option, str(tmp_path / "given")]
    main(["run", *usual, *extra, "--json"])
    digest = json.loads(capsys.readouterr().out)["details"]["digest"]
    command = ["approve", "--latest", "--digest", digest, *usual]
    assert main(command) == 2
    said = capsys.readouterr().err
    assert option in said and "lapsed" not in said
    main([*command, *extra])
    assert len(started) == 1
