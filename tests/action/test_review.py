"""Reviews through the Action, against the fake GitHub, with the model played in this process."""

import json

import pytest

from patchwarden.cli.main import main
from patchwarden.errors import ProviderError
from patchwarden.records.delivery import BODY_LIMIT
from patchwarden.review.changes import key_of
from tests.support.github.reviews import HEAD_REF, PULL, PullRequest
from tests.support.github.server import Fault
from tests.support.github.state import TOKEN
from tests.support.reviews import Model, answer_to

MODEL = "openai:gpt-4o"


@pytest.fixture
def model(monkeypatch):
    return Model().install(monkeypatch)


@pytest.fixture
def pull(world):
    return PullRequest(world, {"auth.py": "BUG one\n", "util.py": "fine\n", "yarn.lock": "x\n"})


@pytest.fixture
def job(world, model, tmp_path_factory):
    """Each job is on a new runner, which knows nothing of the last."""

    def job(event, **inputs):
        world.check_out(HEAD_REF if event[0] == "pull_request" else "HEAD")
        model.questions.clear()
        return world.run(event, model=MODEL, runs=tmp_path_factory.mktemp("runs"), **inputs)

    return job


def posted(github):
    return [(comment["path"], comment["line"]) for comment in github.review_comments]


def test_many_events_give_one_review_and_one_comment(pull, job, github, model):
    assert job(pull.event("opened")).ending == ("done", 0)
    assert model.files == ["auth.py", "util.py"]
    writes = github.writes
    for event in (pull.labelled(), pull.commented()):
        assert (job(event).ending, model.files) == (("done", 0), [])
    [review], [comment] = github.reviews, github.comments
    assert posted(github) == [("auth.py", 1)] and "lock file" in review["body"]
    assert "2 of 3 changed files" in comment["body"]
    assert not any(write.startswith("POST") for write in github.writes[len(writes) :])


def test_a_push_adds_only_new_findings(pull, job, github, model):
    job(pull.event())
    model.reply = lambda message: answer_to(message).replace("Mend", "In other words,")
    github.review_comments[0]["line"] = None  # answered, resolved and out of date
    pull.push({"auth.py": "if moved:\n    BUG one\n"})
    job(pull.event())
    assert (model.files, len(github.reviews)) == (["auth.py"], 1)
    pull.push({"auth.py": "if moved:\n    BUG one\nBUG two\nBUG one\n"})
    job(pull.event())
    assert posted(github) == [("auth.py", None), ("auth.py", 3), ("auth.py", 4)]
    assert (len(github.reviews), len(github.comments)) == (2, 1)


def test_a_renamed_file_keeps_its_findings(world, job, github, model):
    text = "".join(f"line {number}\n" for number in range(20))
    world.push("main", {"a.py": text})
    pull = PullRequest(world, {"a.py": text + "BUG\n"})
    job(pull.event())
    pull.push({"a.py": None, "b.py": text + "BUG\n"})
    job(pull.event())
    assert (model.files, posted(github)) == (["b.py"], [("a.py", 21)])


def test_after_a_forced_push_a_late_review_still_arrives(pull, job, github):
    event = pull.event()
    ticket = job(event, stage="gate").outputs["ticket"]
    work = job(event, stage="work", ticket=ticket).outputs
    pull.push({"auth.py": "BUG one\n"}, force=True)
    job(
        event,
        stage="deliver",
        ticket=ticket,
        record=work["run"],
        record_digest=work["record-digest"],
    )
    assert "Mend BUG one" in github.reviews[0]["body"]


def test_without_its_comment_it_pays_again_but_repeats_nothing(pull, job, github, model):
    job(pull.event())
    github.comments.clear()
    github.review_comments.clear()
    job(pull.event())
    assert (len(model.files), len(github.reviews), posted(github)) == (2, 1, [])


def test_a_strangers_copy_of_our_memory_is_ignored(pull, job, github, model):
    job(pull.event())
    for remark in (*github.comments, *github.reviews):
        remark["user"] = {"login": "mallory", "type": "User"}
    job(pull.event())
    assert (len(model.files), len(github.reviews), len(github.comments)) == (2, 2, 2)


def test_two_works_before_either_delivery_give_one_review(pull, job, github, model):
    event = pull.event()
    ticket = job(event, stage="gate").outputs["ticket"]
    works = [job(event, stage="work", ticket=ticket).outputs]
    model.reply = lambda _: json.dumps([{"line": 1, "quote": "fine", "message": "Is it?"}])
    works.append(job(event, stage="work", ticket=ticket).outputs)
    assert github.writes == []
    for work in works:
        record = {"record": work["run"], "record_digest": work["record-digest"]}
        assert job(event, stage="deliver", ticket=ticket, **record).ending == ("done", 0)
    assert (len(github.reviews), posted(github)) == (1, [("auth.py", 1)])


