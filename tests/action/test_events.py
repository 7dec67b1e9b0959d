import json
import subprocess
import sys

import pytest

from patchwarden.action.events import read_event
from patchwarden.action.inputs import read_inputs
from patchwarden.action.triggers import (
    CheckPull,
    Decide,
    Diagnose,
    ExaminePull,
    Fix,
    Help,
    Reproduce,
    ReviewPull,
    Revise,
)
from patchwarden.errors import InvalidInput, Skipped
from tests.support.github.published import examples
from tests.support.repos import ROOT

ISSUE = {"number": 3, "title": "Broken"}
PULL = ISSUE | {"pull_request": {}}


@pytest.fixture
def parse(tmp_path):
    def parse(name, payload, **inputs):
        (tmp_path / "event").write_text(json.dumps(payload))
        environ = {f"PATCHWARDEN_{key.upper()}": value for key, value in inputs.items()}
        environ |= {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(tmp_path / "event")}
        return read_event(read_inputs(environ)).triggers

    return parse


def label(name, issue=ISSUE):
    return "issues", {"action": "labeled", "label": {"name": name}, "issue": issue}


def comment(body, issue=ISSUE, action="created"):
    return "issue_comment", {"action": action, "comment": {"body": body}, "issue": issue}


def pull_label(name):
    return "pull_request", {"action": "labeled", "label": {"name": name}, "number": 3}


@pytest.mark.parametrize(
    ("event", "kind", "fields"),
    [
        (label("patchwarden"), Fix, {"number": 3}),
        (label("PatchWarden"), Fix, {"kind": "fix"}),
        (label("patchwarden:Feature"), Fix, {"kind": "feature"}),
        (comment("/patchwarden refactor Split it"), Fix, {"kind": "refactor", "hint": "Split it"}),
        (comment("/patchwarden docs", PULL), Help, {"why": "`docs` is a command for an issue."}),
        (comment("/patchwarden auto"), Help, {}),
        (label("patchwarden:diagnose"), Diagnose, {}),
        (pull_label("patchwarden:review"), ReviewPull, {"from_fork": True}),
        (comment("/patchwarden fix"), Fix, {"hint": ""}),
        (comment("\r\n /Patchwarden  FIX\r\nSee money.py"), Fix, {"hint": "See money.py"}),
        (comment("/patchwarden fix: see x"), Fix, {"hint": "see x"}),
        (comment("/patchwarden diagnose"), Diagnose, {}),
        (comment("/patchwarden reproduce On Linux"), Reproduce, {"hint": "On Linux"}),
        (label("patchwarden:reproduce"), Reproduce, {}),
        (comment("/patchwarden reproduce", PULL), Help, {}),
        (comment("/patchwarden check #12\r\nThanks", PULL), ExaminePull, {"words": "#12"}),
        (comment("/patchwarden check"), Help, {"why": "`check` is a command for a pull request."}),
        (comment("/patchwarden docs Anyway, see x"), Fix, {"anyway": True, "hint": "see x"}),
        (comment("/patchwarden fix\nAnyway, see x"), Fix, {"anyway": False}),
        (comment("/patchwarden approve ab1 anyway"), Decide, {"digest": "ab1", "anyway": True}),
        (
            comment("/patchwarden approve `AB1` ok"),
            Decide,
            {"decision": "approve", "digest": "ab1"},
        ),
        (comment("/patchwarden reject ab1"), Decide, {"decision": "reject"}),
        (comment("/patchwarden revise Add\na test", PULL), Revise, {"instruction": "Add\na test"}),
        (comment("/patchwarden review", PULL), ReviewPull, {"from_fork": False}),
    ],
)
def test_a_minimal_event_gives_its_trigger(parse, event, kind, fields):
    [trigger] = parse(*event)
    assert type(trigger) is kind
    assert {name: getattr(trigger, name) for name in fields} == fields


