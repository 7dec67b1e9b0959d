"""The gate's count of alerts: in a storm, in a race, and when a run is started again."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest

from patchwarden.errors import GitHubError
from patchwarden.host.deadline import Deadline
from patchwarden.host.github import Connection
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.publish import github_alerts
from patchwarden.publish.github_alerts import AlertLedger, Full, Taken
from tests.support.github.alerts import MONITORS, alertmanager, dispatch, sentry, settings
from tests.support.github.server import Fault
from tests.support.github.state import TOKEN


def gate(world, body):
    return world.run(dispatch(world, body), stage="gate")


def ledger_of(github, per_day):
    connection = Connection(github.api_url, TOKEN, Deadline())
    return AlertLedger(GitHubRepository(connection, github.name, github.server_url), "fix", per_day)


@pytest.fixture
def clock(monkeypatch):
    """Set `hours` to move the ledger's time on."""

    class Clock:
        hours = 0

        def now(self, zone):
            return datetime(2026, 3, 4, 23, tzinfo=UTC) + timedelta(hours=self.hours)

    monkeypatch.setattr(github_alerts, "datetime", clock := Clock())
    return clock


@pytest.mark.slow
def test_a_storm_stops_at_the_limit_and_says_so(world_of, capfd, clock):
    world = world_of(settings())
    github = world.github
    github.page_size = 100
    # None of the runs that are let in has ended, and none has a pull request.
    steps = [gate(world, MONITORS[which % 3](which)) for which in range(49)]
    before = len(github.requests)
    steps.append(gate(world, sentry(49)))
    assert len(github.requests) - before <= 5
    assert [bool(step.outputs["ticket"]) for step in steps] == [True] * 5 + [False] * 45
    said = (
        "5 in 24 hours, at up to $5 each, or 3,000,000 tokens of a model with no known price. "
        "No model is called for an alert until 2026-03-05 23:00"
    )
    assert all(step.ending == ("skipped", 0) and said in step.summary for step in steps[5:])
    assert capfd.readouterr().out.count("title=Patchwarden%3A alert-limit") == 45
    [notice] = github.comments
    assert said in notice["body"]
    clock.hours = 24
    assert gate(world, sentry(49)).outputs["ticket"]


def test_no_24_hours_hold_more_turns_and_old_ones_are_cleared_away(github, clock):
    ledger, started = ledger_of(github, 2), []
    for clock.hours in (0, 20, 23, 25, 30, 43, 44, 48, 49):
        try:
            ledger.take([f"key{clock.hours}"], 1)
            started.append(clock.hours)
        except Full:
            pass
    assert started == [0, 20, 25, 44, 49]
    assert set(ledger.taken()) == {f"key{hours}" for hours in started}
    assert [ref[-2:] for ref in github.refs if "/turns/" in ref] == ["/4", "/5"]


@pytest.mark.parametrize(
    ("keys", "winners", "loss"),
    [(["same"] * 6, 1, Taken), ([f"key{number}" for number in range(6)], 2, Full)],
)
def test_of_gates_that_race_no_more_get_through_than_may(github, keys, winners, loss):
    ready = Barrier(len(keys))

    def take(key):
        ledger = ledger_of(github, 2)
        ledger.require_room()
        ready.wait()
        try:
            return ledger.take([key], 1)
        except loss:
            return None

    with ThreadPoolExecutor(len(keys)) as pool:
        claims = set(filter(None, pool.map(take, keys)))
    turns = {commit for ref, commit in github.refs.items() if "/turns/" in ref}
    assert len(claims) == winners and claims == turns == set(ledger_of(github, 2).taken().values())


def test_a_lost_reply_loses_no_alert_and_a_refusal_claims_none(github):
    ledger = ledger_of(github, 5)
    github.faults += [Fault("POST .*/git/refs", after_effect=True, spare=n) for n in (0, 1)]
    claim = ledger.take(["first"], 1)
    github.faults[:] = [Fault("POST .*/git/refs", 403, spare=1)]
    with pytest.raises(GitHubError, match="contents: write"):
        ledger.take(["second"], 1)
    assert ledger.taken() == {"first": claim} and len(github.refs) == 3