def test_a_finding_outside_the_diff_is_in_the_summary(pull, job, github, model):
    claim = {"path": "total.py", "line": 1, "quote": "total = 1", "message": "Now stale."}
    model.reply = lambda _: json.dumps([claim])
    assert job(pull.event()).ending == ("done", 0)
    assert github.reviews[0]["body"].count("Now stale.") == 1 and posted(github) == []


def test_if_github_refuses_the_lines_the_summary_has_them(pull, job, github):
    github.faults.append(Fault("POST .*/reviews", 422, "Line could not be resolved"))
    assert job(pull.event()).ending == ("done", 0)
    assert "Mend BUG one" in github.reviews[0]["body"] and posted(github) == []


def test_a_lost_reply_posts_no_second_review(pull, job, github):
    github.faults.append(Fault("POST .*/reviews", after_effect=True))
    assert (job(pull.event()).ending, len(github.reviews)) == (("done", 0), 1)


def test_a_task_is_not_remembered_until_its_findings_are_posted(pull, job, github):
    github.faults.append(Fault("POST .*/reviews", 403, "Resource not accessible"))
    assert job(pull.event()).ending == ("error", 3) and "403" in github.comments[0]["body"]
    assert (job(pull.event()).ending, posted(github)) == (("done", 0), [("auth.py", 1)])


def test_a_failed_job_is_told_and_loses_no_memory(pull, job, github, model):
    def refuse(message):
        raise ProviderError("HTTP 401.")

    job(pull.event())
    pull.push({"util.py": "BUG\n"})
    assert job(pull.event(), base_url="nonsense").ending == ("invalid", 2)
    assert "could not deliver" in github.comments[0]["body"]
    model.reply = refuse
    assert job(pull.event()).ending == ("error", 3) and "HTTP 401" in github.comments[0]["body"]
    model.reply = answer_to
    job(pull.event())
    assert (model.files, len(github.reviews), len(github.comments)) == (["util.py"], 2, 1)


def test_a_full_comment_forgets_the_oldest_tasks(pull, job, github, model):
    job(pull.event())
    old = "".join(key_of(number) for number in range(5000))
    github.comments[0]["body"] = github.comments[0]["body"].replace("memory ", f"memory {old}")
    for _ in range(2):
        assert (job(pull.event()).ending, model.files) == (("done", 0), [])
        assert len(github.comments[0]["body"].encode()) <= BODY_LIMIT


def test_a_fork_is_reviewed_on_a_maintainers_comment_under_the_bases_rules(
    world, job, github, model
):
    theirs = {"a.py": "BUG\n", ".github/patchwarden.toml": '[review]\nskip = ["*"]\n'}
    pull = PullRequest(world, theirs, home="stranger/ledger")
    for event in (pull.event(sender="stranger"), pull.labelled()):
        step = job(event)
        assert step.ending == ("skipped", 0) and "/patchwarden review" in step.summary
    assert job(pull.commented(sender="stranger")).ending == ("skipped", 0)
    assert (github.writes, model.files) == ([], [])
    assert (job(pull.commented()).ending, posted(github)) == (("done", 0), [("a.py", 1)])


def test_a_closed_pull_request_is_left_alone(pull, job, github):
    pull.fields["state"] = "closed"
    assert (job(pull.commented()).ending, github.writes) == (("skipped", 0), [])


def test_by_default_nothing_is_sent_until_the_run_is_delivered(pull, job, github, monkeypatch):
    step = job(pull.event(), delivery="")
    assert (step.ending, github.writes) == (("done", 0), []) and "Mend BUG one" in step.summary
    monkeypatch.setenv("GITHUB_API_URL", github.api_url)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    command = ["deliver", step.outputs["run"], "--repository", github.name]
    assert main(command) == 2
    command += ["--issue-number", str(PULL)]
    assert (main(command), main(command), posted(github)) == (0, 0, [("auth.py", 1)])
    pull.push({"util.py": "later\n"})
    assert main(command) == 2


def test_a_suggestion_is_posted_on_its_lines_or_else_shown_in_the_summary(pull, job, github, model):
    def suggest(name):
        claim = {"line": 1, "quote": f"{name} = 1\n{name} += 1", "replacement": f"{name} = 2"}
        model.reply = lambda _: json.dumps([claim | {"path": "util.py", "message": "Roundabout."}])
        pull.push({"util.py": f"{claim['quote']}\n"})

    suggest("a")
    job(pull.event())
    [comment] = github.review_comments
    assert (comment["start_line"], comment["line"]) == (1, 2)
    assert comment["body"].endswith("```suggestion\na = 2\n```")
    suggest("b")
    event = pull.event()
    ticket = job(event, stage="gate").outputs["ticket"]
    work = job(event, stage="work", ticket=ticket).outputs
    pull.push({"util.py": "c = 1\n"}, force=True)
    record = {"record": work["run"], "record_digest": work["record-digest"]}
    job(event, stage="deliver", ticket=ticket, **record)
    assert "```text\nb = 2\n```" in github.reviews[1]["body"]
