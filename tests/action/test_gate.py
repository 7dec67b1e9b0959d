"""Who may start a run, and which text it gets. With no model set, work ends once that is read."""

import pytest

from tests.support.github.server import Fault
from tests.support.github.state import ACTED, LATER, user
from tests.support.github.world import ISSUE

CONFIG = ".github/patchwarden.toml"


@pytest.mark.parametrize("sender", ["alice", "root"])
def test_a_writer_passes_and_the_status_is_posted(world, github, sender):
    step = world.run(world.labelled(sender=sender), stage="gate")
    assert (step.ending, step.outputs["subject"]) == (("done", 0), "issue-7")
    [status] = github.comments
    assert "working on a fix" in status["body"] and "/actions/runs/42" in status["body"]


@pytest.mark.parametrize("sender", ["triager", "unknown-to-the-api", "renovate[bot]", None])
def test_anyone_else_is_refused_in_silence(world, github, sender):
    github.permissions["renovate[bot]"] = "write"
    for event in (
        world.labelled(sender=sender),
        world.commented("/patchwarden fix", sender=sender),
        world.dispatched("7", sender=sender),
    ):
        step = world.run(event)
        assert (step.ending, step.outputs["ticket"], step.outputs["run"]) == (
            ("skipped", 0),
            "",
            "",
        )
    assert github.writes == []


@pytest.mark.parametrize("status", [401, 403, 502])
def test_a_permission_that_cannot_be_read_is_an_error(world, github, status):
    github.faults.append(Fault("permission", status, times=99))
    assert world.run(world.labelled()).ending == ("error", 3)
    assert github.writes == []


def test_a_bot_passes_only_if_the_trusted_commit_lists_it(world_of):
    world = world_of({CONFIG: '[github]\nallowed_bots = ["Triage"]\n'})
    (world.workspace / CONFIG).write_text('[github]\nallowed_bots = ["other"]\n')
    endings = [
        world.run(world.labelled(sender=sender), stage="gate").outputs["outcome"]
        for sender in ("triage[bot]", "other[bot]", "triage")
    ]
    assert endings == ["done", "skipped", "skipped"]


def test_with_no_token_a_label_runs_with_a_note_and_a_comment_does_not(world, github):
    step = world.run(world.labelled(), github_token="", delivery="")
    assert [found.rule for found in step.report.incident.findings] == ["sender-not-checked"]
    assert "not checked" in step.summary
    step = world.run(world.commented("/patchwarden fix"), github_token="", delivery="")
    assert step.ending == ("skipped", 0)
    assert world.run(world.labelled(), github_token="").ending == ("invalid", 2)
    assert github.requests == []
    step = world.run(world.dispatched("7"), github_token="", delivery="")
    assert step.report.incident.title == world.issue["title"]


def test_a_label_needs_no_more_than_its_issues_number_and_title(world):
    issue = {"number": 1, "title": "Broken"}
    event = "issues", {"action": "labeled", "label": {"name": "patchwarden"}, "issue": issue}
    assert world.run(event, github_token="", delivery="").report.incident.title == "Broken"


def test_only_text_from_before_the_maintainer_acted_is_used(world, github):
    github.remark(ISSUE, "reporter", "before")
    github.remark(ISSUE, None, "by a deleted account")
    github.remark(ISSUE, "stale[bot]", "by a bot")
    github.remark(ISSUE, "reporter", "edited afterwards", updated_at=LATER)
    github.remark(ISSUE, "alice", "/patchwarden fix Look at total.py", at=ACTED)
    github.remark(ISSUE, "reporter", "afterwards", at=LATER)
    world.issue["body"] = None
    event = world.commented("/patchwarden fix Look at total.py")
    world.issue.update(title="Edited", body="Edited")
    incident = world.run(event).report.incident
    assert (incident.title, incident.body) == ("The total is wrong", "")
    assert [(comment.author, comment.body) for comment in incident.comments] == [
        ("reporter", "before"),
        ("ghost", "by a deleted account"),
        ("alice", "Look at total.py"),
    ]


