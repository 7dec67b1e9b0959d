"""No model is paid for an issue that an open pull request closes."""

import pytest

from patchwarden.issues.references import closed_by, named_in
from tests.support.github.server import Fault
from tests.support.github.world import ISSUE

HOME = "https://github.com/octo/ledger"


@pytest.mark.parametrize(
    ("description", "closed"),
    [
        ("Fixes #7", [7]),
        ("Tidy.\r\n\r\nCLOSED: #7, resolves Octo/Ledger#8 and #9; fix GH-7", [7, 8]),
        (f"- **Fixes:** {HOME}/issues/7#issuecomment-1", [7]),
        (f"Closes [the bug]({HOME}/issues/7)", [7]),
        ("See #7. Related to #7, part of #7, a fix for #7. Prefixes #7, fixes #7a", []),
        ("### Fixes\n\n#7", []),
        ("<!-- Fixes #7 -->\n\n`Fixes #7`\n\n```\nFixes #7\n```", []),
        ("Fixes other/ledger#7, fixes https://example.com/octo/ledger/issues/7", []),
    ],
)
def test_a_keyword_closes_and_a_mention_does_not(description, closed):
    assert closed_by(description, HOME) == closed


@pytest.mark.parametrize(
    ("words", "named"),
    [
        *((w, (12, True)) for w in ("12", "#12.", "against issue 12", f"with {HOME}/issues/12")),
        ("other/ledger#12", (12, False)),
        ("please, on Python 3", None),
    ],
)
def test_a_command_can_name_an_issue(words, named):
    assert named_in(words, HOME) == named


def opened(github, number, body, state="open", **more):
    head = {"ref": "topic", "repo": {"full_name": "stranger/ledger"}}
    pull = {"number": number, "state": state, "body": body, "head": head, "base": {"ref": "main"}}
    github.pulls.append(pull | more)
    return f"{github.server_url}/{github.name}/pull/{number}"


@pytest.mark.parametrize("by_hand", [False, True])
def test_anyones_open_pull_request_stops_a_fix_until_a_maintainer_insists(world, github, by_hand):
    url = opened(github, 20, None if by_hand else "Fixes #7")
    github.links += [(ISSUE, 20)] * by_hand
    for number in (21, 22, 23):
        opened(github, number, "See #7")
    step = world.run(world.labelled())
    # A later step may act on that output, as on a draft of ours.
    assert step.ending == ("skipped", 0) and url in step.summary
    assert (step.outputs["run"], step.outputs["pull-request-url"]) == ("", "")
    [status] = github.comments
    assert f"<{url}>" in status["body"] and "`/patchwarden fix anyway`" in status["body"]
    assert world.run(world.labelled(), delivery="file").ending == ("skipped", 0)
    for words in ("fix anyway", "reproduce", "diagnose"):
        assert world.run(world.commented(f"/patchwarden {words}"), stage="gate").outputs["ticket"]


def test_nothing_else_stops_it_nor_does_a_lookup_that_fails(world, github):
    opened(github, 20, "See #7, and fixes #70")
    opened(github, 21, "Fixes #7", state="closed")
    opened(github, 22, "", html_url=f"{github.server_url}/stranger/ledger/pull/22")
    github.links += [(ISSUE, 21), (ISSUE, 22)]
    assert world.run(world.labelled(), stage="gate").outputs["ticket"]
    github.faults += [Fault("graphql", 200), Fault("GET .*/pulls$", 403, spare=1)]
    assert world.run(world.labelled(), stage="gate").outputs["ticket"]


def test_one_that_is_opened_while_the_work_waits_stops_it_too(world, github):
    ticket = world.run(world.labelled(), stage="gate").outputs["ticket"]
    url = opened(github, 20, "Closes #7")
    for stage in ("work", "deliver"):
        assert world.run(world.labelled(), stage=stage, ticket=ticket).ending == ("skipped", 0)
    assert url in github.comments[0]["body"]
