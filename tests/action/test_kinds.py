"""Other work than a fix, from the event to the page."""

from pathlib import Path

import pytest

import patchwarden
from patchwarden.cli.main import main
from tests.support.github.models import READ, inputs_for, playing
from tests.support.github.state import TOKEN
from tests.support.github.world import BRANCH
from tests.support.scripted_openai import call, serve
from tests.support.scripts import MONEY

pytestmark = pytest.mark.slow

CI = {".github/workflows/ci.yml": "on: push\n"}


@pytest.fixture
def world(ledger_world):
    return ledger_world


def renaming(old, new):
    return call("edit_file", file_path="/ledger/money.py", old_string=old, new_string=new)


def opened(world, files, **more):
    head = world.push("main", files, to="refs/pull/9/head")
    world.check_out("refs/pull/9/head")
    return world.pull_request(head, **more)


def test_a_revision_keeps_the_kind_of_its_pull_request(world, github):
    with serve(playing(READ, renaming("people < 1", "people <= 0"))) as model:
        step = world.run(world.labelled("patchwarden:refactor"), **inputs_for(model))
    assert (step.ending, step.outputs["grade"]) == (("verified", 0), "suite-checked")
    [pull] = github.pulls
    assert pull["title"].startswith("Refactor: ")

    world.push(BRANCH, {"README.md": "A person was here.\n"})
    with serve(playing(READ, renaming("people <= 0", "not people > 0"))) as model:
        step = world.run(world.commented("/patchwarden revise Reword", pull), **inputs_for(model))
    assert (step.ending, step.report.verified.proof.kind) == (("verified", 0), "refactor")


@pytest.mark.parametrize(
    ("sent", "comments"),
    [({}, 1), ({"sender": "dependabot[bot]"}, 0), ({"home": "stranger/ledger"}, 0)],
)
def test_a_change_to_ci_alone_passes_and_says_that_nothing_was_tested(
    world, github, sent, comments
):
    step = world.run(opened(world, CI, **sent))
    assert (step.ending, len(github.writes)) == (("skipped", 0), comments)
    assert step.report.from_fork == ("home" in sent)
    for page in (step.summary, *(comment["body"] for comment in github.comments)):
        assert "tested nothing" in page and "ci.yml" in page


@pytest.mark.parametrize("more", [{"docs/logo.png": b"\x89PNG\0"}, CI])
def test_what_no_model_may_write_gets_a_verdict_and_no_pull_request(
    world, github, monkeypatch, more
):
    files = {"ledger/money.py": MONEY.replace("people < 1", "people <= 0"), **more}
    step = world.run(opened(world, files))
    assert step.ending == ("verified", 0) and "suite-checked" in github.comments[0]["body"]

    run = Path(step.outputs["run"])
    clone = world.folder / "github.git"
    again = patchwarden.verify(run, replay=True, repo=clone)
    assert (again.outcome, again.kind) == ("verified", "refactor")

    monkeypatch.setenv("GITHUB_API_URL", github.api_url)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    assert main(["deliver", str(run), "--repo", str(clone), "--repository", github.name]) == 1
    assert github.pulls == []