def test_an_issue_edited_after_a_dispatch_is_not_used(world, github):
    event = world.dispatched("7")
    ticket = world.run(event, stage="gate").outputs["ticket"]
    world.issue.update(body="Edited while the job was queued", updated_at=LATER)
    step = world.run(event, stage="work", ticket=ticket)
    assert (step.ending, step.report.incident) == (("skipped", 0), None)
    assert world.run(event, stage="gate").ending == ("skipped", 0)


def test_one_job_takes_many_issues_in_turn_and_a_bad_one_stops_no_other(world, github):
    github.issues |= {8: {"title": "Another"}, 9: {"title": "A pull", "pull_request": {}}}
    step = world.run(world.dispatched("404, 7, 9, 8"))
    assert len(step.outputs["records"].split("\n")) == 2
    assert [comment["issue"] for comment in github.comments] == [7, 8]
    assert "has no issue 404" in step.summary and "9 is a pull request" in step.summary


def test_three_jobs_are_told_to_put_many_issues_in_a_matrix(world):
    step = world.run(world.dispatched("7, 8"), stage="gate")
    assert step.ending == ("invalid", 2) and "matrix" in step.summary


@pytest.mark.parametrize("stage", ["work", "deliver"])
@pytest.mark.parametrize("ticket", ["", f'{{"subject": "issue-8", "acted_at": "{ACTED}"}}'])
def test_no_stage_runs_without_the_gates_ticket(world, github, stage, ticket):
    assert world.run(world.labelled(), stage=stage, ticket=ticket).ending == ("invalid", 2)
    assert github.requests == []


def test_the_work_job_and_file_delivery_write_nothing(world, github):
    ticket = world.run(world.labelled(), stage="gate", delivery="file").outputs["ticket"]
    assert world.run(world.labelled(), stage="work", ticket=ticket).outputs["record-digest"]
    assert "Nothing was sent" in world.run(world.labelled(), delivery="file").summary
    assert github.writes == []


def test_a_strangers_copy_of_the_marker_is_not_taken_for_the_status(world, github):
    github.identity = user("owner-of-a-personal-token")
    planted = github.remark(ISSUE, "mallory", "<!-- patchwarden:status -->\nmine")
    for _ in range(2):
        world.run(world.labelled())
    assert planted["body"].endswith("mine") and len(github.comments) == 2
    assert github.requests.count(("GET /user", None)) == 2


def test_a_missing_checkout_is_explained_in_the_comment(world, github):
    world.workspace = world.folder / "empty"
    assert world.run(world.labelled()).ending == ("invalid", 2)
    assert "actions/checkout" in github.comments[0]["body"]


@pytest.mark.parametrize(
    "changes",
    [
        {"conclusion": "success"},
        {"event": "pull_request"},
        {"head_branch": "Main"},
        {"head_repository": {"full_name": "mallory/ledger"}},
        {"head_repository": None},
    ],
)
def test_only_a_failure_on_our_own_default_branch_is_taken(world_of, changes):
    world = world_of({CONFIG: "[github]\nfix_failed_runs = true\n"})
    assert world.run(world.failed_run(), stage="gate").ending == ("done", 0)
    assert world.run(world.failed_run(**changes), stage="gate").ending == ("skipped", 0)


@pytest.mark.parametrize("status", [403, 410, 502])
def test_a_failed_run_goes_on_without_a_log_that_cannot_be_had(world_of, status):
    world = world_of({CONFIG: "[github]\nfix_failed_runs = true\n"})
    world.github.logs[1] = "FAILED test_total"
    world.github.faults.append(Fault("/logs", status, times=99))
    assert world.run(world.failed_run()).report.incident.evidence == ()


def test_failed_runs_are_opt_in(world):
    step = world.run(world.failed_run())
    assert step.ending == ("skipped", 0) and "fix_failed_runs" in step.summary
