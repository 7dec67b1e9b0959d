import json
from pathlib import Path

import pytest

from patchwarden.config.load import load_configuration
from patchwarden.errors import InvalidInput
from patchwarden.records.conventions import Conventions
from patchwarden.records.incident import Incident, Revision
from tests.support.github import world as worlds
from tests.support.github.server import Fault
from tests.support.github.world import BRANCH
from tests.support.repos import VERDICTS, git
from tests.support.scripts import RIGHT, fixing, scripted, writing

CONFIG = ".github/patchwarden.toml"
FIX = {"total.py": "total = 2\n"}
TEMPLATE = {".github/pull_request_template.md": "- [x] I have read it"}
TABLE = """[pull_request]
branch_prefix = "bots/fix"
title = "{type}: {title} (#{number})"
sign_off = true
labels = ["bot", "needs review"]
reviewers = ["@alice", "octo/core"]
"""


def message_of(github, branch=BRANCH):
    return github.git("show", "-s", "--format=%B", branch)


def test_the_settings_hold_in_files_and_on_github(world_of):
    world = world_of({CONFIG: TABLE} | TEMPLATE)
    github, result = world.github, world.claim(FIX)
    draft = json.loads(Path(result.run, "outbox/pull-request.json").read_text())
    assert (draft["head"], draft["title"]) == ("bots/fix/issue-7", "fix: The total is wrong (#7)")
    assert (draft["labels"], draft["reviewers"]) == (
        ["bot", "needs review"],
        ["alice", "octo/core"],
    )
    assert "\nSigned-off-by: " in Path(result.run, "outbox/commit-message.txt").read_text()
    for _ in range(2):
        assert world.deliver(result).ending == ("verified", 0)
    [pull] = github.pulls
    assert (pull["head"]["ref"], pull["title"]) == (draft["head"], draft["title"])
    assert [label["name"] for label in pull["labels"]] == draft["labels"]
    assert [user["login"] for user in pull["requested_reviewers"]] == ["alice"]
    assert pull["requested_teams"] == [{"slug": "core"}]
    assert pull["body"].index("your CI waits") < pull["body"].index("- [ ] I have read it")
    trailers = github.git("show", "-s", "--format=%(trailers)", draft["head"])
    assert trailers.endswith("\nSigned-off-by: Bot <bot@example.invalid>")
    assert world.run(world.labelled(), stage="gate").ending == ("skipped", 0)


def test_a_record_chooses_no_setting_and_nothing_is_signed_unasked(world, github, monkeypatch):
    forged = Conventions(branch_prefix="release/", sign_off=True, labels=("merge-me",), title="x")

    def record(run, *_):
        run.log.append("conventions", forged)

    monkeypatch.setattr(worlds, "record_conventions", record)
    assert world.deliver(world.claim(FIX)).ending == ("verified", 0)
    [pull] = github.pulls
    assert (pull["head"]["ref"], pull["title"]) == (BRANCH, "Fix: The total is wrong")
    assert "labels" not in pull and "Signed-off-by" not in message_of(github)


def test_a_reviewer_who_cannot_be_asked_costs_only_a_warning(world_of):
    table = '[pull_request]\nreviewers = ["gone", "alice"]\nsign_off = "Ann <ann@example.invalid>"'
    world = world_of({CONFIG: table})
    assert world.deliver(world.claim(FIX)).ending == ("verified", 0)
    assert [user["login"] for user in world.github.pulls[0]["requested_reviewers"]] == ["alice"]
    assert "could not ask gone" in world.github.comments[-1]["body"]
    assert message_of(world.github).endswith("Signed-off-by: Ann <ann@example.invalid>")


def test_a_revision_knows_the_prefix_and_keeps_what_a_person_ticked(world_of):
    world = world_of({CONFIG: TABLE} | TEMPLATE)
    first = world.claim(FIX)
    world.deliver(first)
    [pull] = world.github.pulls
    pull["body"] = pull["body"].replace("[ ] I have", "[x] I have").replace("\n", "\r\n")
    revision = Revision(tree=first.tree, request="Again")
    second = world.claim({"total.py": "total = 1 + 1\n"}, Incident(title="T", revision=revision))
    event = world.commented("/patchwarden revise Again", pull)
    assert world.deliver(second, event, f"issue-{pull['number']}").ending == ("verified", 0)
    assert second.tree in pull["body"] and "Fixes #7" in pull["body"]
    assert pull["body"].count("I have read it") == pull["body"].count("[x] I have") == 1


