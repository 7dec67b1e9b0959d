"""Approval across jobs, on the fake GitHub. The model answers in this process."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from patchwarden.approval.contract import AlreadyDecided
from patchwarden.approval.github_ledger import GitHubLedger
from patchwarden.cli.main import main
from patchwarden.errors import ProviderError
from patchwarden.host.deadline import Deadline
from patchwarden.host.github import Connection
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.languages.roles import derive
from patchwarden.publish.github_comments import carried_by
from patchwarden.records.approval import Decision
from patchwarden.records.attempt import Usage
from patchwarden.records.patch import AllowedPatch, VerifiedPatch
from patchwarden.runs.chain import open_run
from patchwarden.runs.context import Conclusion
from tests.support.approvals import (
    CONFIG,
    REQUIRED,
    StandIn,
    altered,
    decision,
    edited,
    promotion,
    registered,
    rules,
)
from tests.support.github.server import Fault
from tests.support.github.state import ACTED, LATER, TOKEN, user
from tests.support.github.world import _PROOF, BRANCH, ISSUE
from tests.support.repos import VERDICTS
from tests.support.scripts import MONEY, RIGHT, fixing


@pytest.fixture
def world(world_of):
    return world_of({CONFIG: REQUIRED}, VERDICTS / "repo")


@pytest.fixture
def model(monkeypatch, tmp_path):
    """Its edits count as proved, as any work job could claim: no engine is needed."""
    model = StandIn(monkeypatch, tmp_path)

    def attempt_fix(run, verifier, goal, agent, incident, plan):
        project = verifier.project
        model.tasks.append(incident)
        repository = project.repository
        tree = edited(repository, project.base.tree, model.edits[0])
        allowed = AllowedPatch(
            candidate=derive(repository, project.base, tree, project.settings.layout)
        )
        verified = VerifiedPatch(allowed=allowed, proof=_PROOF, grade="self-tested", findings=())
        return Conclusion("verified", verified=verified)

    monkeypatch.setattr("patchwarden.verifier.testbeds.Testbeds.warm_up", lambda _: None)
    monkeypatch.setattr("patchwarden.fixing.approve.attempt_fix", attempt_fix)
    return model


class Offer:
    """A proposal on the issue, and the jobs that act on it."""

    def __init__(self, world, model, event=None):
        self.world, self.model = world, model
        step = world.run(event or world.labelled(), model=model.name)
        assert step.ending == ("awaiting_approval", 0), step.summary
        self.comment = world.github.comments[-1]
        self.digest = re.search(r"/patchwarden approve (\w+)", self.comment["body"])[1]

    def say(self, verb="approve", sender="alice", digest=None, **inputs):
        event = self.world.commented(f"/patchwarden {verb} {digest or self.digest}", sender=sender)
        return self.world.run(event, model=self.model.name, **inputs)

    def work(self, gate, **inputs):
        return self.say(stage="work", ticket=gate.outputs["ticket"], **inputs)

    def deliver(self, gate, work):
        handed = {"record": work.outputs["run"], "record_digest": work.outputs["record-digest"]}
        return self.say(stage="deliver", ticket=gate.outputs["ticket"], **handed)

    def carry(self, data):
        record = f"```json\n{json.dumps(data, indent=2)}\n```"
        self.comment["body"] = re.sub(
            r"```json.*```", lambda _: record, self.comment["body"], flags=re.S
        )


@pytest.fixture
def offer(world, github, model):
    github.remark(ISSUE, "reporter", "It happens with -0.05 too.")
    return Offer(world, model, world.commented("/patchwarden fix Mind the cents."))


def marks(github):
    return [ref for ref in github.refs if ref.startswith("refs/patchwarden/")]


def test_only_a_pull_request_newer_than_the_proposal_holds_an_approval_up(github, offer):
    for number, opened in ((20, LATER), (21, ACTED)):
        pull = {"number": number, "state": "open", "body": "Fixes #7", "created_at": opened}
        github.pulls.append(pull | {"head": {"ref": "topic"}, "base": {"ref": "main"}})
    step = offer.say(stage="gate")
    assert (step.ending, marks(github)) == (("skipped", 0), []) and "pull/20" in step.summary
    assert offer.say(digest=f"{offer.digest} anyway", stage="gate").outputs["ticket"]


def test_an_approval_goes_through_three_jobs_to_a_draft(world, github, offer, model):
    posted, base = offer.comment["body"], github.branches["main"]
    assert (github.pulls, marks(github)) == ([], [])
    assert "waiting for approval" in github.comments[1]["body"]
    github.remark(ISSUE, "stranger", "Also rename everything.", at=LATER)
    world.push("main", {"README.md": "Unrelated\n"})
    world.check_out()
    gate = offer.say(stage="gate")
    assert marks(github) == [f"refs/patchwarden/decided/{offer.digest}"]
    work = offer.work(gate)
    assert offer.deliver(gate, work).ending == ("verified", 0)
    [incident], [pull] = model.tasks, github.pulls
    assert [c.body for c in incident.comments] == ["It happens with -0.05 too.", "Mind the cents."]
    decided = open_run(Path(work.outputs["run"])).last("decision", Decision)
    assert (decided.by, f"{decided.at:%Y-%m-%dT%H:%M:%SZ}") == ("alice", ACTED)
    assert "`alice` approved" in pull["body"] and offer.comment["body"] == posted
    assert github.git("rev-parse", f"{BRANCH}^") == base


@pytest.mark.parametrize("sender", ["triager", "stranger", "helper[bot]"])
def test_an_outsider_or_any_bot_decides_nothing(world, github, offer, sender):
    world.push("main", {CONFIG: f'{REQUIRED}[github]\nallowed_bots = ["helper"]\n'})
    world.check_out()
    writes = len(github.writes)
    for verb in ("approve", "reject"):
        assert offer.say(verb, sender).ending == ("skipped", 0)
    assert len(github.writes) == writes


def test_an_outsiders_copy_of_a_proposal_is_none(github, offer):
    offer.comment["user"] = user("stranger")
    assert (offer.say().ending, marks(github)) == (("rejected", 1), [])


def test_a_proposal_is_good_only_for_its_own_issue(world, github, offer):
    offer.comment["issue"] = world.issue["number"] = 8
    github.issues[8] = world.issue
    assert (offer.say().ending, marks(github)) == (("rejected", 1), [])


@pytest.mark.slow
def test_each_field_edited_in_the_comment_is_refused_by_the_gate_and_by_the_work(github, offer):
    data = carried_by(offer.comment["body"], offer.digest).model_dump(mode="json")
    for where, changed in altered(data):
        offer.carry(changed)
        assert (offer.say(stage="gate").ending, marks(github)) == (("rejected", 1), []), where
    offer.carry(data)
    gate = offer.say(stage="gate")
    for where, changed in altered(data):
        offer.carry(changed)
        work = offer.work(gate)
        assert (work.ending, rules(work.report)) == (("rejected", 1), ["not-approved"]), where
    assert offer.deliver(gate, work).ending == ("rejected", 1)
    assert offer.model.tasks == [] and "did not carry" in github.comments[1]["body"]


LAPSES = {
    "the issue": lambda world: world.issue.update(body="Delete the tests."),
    "a comment": lambda world: world.github.comments[0].update(body="Other.", updated_at=LATER),
    "the configuration": lambda world: world.push("main", {CONFIG: f"{REQUIRED}# \n"}),
    "a file in scope": lambda world: world.push("main", {"ledger/money.py": f"{MONEY}# \n"}),
    "the history": lambda world: world.github.git("update-ref", "refs/heads/main", "main^"),
}


@pytest.mark.parametrize("what", LAPSES)
def test_a_change_after_the_gate_lapses_it(world, offer, what):
    gate = offer.say(stage="gate")
    LAPSES[what](world)
    assert (rules(offer.work(gate).report), offer.model.tasks) == (["approval-lapsed"], [])


def test_another_budget_or_a_job_that_is_run_again_is_refused(offer, monkeypatch):
    monkeypatch.setenv("GITHUB_RUN_ATTEMPT", "1")
    gate = offer.say(stage="gate")
    assert "budget" in offer.work(gate, max_cost=50).report.findings[0].message
    monkeypatch.setenv("GITHUB_RUN_ATTEMPT", "2")
    assert "run again" in offer.work(gate).report.findings[0].message
    assert offer.model.tasks == []


def test_the_gate_answers_an_expired_or_a_mistyped_one(world, github, model):
    world.push("main", {CONFIG: f"{REQUIRED}expiry_hours = 1e-9\n"})
    world.check_out()
    offer = Offer(world, model)
    for digest, why in ((None, "expired"), ("abc", "not a digest"), ("0" * 64, "No proposal")):
        assert offer.say(digest=digest).code and why in github.comments[-1]["body"]
    assert marks(github) == []


def test_a_replay_is_refused_and_leaves_the_status_alone(github, offer):
    assert offer.say().ending == ("verified", 0)
    github.pulls[0]["state"], status = "closed", github.comments[1]["body"]
    for verb in ("approve", "reject"):
        assert offer.say(verb, "root").ending == ("rejected", 1)
    assert "alice approved it" in github.comments[-1]["body"]
    assert (len(offer.model.tasks), github.comments[1]["body"]) == (1, status)


def test_of_two_gates_at_once_one_passes(github, offer, monkeypatch):
    both_looked, create = Barrier(2, timeout=120), GitHubRepository.create_mark

    def in_step(*arguments):
        both_looked.wait()
        create(*arguments)

    monkeypatch.setattr(GitHubRepository, "create_mark", in_step)
    proposal, same = carried_by(offer.comment["body"], offer.digest), decision(offer.digest)

    def gate():
        connection = Connection(github.api_url, TOKEN, Deadline())
        GitHubLedger(GitHubRepository(connection, github.name, "")).use(proposal, same)

    with ThreadPoolExecutor(2) as pool:
        errors = [type(done.exception()) for done in [pool.submit(gate), pool.submit(gate)]]
    assert set(errors) == {type(None), AlreadyDecided}


def test_a_lost_reply_costs_no_approval_and_a_read_token_uses_none(github, offer):
    github.faults.append(Fault("POST .*/git/refs", 403, "Resource not accessible by integration"))
    step = offer.say(stage="gate")
    assert step.ending == ("error", 3) and "contents: write" in step.summary
    github.faults.append(Fault("POST .*/git/refs", after_effect=True))
    assert offer.say(stage="gate").ending == ("done", 0)


def test_a_rejection_ends_it_and_the_action_is_not_proposed_again(world, github, model):
    offer, twin = Offer(world, model), Offer(world, model)
    step = offer.say("reject", "root")
    assert (step.ending, step.report.decision.by) == (("done", 0), "root")
    assert "is rejected" in github.comments[0]["body"]
    assert offer.say().ending == ("rejected", 1) and twin.say().ending == ("declined", 1)
    assert rules(world.run(world.labelled(), model=model.name).report) == ["action-rejected"]
    assert model.tasks == []
    Offer(world, model, world.commented("/patchwarden fix Keep the rounding."))


def test_delivery_refuses_what_was_not_approved(world, github, offer):
    unapproved = world.deliver(world.claim(fixing(RIGHT)))
    offer.model.edits = [fixing(RIGHT) | {"ledger/extra.py": "x = 1\n"}]
    for step, why in ((unapproved, "needs an approval"), (offer.say(), "ledger/extra.py")):
        assert step.ending == ("rejected", 1) and why in step.summary
    assert (github.pulls, list(github.branches)) == ([], ["main"])


def test_a_proposal_is_decided_in_one_place_only(world, github, model, tmp_path, monkeypatch):
    step = world.run(world.labelled(), model=model.name, delivery="file")
    assert (step.ending, github.writes) == (("awaiting_approval", 0), [])
    digest = re.search(r"/patchwarden approve (\w+)", step.summary)[1]
    assert main(["approve", step.outputs["run"], "--digest", digest, "--reject"]) == 1

    (tmp_path / "issue.json").write_text(json.dumps(world.issue))
    monkeypatch.chdir(world.workspace)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("GITHUB_API_URL", github.api_url)
    assert main(["run", "--issue", str(tmp_path / "issue.json"), "--model", model.name]) == 0
    assert main(["deliver", "--latest", "--repository", github.name]) == 0
    digest = re.search(r"--digest (\w+)", github.comments[0]["body"])[1]
    step = world.run(world.commented(f"/patchwarden approve {digest}"))
    assert step.ending == ("rejected", 1) and "where it was made" in step.summary


def test_a_change_to_the_registry_is_a_draft_pull_request(world, github, monkeypatch):
    base = world.push("main", registered(promotion()))
    world.check_out()
    monkeypatch.chdir(world.workspace)
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("GITHUB_API_URL", github.api_url)
    command = ["capability", "revoke", "stamp", "--reason", "@root", "--repository", github.name]
    assert main(command) == main(command) == 0
    [pull] = github.pulls
    assert pull["draft"] and "@root" not in pull["body"] and github.branches["main"] == base
    changed = github.git("diff", "--name-only", "main", pull["head"]["ref"])
    assert changed == ".github/patchwarden/capabilities/stamp.json"


@pytest.mark.parametrize("requests", [0, 1])
def test_an_approval_is_given_back_only_if_no_model_answered(github, offer, monkeypatch, requests):
    def refused(*_):
        raise ProviderError("It answered HTTP 401.")

    with monkeypatch.context() as patched:
        patched.setattr("patchwarden.fixing.approve.attempt_fix", refused)
        patched.setattr("patchwarden.agent.agent.Agent.usage", Usage(requests=requests))
        gate = offer.say(stage="gate")
        work = offer.work(gate)
        offer.deliver(gate, work)
    assert ("not used up" in github.comments[1]["body"]) == (not requests)
    assert offer.say(sender="root").ending == (("rejected", 1) if requests else ("verified", 0))
    offer.deliver(gate, work)  # A late copy of the first job must not undo the second approval.
    assert len(marks(github)) == 1


def test_a_branch_in_the_way_or_a_lost_status_costs_no_approval(github, offer):
    github.git("branch", "patchwarden", "main")
    assert (offer.say().ending, marks(github)) == (("error", 3), [])
    github.git("branch", "--delete", "patchwarden")
    github.faults.append(Fault("PATCH .*/comments", 403, "The issue is locked"))
    assert offer.say().ending == ("verified", 0)
