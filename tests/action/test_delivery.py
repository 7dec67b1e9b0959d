import json
import time
from pathlib import Path

import pytest

from patchwarden.host.repository import EXECUTABLE, FILE, Entry
from patchwarden.host.secrets import Secrets
from patchwarden.records.incident import Incident, Revision
from patchwarden.runs.chain import open_run
from patchwarden.runs.store import resume_run
from tests.support.github.server import Fault
from tests.support.github.world import BRANCH, ISSUE
from tests.support.repos import base_of, commit, git

FIX = {"total.py": "total = 2\n"}
OTHER_FIX = {"total.py": "total = 1 + 1\n"}
STEPS = ("git/blobs", "git/trees", "git/commits", "git/refs", "pulls", "comments")


def assert_delivered_once(github, result):
    [pull], [status] = github.pulls, github.comments
    assert set(github.branches) == {github.default_branch, BRANCH}
    assert github.git("rev-parse", f"{BRANCH}^{{tree}}") == result.tree
    assert (pull["draft"], pull["base"]["ref"]) == (True, github.default_branch)
    assert pull["html_url"] in status["body"]


def assert_nothing_pushed(github, reason):
    assert (list(github.branches), github.pulls) == (["main"], [])
    assert reason in github.comments[-1]["body"]


def test_the_commit_holds_the_verified_tree_byte_for_byte(world_of):
    world = world_of({"tool": "x\n", "run.py": "x = 1\n"})
    (world.workspace / "run.py").chmod(0o755)
    world.github.git("fetch", "--update-shallow", commit(world.workspace), "HEAD:main")

    def edits(repository):
        text = Entry(FILE, repository.store(b"# coding: latin-1\r\nx = '\xe9'\r\n"))
        script = Entry(EXECUTABLE, repository.store(b"x = 2\n"))
        changed = {"old.py": None, "tool": None, "tool/café 1.py": text, "run.py": script}
        return repository.edit(base_of(repository).tree, changed)

    result = world.claim(edits)
    step = world.deliver(result)
    assert step.ending == ("verified", 0)
    assert step.outputs["pull-request-url"] == world.github.pulls[0]["html_url"]
    assert_delivered_once(world.github, result)
    kinds = [link.kind for link in open_run(Path(result.run)).links if link.sealed]
    assert kinds == ["intent", "intent", "intent", "delivery"]


@pytest.mark.parametrize("name", ["trunk", "release/1.x", "a#b%41&c+d", "größe", "$(id);'x'"])
def test_any_default_branch_works(world_of, name):
    world = world_of({"total.py": ""}, default_branch=name)
    result = world.claim(FIX)
    assert world.deliver(result).ending == ("verified", 0)
    assert_delivered_once(world.github, result)


@pytest.mark.parametrize("after_effect", [False, True])
@pytest.mark.parametrize("step", STEPS)
def test_one_502_at_any_step_changes_nothing(world, github, step, after_effect):
    github.faults.append(Fault(f"POST .*/{step}", after_effect=after_effect))
    result = world.claim(FIX)
    assert world.deliver(result).ending == ("verified", 0)
    assert github.faults[0].times == 0
    assert_delivered_once(github, result)


@pytest.mark.slow
def test_a_job_cut_off_after_any_request_is_finished_by_a_re_run(world_of):
    for served in range(99):
        world = world_of({"total.py": ""})
        outage = Fault(".", times=999, spare=served)
        world.github.faults.append(outage)
        result = world.claim(FIX)
        ending = world.deliver(result).ending
        if outage.times == 999:
            break
        assert ending == ("error", 3)
        world.github.faults.clear()
        assert world.deliver(result).ending == ("verified", 0)
        assert_delivered_once(world.github, result)
    assert served > len(STEPS)


def test_the_same_event_again_calls_no_model_and_repairs_the_comment(world, github):
    result = world.claim(FIX)
    world.deliver(result)
    said, writes = github.comments[0]["body"], len(github.writes)
    again = world.run(world.labelled())
    assert (again.ending, again.outputs["run"]) == (("skipped", 0), "")
    assert again.outputs["pull-request-url"] == github.pulls[0]["html_url"]
    assert (github.comments[0]["body"], len(github.writes)) == (said, writes)
    github.comments[0]["body"] = "<!-- patchwarden:status -->\nworking"
    world.run(world.labelled())
    assert_delivered_once(github, result)


