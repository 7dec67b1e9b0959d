"""All three stages in one process, with a scripted model."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from patchwarden.host.files import scratch_folder
from patchwarden.host.scope import OWNER_LABEL
from patchwarden.runs.chain import Start, open_run
from tests.support.github.models import (
    ADD_TEST,
    BUG,
    EDIT,
    FIXED,
    READ,
    TEST,
    inputs_for,
    playing,
)
from tests.support.github.state import TOKEN
from tests.support.github.world import BRANCH
from tests.support.repos import ROOT, VERDICTS
from tests.support.scripted_openai import ApiError, call, say, serve

pytestmark = pytest.mark.slow


@pytest.fixture
def world(ledger_world):
    return ledger_world


@pytest.mark.engine
def test_a_label_gives_a_draft_and_a_revision_adds_to_it(world, github):
    base = github.branches["main"]
    with serve(playing(READ, EDIT, ADD_TEST)) as model:
        step = world.run(world.labelled(), **inputs_for(model))
    assert (step.ending, step.outputs["grade"]) == (("verified", 0), "self-tested")
    [pull], first = github.pulls, github.branches[BRANCH]
    assert TOKEN not in json.dumps(model.requests)

    world.push("main", {"tests/test_later.py": "def test_later():\n    assert False\n"})
    world.check_out()
    github.remark(pull["number"], "root", "Try small debits", into=github.review_comments)
    more = TEST.replace("-12.34", "-0.05").replace("-1234", "-5")
    with serve(
        playing(call("write_file", file_path="/tests/test_small.py", content=more))
    ) as model:
        event = world.commented("/patchwarden revise One more test", pull)
        step = world.run(event, **inputs_for(model))
    assert (step.ending, step.report.base.commit) == (("verified", 0), base)
    assert "Try small debits" in json.dumps(model.requests[0])
    assert len(step.report.verified.proof.red) == 2
    assert github.git("diff", "--name-only", first, BRANCH) == "tests/test_small.py"
    assert (github.git("rev-parse", f"{BRANCH}^"), len(github.pulls)) == (first, 1)


def test_failing_tests_get_one_pull_request_and_none_get_no_model(world, github):
    world.push("main", {"tests/test_text.py": None})  # It holds an old failure.
    world.check_out()
    github.logs[1] = "2020-01-02T12:00:00Z FAILED tests/test_debit.py::test_debit - from the log\n"
    with serve(playing(READ, EDIT)) as model:
        unreproduced = world.run(world.failed_run(), **inputs_for(model))
        assert unreproduced.outputs["outcome"] in ("declined", "skipped") and not model.requests
        world.push("main", {"tests/test_debit.py": TEST})
        world.check_out()
        assert world.run(world.failed_run(), **inputs_for(model)).ending == ("verified", 0)
        assert "from the log" in json.dumps(model.requests[0])
        github.pulls[0]["state"], asked = "closed", len(model.requests)
        assert world.run(world.failed_run(), **inputs_for(model)).ending == ("skipped", 0)
    assert (len(model.requests), len(github.pulls), github.comments) == (asked, 1, [])


def test_a_pull_request_is_checked_under_its_bases_policy(world, github):
    source = (VERDICTS / "repo/ledger/money.py").read_text().replace(BUG, FIXED)
    honest = {"ledger/money.py": source, "tests/test_debit.py": TEST}
    head = world.push("main", honest, to="refs/pull/9/head")
    world.check_out("refs/pull/9/head")
    step = world.run(world.pull_request(head, "stranger/ledger", sender="stranger"))
    assert (step.ending, github.writes) == (("verified", 0), [])
    assert "verified this patch" in step.summary

    world.push("main", {"strict.toml": '[policy]\nprotected = ["ledger/"]\n'})
    head = world.push("main", honest | {"strict.toml": ""}, to="refs/pull/9/head")
    world.check_out("refs/pull/9/head")
    assert world.run(world.pull_request(head), config="strict.toml").ending == ("rejected", 1)
    assert "ledger/money.py" in github.comments[0]["body"] and github.pulls == []


def test_nothing_is_installed_for_a_pull_request_of_our_own(world):
    head = world.push("main", {"requirements.txt": "six\n"}, to="refs/pull/9/head")
    world.check_out("refs/pull/9/head")
    event = world.pull_request(head)
    event[1]["pull_request"]["head"]["ref"] = "patchwarden/issue-7"
    step = world.run(event)
    assert step.ending == ("skipped", 0)
    assert "nothing is installed" in step.summary


def test_a_model_error_is_red_and_leaves_a_comment(world, github):
    def refuse(request):
        raise ApiError(401, "Incorrect API key: model-key-0123")

    with serve(refuse) as model:
        step = world.run(world.labelled(), **inputs_for(model))
    [comment] = github.comments
    assert step.ending == ("error", 3) and "provider-error" in comment["body"]
    assert "model-key-0123" not in comment["body"] + step.summary


@pytest.mark.engine
def test_a_missing_engine_is_red_and_leaves_a_comment(world, github, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with serve(playing(READ, EDIT, ADD_TEST)) as model:
        assert world.run(world.labelled(), **inputs_for(model)).ending == ("error", 3)
    assert "engine-error" in github.comments[0]["body"]


@pytest.mark.engine
def test_a_cancelled_job_cleans_up_and_says_so(world, github):
    asked, over = threading.Event(), threading.Event()

    def hang(request):
        asked.set()
        over.wait(300)
        return say("Too late.")

    with serve(hang) as model:
        variables = world.variables(world.labelled(), **inputs_for(model))
        command = [sys.executable, ROOT / "entrypoint.py"]
        with subprocess.Popen(command, env=os.environ | variables) as process:
            assert asked.wait(300)
            process.send_signal(signal.SIGINT)
            step = world.step(process.wait(120), variables)
        over.set()
    assert step.ending == ("error", 3) and "cancelled" in github.comments[0]["body"]
    [start] = open_run(Path(step.outputs["run"])).all("start", Start)
    left = ["docker", "ps", "--all", "--quiet", f"--filter=label={OWNER_LABEL}={start.owner}"]
    assert subprocess.check_output(left) == b"" and not scratch_folder(start.owner).exists()