def test_an_alert_over_the_limit_stays_open_though_github_falters(github):
    ledger = ledger_of(github, 1)
    claim = ledger.take(["first"], 1)
    github.faults.append(Fault("DELETE .*/git/refs"))
    with pytest.raises(Full):
        ledger.take(["second"], 1)
    assert ledger.taken() == {"first": claim}


def test_a_turn_that_a_list_skips_still_counts(github, monkeypatch):
    ledger, whole = ledger_of(github, 2), GitHubRepository.marks_under
    for key in ("first", "second"):
        ledger.take([key], 1)
    monkeypatch.setattr(GitHubRepository, "marks_under", lambda *a: dict([*whole(*a).items()][1:]))
    with pytest.raises(Full):
        ledger.require_room()


def test_an_alert_is_taken_up_once_though_its_first_run_has_not_ended(world_of):
    world = world_of(settings())
    for monitor in MONITORS:
        first, second = gate(world, monitor()), gate(world, monitor(sent=1))
        assert first.outputs["ticket"] and not second.outputs["ticket"]
        assert "taken up before" in second.summary


def test_one_that_was_only_diagnosed_can_be_fixed_later(world_of):
    world = world_of(settings("diagnose"))
    assert gate(world, sentry()).outputs["ticket"]
    world.push("main", settings("fix"))
    world.check_out()
    assert gate(world, sentry(sent=1)).outputs["ticket"]


def test_each_sending_of_a_group_takes_up_one_alert_that_is_new(world_of):
    world = world_of(settings())
    group = {"alerts": [alertmanager(which)["alerts"][0] for which in (1, 2)]}
    first, second, third = (gate(world, group).outputs["ticket"] for _ in range(3))
    assert json.loads(first)["subject"] != json.loads(second)["subject"] and not third
    world.run(dispatch(world, group), stage="deliver", ticket=second)
    assert "ImportErrors2" in world.github.comments[0]["body"]


def test_an_alert_that_has_had_its_pull_request_does_not_hold_up_its_group(world_of):
    world = world_of(settings("fix"))
    group = {"alerts": [alertmanager(which)["alerts"][0] for which in (1, 2)]}
    fixed = json.loads(gate(world, group).outputs["ticket"])["subject"]
    head = {"ref": f"patchwarden/{fixed}", "repo": {"full_name": world.github.name}}
    pull = {"number": 20, "state": "closed", "body": "", "head": head, "base": {"ref": "main"}}
    world.github.pulls.append(pull)
    world.push("main", settings("diagnose"))
    world.check_out()
    assert json.loads(gate(world, group).outputs["ticket"])["subject"] != fixed
    assert "has had its pull request" in gate(world, group).summary


def test_only_the_run_that_took_an_alert_up_tries_again_and_that_takes_a_turn(
    world_of, monkeypatch
):
    world = world_of(settings(per_day=2))
    first = gate(world, sentry()).outputs["ticket"]
    monkeypatch.setenv("GITHUB_RUN_ATTEMPT", "2")
    for stage in ("work", "deliver"):  # Only the failed jobs are run again.
        step = world.run(dispatch(world, sentry()), stage=stage, ticket=first)
        assert step.ending == ("invalid", 2) and "Re-run all jobs" in step.summary
    assert world.github.comments == []  # Or it would take the place of the diagnosis.
    with monkeypatch.context() as other:
        usual = world.variables
        other.setattr(world, "variables", lambda *a, **k: usual(*a, **k) | {"GITHUB_RUN_ID": "43"})
        assert "taken up before" in gate(world, sentry()).summary
    assert gate(world, sentry()).outputs["ticket"]
    assert "limit is reached" in gate(world, sentry()).summary