@pytest.mark.parametrize(
    "event",
    [
        label("bug"),
        label("patchwarden-later"),
        label("patchwarden:review"),
        label("patchwarden:dependencies"),
        pull_label("patchwarden:docs"),
        label("patchwarden", PULL),
        pull_label("patchwarden"),
        comment("Try /patchwarden fix"),
        comment("> /patchwarden fix"),
        comment("/patchwarden fix", action="edited"),
        comment(None),
        comment("/patchwarden/src/x.py fails"),
        ("issues", {}),
        ("pull_request_target", {"action": "opened"}),
    ],
)
def test_anything_else_is_skipped(parse, event):
    with pytest.raises(Skipped):
        parse(*event)


def test_of_all_published_examples_only_new_code_in_a_pull_request_starts_anything(parse):
    started = set()
    for name, payload in examples():
        try:
            [trigger] = parse(name, payload)
        except Skipped:
            continue
        except InvalidInput:
            assert name == "workflow_dispatch"  # they name no issue
        else:
            started.add((type(trigger), payload["action"]))
    actions = ("opened", "reopened", "synchronize", "ready_for_review")
    assert started == {(CheckPull, action) for action in actions}


@pytest.mark.parametrize(
    ("given", "of_an_issue", "of_a_pull"),
    [("", "fix", "auto"), ("Docs", "docs", "docs"), ("dependencies", "fix", "dependencies")],
)
def test_the_input_kind_holds_where_nobody_names_one(parse, given, of_an_issue, of_a_pull):
    def kind(*event):
        return parse(*event, kind=given)[0].kind

    ends = {"base": {"sha": "a" * 40}, "head": {"sha": "b" * 40}}
    opened = {"action": "opened", "number": 1, "pull_request": ends}
    assert kind("pull_request", opened) == of_a_pull
    assert kind(*label("patchwarden")) == of_an_issue
    assert kind("workflow_dispatch", {"inputs": {"issues": 4}}) == of_an_issue
    assert kind(*label("patchwarden:fix")) == kind(*comment("/patchwarden fix")) == "fix"


def test_the_label_can_be_renamed(parse):
    assert type(parse(*label("Bot:Diagnose"), label="bot")[0]) is Diagnose
    with pytest.raises(Skipped):
        parse(*label("patchwarden"), label="bot")


@pytest.mark.parametrize(("given", "numbers"), [(4, [4]), ("4", [4]), (" #4,5 4\n6,", [4, 5, 6])])
def test_a_dispatch_names_one_issue_or_many(parse, given, numbers):
    triggers = parse("workflow_dispatch", {"inputs": {"issues": given}})
    assert [trigger.number for trigger in triggers] == numbers


@pytest.mark.parametrize(
    "event",
    [
        *(("workflow_dispatch", {"inputs": {"issues": bad}}) for bad in ("", "0", "-1", "4 or 5")),
        ("issues", ["labeled"]),
        label("patchwarden", {"number": "3", "title": "Broken"}),
        label("patchwarden", {"number": 3}),
        (
            "pull_request",
            {"action": "opened", "number": 1, "pull_request": {"base": {"sha": "-x"}}},
        ),
    ],
)
def test_a_malformed_event_is_invalid(parse, event):
    with pytest.raises(InvalidInput):
        parse(*event)


@pytest.mark.parametrize(
    "inputs",
    [
        {"delivery": "gh"},
        {"stage": "all"},
        {"kind": "bug"},
        {"max_attempts": "1.5"},
        {"max_cost": "nan"},
    ],
)
def test_a_bad_input_is_named(parse, inputs):
    with pytest.raises(InvalidInput, match=next(iter(inputs)).replace("_", "-")):
        parse(*label("patchwarden"), **inputs)


def test_an_empty_input_is_unset(parse):
    assert parse(*label("patchwarden"), label="", delivery="", max_attempts=" ", config="")


def test_skipping_needs_only_the_standard_library(world):
    variables = world.variables(world.labelled("bug"))
    done = subprocess.run([sys.executable, "-I", "-S", ROOT / "entrypoint.py"], env=variables)
    assert world.step(done.returncode, variables).ending == ("skipped", 0)
    assert world.github.requests == []
