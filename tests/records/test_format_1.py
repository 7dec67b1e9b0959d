"""Runs as the first release stored them. Never record these again to get a test to pass."""

import shutil

import pytest

import patchwarden
from patchwarden.admin.report import write_page
from patchwarden.host.git import git
from patchwarden.records.result import Result, RunReport
from patchwarden.records.review import Plan
from patchwarden.runs.chain import open_run
from tests.support.repos import DATA

STORED = DATA / "format-1"


def holds(new, old):
    """Say whether all that was stored is still there; later fields may have joined it."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_fix_still_verifies():
    digest = "d57c9460fc95b77229fe8c7f1d9361f1ce83a87c3972007c5ecf9146d52f92ea"
    result = patchwarden.verify(STORED / "run", digest=digest)
    assert (result.outcome, result.grade, result.attempts) == ("verified", "cross-checked", 2)
    assert result.tree == "b6931bae5c304a2aaf77320af27936e6b427a667"


def test_a_fix_still_replays(tmp_path):
    repo = shutil.copytree(STORED / "base", tmp_path / "base")
    author = {"NAME": "Patchwarden demo", "EMAIL": "demo@example.invalid"}
    author["DATE"] = "2026-01-01T00:00:00Z"
    env = {f"GIT_{who}_{key}": author[key] for who in ("AUTHOR", "COMMITTER") for key in author}
    for command in (("init",), ("add", "--all"), ("commit", "--message=Add the pager")):
        git(repo, *command, env=env)
    result = patchwarden.verify(STORED / "demo", replay=True, repo=repo)
    assert (result.outcome, result.grade) == ("verified", "cross-checked"), result.findings
    assert result.tree == "b6931bae5c304a2aaf77320af27936e6b427a667"


@pytest.mark.parametrize("name", ["run", "demo", "review"])
def test_it_opens_whole(name, tmp_path):
    run = open_run(STORED / name)
    (stored,) = [link.data for link in run.links if link.kind == "story"]
    assert holds(run.last("story", RunReport).model_dump(mode="json"), stored)
    assert Result.model_validate_json(run.read("result.json")).exit_code == 0
    page = write_page(shutil.copytree(STORED / name, tmp_path / name), None)
    assert run.sealed_head in page.read_text()


def test_a_review_plan_opens():
    plan = Plan.model_validate_json(open_run(STORED / "review").read("plan.json"))
    assert [(task.file_path, task.review_type) for task in plan.tasks] == [("auth.py", "security")]