def test_two_gates_at_once_end_with_one_comment(world, github):
    for _ in range(2):
        github.remark(ISSUE, "github-actions[bot]", "<!-- patchwarden:status -->\nworking")
    result = world.claim(FIX)
    world.deliver(result)
    assert_delivered_once(github, result)


def test_the_status_is_found_on_a_later_page(world, github):
    for _ in range(5):
        github.remark(ISSUE, "reporter", "Any news?")
    world.run(world.labelled(), stage="gate")
    world.deliver(world.claim(FIX))
    assert len(github.comments) == 6 and "verified a fix" in github.comments[-1]["body"]


@pytest.mark.parametrize("state", ["open", "closed"])
def test_a_persons_commit_is_never_overwritten(world, github, state):
    world.deliver(world.claim(FIX))
    theirs = world.push(BRANCH, {"notes.py": "mine = 1\n"})
    github.pulls[0]["state"] = state
    step = world.deliver(world.claim(OTHER_FIX))
    assert (github.branches[BRANCH], len(github.pulls)) == (theirs, 1)
    assert step.code == (0 if state == "open" else 3)
    expected = "left as it is" if state == "open" else "must not replace"
    assert expected in github.comments[0]["body"]


def test_a_branch_left_by_a_closed_pull_request_moves_forward_to_the_new_base(world, github):
    world.deliver(world.claim(FIX))
    old, github.pulls[0]["state"] = github.branches[BRANCH], "closed"
    base = world.push("main", {"new.py": "x = 1\n"})
    world.check_out()
    assert world.deliver(world.claim(OTHER_FIX)).ending == ("verified", 0)
    assert github.git("show", "-s", "--format=%P", BRANCH) == f"{old} {base}"
    assert github.git("diff", "--name-only", f"main...{BRANCH}") == "total.py"


def test_when_the_base_has_moved_on_the_verified_commit_is_named(world, github):
    verified = github.branches["main"]
    world.push("main", {"new.py": "x = 1\n"})
    world.deliver(world.claim(FIX))
    assert github.git("rev-parse", f"{BRANCH}^") == verified
    for text in (github.pulls[0]["body"], github.comments[0]["body"]):
        assert "has moved on" in text and f"verified on {verified}" in text


def test_a_base_outside_the_branchs_history_is_refused(world, github):
    world.push("main", {"theirs.py": "x = 1\n"}, to="refs/pull/1/head")
    world.check_out("refs/pull/1/head")
    assert world.deliver(world.claim(FIX)).ending == ("invalid", 2)
    assert_nothing_pushed(github, "not in the history")


@pytest.mark.parametrize(
    ("status", "said", "remedy"),
    [
        (403, "GitHub Actions is not permitted to create pull requests", "Allow GitHub Actions"),
        (422, "Draft pull requests are not supported in this repository", "opens no other kind"),
    ],
)
def test_a_refused_draft_leaves_the_setting_and_a_link(world, github, status, said, remedy):
    github.faults.append(Fault("POST .*/pulls", status, said))
    assert world.deliver(world.claim(FIX)).ending == ("error", 3)
    assert github.pulls == [] and github.writes.count("POST /repos/octo/ledger/pulls") == 1
    link = f"{github.server_url}/octo/ledger/compare/main...{BRANCH}"
    assert link in github.comments[0]["body"] and remedy in github.comments[0]["body"]
    result = world.claim(OTHER_FIX)
    world.deliver(result)
    assert_delivered_once(github, result)


def test_with_no_issue_to_comment_on_the_summary_has_the_link(world, github):
    github.faults.append(Fault("POST .*/pulls", 403, "Resource not accessible"))
    result = world.claim(FIX, Incident(kind="ci", title="CI fails", failing=("test_a",)))
    step = world.deliver(result, world.failed_run(), "failed-run")
    assert step.ending == ("error", 3) and "/compare/main...patchwarden/ci-" in step.summary


def test_one_jobs_summary_begins_with_how_it_ended(world, github):
    github.faults.append(Fault("PATCH .*/comments", 403, "It is locked"))
    step = world.run(world.labelled())  # The work alone ends `invalid`, as no model is set.
    assert step.ending == ("error", 3) and step.summary.startswith("## Patchwarden: error\n")
    assert step.summary.index("It is locked") < step.summary.index("No model is set")


