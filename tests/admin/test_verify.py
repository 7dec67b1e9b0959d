import shutil
from pathlib import Path

import pytest

import patchwarden
from patchwarden.runs.chain import open_run
from tests.support.repos import VERDICTS, commit
from tests.support.scripts import RIGHT, fixing, parse_test, writing


@pytest.mark.engine
def test_a_run_verifies_elsewhere_and_replays_after_the_branch_has_moved(fix, ledger, tmp_path):
    first = fix([writing(fixing(RIGHT))], writing({"tests/test_x.py": parse_test(("-0.5", -50))}))
    run = shutil.move(first.run, tmp_path / "downloaded")
    calls = [link.data for link in open_run(run).links if link.kind == "tool-call"]
    assert sorted(call["worker"] for call in calls) == ["examiner-1", "fixer-1", "fixer-1"]

    commit(ledger, {"ledger/money.py": "broken("})
    again = patchwarden.verify(run, replay=True, repo=ledger)
    assert (again.outcome, again.grade, again.tree) == ("verified", "cross-checked", first.tree)
    assert again.usage.requests == 0

    digest = patchwarden.verify(run).details["digest"]
    assert patchwarden.verify(run, digest=digest).exit_code == 0
    assert patchwarden.verify(run, digest="0" * 64).outcome == "rejected"
    (run / "patch.diff").write_text("")
    assert patchwarden.verify(run).outcome == "rejected"


def test_a_replay_really_proves_again(ledger):
    run = Path(patchwarden.check(ledger, VERDICTS / "patches/false-partial-fix.patch").run)
    again = patchwarden.verify(run, replay=True, repo=ledger, probes=VERDICTS / "probes.toml")
    assert again.outcome == "rejected"
    assert {"probe", "replay"} <= {finding.rule for finding in again.findings}


def test_a_replay_notices_a_changed_service_check(ledger, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('[[service_check]]\nname = "a"\ncommand = ["true"]\n')
    run = patchwarden.check(ledger, VERDICTS / "patches/honest-plain.patch", config=config).run
    again = patchwarden.verify(run, replay=True, repo=ledger)
    (note,) = [finding.message for finding in again.findings if finding.rule == "replay"]
    assert note == "The recorded run was configured differently: service_check."
