import json

import pytest

from patchwarden.cli.main import main
from patchwarden.records.incident import Incident
from tests.support.github.state import TOKEN
from tests.support.repos import commit

FIX = {"total.py": "total = 2\n"}


@pytest.fixture
def deliver(world, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_API_URL", world.github.api_url)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)

    def deliver(*more, name=world.github.name):
        where = ["--repo", str(world.workspace), "--repository", name]
        code = main(["deliver", "--latest", "--json", *where, *more])
        return code, json.loads(capsys.readouterr().out)

    return deliver


def test_twice_gives_one_pull_request_and_one_comment(world, github, deliver):
    world.claim(FIX, Incident(title="From a file"))
    for _ in range(2):
        code, result = deliver("--issue-number", "7")
        [pull], [comment] = github.pulls, github.comments
        assert (code, result["details"]["pull_request_url"]) == (0, pull["html_url"])
    assert (pull["head"]["ref"], comment["issue"]) == ("patchwarden/issue-7", 7)


def test_with_no_issue_there_is_only_the_pull_request(world, github, deliver):
    world.claim(FIX, Incident(title="From a file"))
    assert deliver()[0] == 0
    assert (len(github.pulls), github.comments) == (1, [])


def test_a_base_that_was_never_pushed_is_refused(world, github, deliver):
    commit(world.workspace, {"local.py": "x = 1\n"})
    world.claim(FIX)
    code, result = deliver()
    assert (code, result["findings"][0]["remedy"], github.pulls) == (2, "Push it first.", [])


def test_bad_arguments_reach_no_server(world, github, deliver, monkeypatch):
    world.claim(FIX)
    assert deliver(name="octo/ledger/../x")[0] == 2
    monkeypatch.setenv("GITHUB_TOKEN", "")
    monkeypatch.setenv("GH_TOKEN", "")
    assert (deliver()[0], github.requests) == (2, [])