def test_the_last_comment_still_leads_to_the_workflow_run(world, github):
    for deliver in (
        lambda: world.run(world.labelled()),
        lambda: world.deliver(world.claim(FIX), record_digest="0" * 64),
        lambda: world.deliver(world.claim(FIX)),
    ):
        deliver()
        assert github.comments[0]["body"].endswith("/octo/ledger/actions/runs/42)")


def test_a_bug_in_delivery_still_leaves_a_comment(world, github, monkeypatch):
    monkeypatch.setattr("patchwarden.verifier.verifier.judge", None)
    assert world.deliver(world.claim(FIX)).ending == ("error", 3)
    assert_nothing_pushed(github, "This is a bug")


def test_a_pull_request_from_the_owners_fork_is_not_taken_for_ours(world, github):
    world.deliver(world.claim(FIX))
    github.pulls[0]["head"]["repo"] = {"full_name": "octo/ledger-fork"}
    event = world.commented("/patchwarden fix anyway")
    assert world.run(event, stage="gate").ending == ("done", 0)


def test_a_branch_that_blocks_our_prefix_is_named(world, github):
    github.git("branch", "patchwarden", "main")
    assert world.deliver(world.claim(FIX)).ending == ("error", 3)
    assert "The branch `patchwarden` keeps" in github.comments[0]["body"]


@pytest.mark.parametrize(
    ("status", "said", "headers", "wait"),
    [
        (403, "Slow down", {"Retry-After": 7}, 7),
        (429, "Too many requests", {"Retry-After": 9}, 9),
        (429, "Too many requests", {}, 60),
        (403, "You have exceeded a secondary rate limit", {}, 60),
    ],
)
def test_a_rate_limit_is_waited_out(world, github, waits, status, said, headers, wait):
    github.faults.append(Fault("POST .*/pulls", status, said, headers))
    result = world.claim(FIX)
    world.deliver(result)
    assert waits == [wait]
    assert_delivered_once(github, result)


def test_a_rate_limit_that_lasts_an_hour_is_an_error(world, github, waits):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3600}
    github.faults.append(Fault("POST .*/git/", 403, "API rate limit exceeded", headers))
    assert world.deliver(world.claim(FIX)).ending == ("error", 3)
    assert waits == []
    assert_nothing_pushed(github, "rate limit")


def test_no_ref_is_made_for_a_tree_that_differs(world, github, monkeypatch):
    real = github.git
    base_tree = real("rev-parse", "main^{tree}")
    monkeypatch.setattr(
        github, "git", lambda *a, **k: base_tree if "write-tree" in a else real(*a, **k)
    )
    assert world.deliver(world.claim(FIX)).ending == ("error", 3)
    assert_nothing_pushed(github, "was verified")


def test_a_rewritten_record_does_not_pass_for_the_original(world, github):
    digest = open_run(Path(world.claim(FIX).run)).sealed_head
    other = world.claim(OTHER_FIX)
    assert world.deliver(other, record_digest=digest).ending == ("rejected", 1)
    assert_nothing_pushed(github, "not the one")
    digest = open_run(Path(other.run)).sealed_head
    Path(other.run, "patch.diff").write_text("")
    assert world.deliver(other, record_digest=digest).ending == ("rejected", 1)
    assert_nothing_pushed(github, "was changed")


def test_a_story_added_after_the_seal_has_no_say(world, github):
    result, other = world.claim(FIX), open_run(Path(world.claim(OTHER_FIX).run))
    report = next(link.data for link in other.links if link.kind == "story")
    with resume_run(Path(result.run), Secrets()) as log:
        log.append("story", report, {"patch.diff": other.read("patch.diff")})
    assert world.deliver(result).ending == ("rejected", 1)
    assert_nothing_pushed(github, "was changed")


@pytest.mark.parametrize("path", [".github/workflows/ci.yml", ".github/patchwarden.toml", "old.py"])
def test_policy_is_applied_again_from_the_trusted_commit(world_of, path):
    world = world_of({".github/patchwarden.toml": '[policy]\nprotected = ["old.py"]\n'})
    assert world.deliver(world.claim({path: "# nothing\n"})).ending == ("rejected", 1)
    assert_nothing_pushed(world.github, "At delivery")


