import json

import pytest

from tests.support.diagnoses import claim
from tests.support.github.models import READ, inputs_for
from tests.support.github.world import ISSUE
from tests.support.scripted_openai import in_order, say, serve, tool_names


@pytest.mark.slow
def test_a_label_and_then_a_command_give_one_comment_and_no_other_write(ledger_world):
    world, github = ledger_world, ledger_world.github
    branches = dict(github.branches)
    events = {
        "The first cause.": world.labelled("patchwarden:diagnose"),
        "The second cause.": world.commented("/patchwarden diagnose Look at the sign"),
    }
    for cause, event in events.items():
        with serve(in_order(READ, say(json.dumps(claim(cause=cause))))) as model:
            step = world.run(event, **inputs_for(model))
        assert step.ending == ("done", 0)
        [comment] = github.comments
        assert cause in comment["body"] and cause in step.summary
    assert "Look at the sign" in json.dumps(model.requests[0])
    assert set(tool_names(model.requests[0])) == {"ls", "read_file", "glob", "grep"}
    assert (github.branches, github.pulls) == (branches, [])


def test_a_diagnosis_and_a_fix_keep_their_own_comments_and_queues(world, github):
    labels = ("patchwarden:diagnose", "patchwarden")
    steps = [world.run(world.labelled(label), stage="gate") for label in labels]
    assert len({step.outputs["subject"] for step in steps}) == len(github.comments) == 2


def test_an_outsider_gets_no_diagnosis(world, github):
    step = world.run(world.commented("/patchwarden diagnose", sender="triager"))
    assert (step.ending, github.writes) == (("skipped", 0), [])


def test_a_record_that_claims_a_patch_is_not_pushed(world, github):
    run = world.claim({"total.py": "total = 2\n"})
    world.deliver(run, world.labelled("patchwarden:diagnose"), subject=f"diagnose-{ISSUE}")
    assert (list(github.branches), github.pulls, len(github.comments)) == (["main"], [], 1)