def test_a_persons_branch_with_that_prefix_is_not_revised(world_of):
    world = world_of({CONFIG: TABLE})
    world.push("main", FIX, to="bots/fix/issue-7")
    pull = world.github.create_pull(
        {"head": "bots/fix/issue-7", "base": "main", "title": "", "body": ""}
    )
    step = world.run(world.commented("/patchwarden revise Again", pull), stage="gate")
    assert step.ending == ("skipped", 0)


@pytest.fixture
def gitflow(world_of):
    """A shallow checkout of main, whose drafts go into a branch with Conventional Commits."""
    table = '[proof]\nexaminer = false\n[pull_request]\nbase = "develop"\n'
    world = world_of({CONFIG: table}, VERDICTS / "repo")
    tip = world.push("main", {"develop.py": "x = 1\n"}, to="develop")
    for _ in range(6):
        tree = f"{tip}^{{tree}}"
        tip = git(world.github.folder, "commit-tree", tree, "-p", tip, "-m", "feat: add more")
    world.github.git("update-ref", "refs/heads/develop", tip)
    return world


@pytest.mark.parametrize(
    ("faults", "title"),
    [
        ((), "fix: the total is wrong"),
        ((Fault("GET .*r/commits", 403),), "Fix: The total is wrong"),
    ],
)
def test_work_starts_from_the_base_and_follows_its_history(gitflow, tmp_path, faults, title):
    github, tip = gitflow.github, gitflow.github.branches["develop"]
    github.faults += faults
    step = gitflow.run(gitflow.labelled(), model=scripted(tmp_path, fixer=[writing(fixing(RIGHT))]))
    assert step.ending == ("verified", 0)
    assert (github.pulls[0]["base"]["ref"], github.pulls[0]["title"]) == ("develop", title)
    assert github.git("show", "-s", "--format=%P %s", BRANCH) == f"{tip} {title}"


def test_the_three_jobs_agree_on_the_base_though_it_moves(gitflow):
    gate = gitflow.run(gitflow.labelled(), stage="gate")
    gitflow.check_out("develop")
    result = gitflow.claim(FIX)
    gitflow.push("develop", {"later.py": ""})
    gitflow.check_out()
    assert gitflow.deliver(result, ticket=gate.outputs["ticket"]).ending == ("verified", 0)
    assert gitflow.github.pulls[0]["base"]["ref"] == "develop"


@pytest.mark.parametrize("why", ["has no branch develop", "does not say the same"])
def test_a_base_that_is_missing_or_would_lose_the_policy_stops_the_gate(gitflow, why):
    gitflow.push("develop", {CONFIG: None})
    if "no branch" in why:
        git(gitflow.github.folder, "branch", "-D", "develop")
    assert gitflow.run(gitflow.labelled(), stage="gate").code == 2
    assert why in gitflow.github.comments[-1]["body"]


@pytest.mark.parametrize(
    "line",
    [
        *('branch_prefix = ""', 'branch_prefix = "a/../"', 'base = "a b"', 'title = "{titel}"'),
        *('sign_off = "true"', 'reviewers = ["a, b"]', 'labels = [""]'),
    ],
)
def test_a_bad_setting_is_named(tmp_path, line):
    (tmp_path / "c.toml").write_text(f"[pull_request]\n{line}\n")
    with pytest.raises(InvalidInput, match=f"pull_request.{line.split()[0]}: "):
        load_configuration(None, config=tmp_path / "c.toml")


def test_nothing_is_installed_for_a_draft_under_the_prefix(world_of):
    world = world_of({CONFIG: TABLE}, VERDICTS / "repo")
    head = world.push("main", {"requirements.txt": "six\n"}, to="refs/pull/9/head")
    world.check_out("refs/pull/9/head")
    event = world.pull_request(head)
    event[1]["pull_request"]["head"]["ref"] = "bots/fix/issue-7"
    assert "nothing is installed" in world.run(event).summary