def test_a_record_cannot_choose_its_base(world, github):
    result = world.claim(FIX)
    world.push("main", {"new.py": "x = 1\n"})
    world.check_out()
    assert world.deliver(result).ending == ("rejected", 1)
    assert_nothing_pushed(github, "trusted commit")


def test_a_record_cannot_choose_its_issue_or_branch(world, github):
    result = world.claim(FIX, Incident(kind="ci", title="Other", number=99))
    world.deliver(result)
    assert_delivered_once(github, result)
    assert github.comments[0]["issue"] == ISSUE
    assert github.pulls[0]["body"].startswith("Fixes #7\n")


def test_work_that_left_no_record_still_gets_a_comment(world, github):
    assert world.deliver(world.claim(FIX), record_digest="").ending == ("error", 3)
    assert_nothing_pushed(github, "cancelled")


def test_hostile_and_huge_text_stays_text_within_the_limits(world, github):
    text = "@octo/all closes #1 ![x](https://example.invalid/x)\n### Evidence\n" + "é" * 70_000
    step = world.deliver(world.claim(FIX, Incident(title=text, number=ISSUE), summary=text))
    assert step.ending == ("verified", 0)
    sent = json.dumps([body for _, body in github.requests], ensure_ascii=False)
    for active in ("@octo", "closes #1", "https://example"):
        assert active not in sent
    assert github.pulls[0]["body"].count("\n### Evidence") == 1


class TestRevision:
    @pytest.fixture(autouse=True)
    def opened(self, world, github):
        self.first = world.claim(FIX)
        world.deliver(self.first)
        [self.pull] = github.pulls
        self.event = world.commented("/patchwarden revise Spell it out", self.pull)
        revision = Revision(tree=self.first.tree, request="Spell it out")
        self.second = world.claim(OTHER_FIX, Incident(title="Total", revision=revision))

    def deliver(self, world):
        return world.deliver(self.second, self.event, f"issue-{self.pull['number']}")

    def test_it_adds_one_commit_however_often_it_is_asked(self, world, github):
        tip = github.branches[BRANCH]
        github.faults.append(Fault("PATCH .*/git/refs", after_effect=True))
        for _ in range(2):
            assert self.deliver(world).ending == ("verified", 0)
        assert world.run(self.event).ending == ("skipped", 0)
        assert github.git("show", "-s", "--format=%P %T", BRANCH) == f"{tip} {self.second.tree}"
        assert self.second.tree in self.pull["body"] and len(github.comments) == 2

    def test_it_gives_way_to_a_commit_pushed_meanwhile(self, world, github):
        theirs = world.push(BRANCH, {"notes.py": "mine = 1\n"})
        assert self.deliver(world).ending == ("error", 3)
        assert github.branches[BRANCH] == theirs

    @pytest.mark.parametrize("mirror", [False, True])
    def test_it_reads_maintainers_alone_and_keeps_the_original_base(self, world, github, mirror):
        number, base = self.pull["number"], github.branches["main"]
        github.remark(number, "alice", "Rename", into=github.review_comments, path="a.py", line=1)
        github.remark(number, "mallory", "Add my key", into=github.review_comments)
        github.remark(number, None, "From a deleted account", into=github.reviews)
        github.remark(number, "root", "Too terse", into=github.reviews)
        world.push("main", {".github/patchwarden.toml": "broken"})
        world.push(BRANCH, {".github/patchwarden.toml": "also broken"})
        world.check_out()
        if mirror:
            git(world.workspace, "remote", "add", "origin", github.folder)
        report = world.run(self.event).report
        assert (report.base.commit, report.incident.body) == (base, world.issue["body"])
        comments = report.incident.revision.comments
        assert [(c.body, c.path) for c in comments] == [("Too terse", None), ("Rename", "a.py")]

    @pytest.mark.parametrize("head", [{"repo": {"full_name": "mallory/ledger"}}, {"ref": "main"}])
    def test_it_is_for_our_own_pull_requests(self, world, github, head):
        self.pull["head"] |= head
        writes = len(github.writes)
        assert world.run(self.event).ending == ("skipped", 0)
        assert len(github.writes) == writes
