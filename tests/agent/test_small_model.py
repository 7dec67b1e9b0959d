"""The messes that a real model made under scripts/small-model, played again."""

import pytest

from tests.support.scripted_agent import Harness

pytestmark = pytest.mark.slow

RAMBLING = {
    "say": "That is all.\n\nA nearby test, as an example:\n\n```\ndef test_money():\n    assert",
    "truncated": True,
}


def test_echoing_the_brief_up_to_the_limit_is_never_an_answer(tmp_path, cache):
    harness = Harness(tmp_path, cache)
    proposal = harness.scripted(fixer=[RAMBLING] * 9).edit(harness.brief())
    assert (proposal.ending, proposal.summary, proposal.usage.requests) == ("stuck", "", 4)
    assert "output_tokens" in proposal.findings[0].remedy
    assert harness.leftovers() == []


def test_claiming_an_edit_makes_none(tmp_path, cache):
    harness, claim = Harness(tmp_path, cache), "I have removed this section."
    agent = harness.scripted(fixer=[RAMBLING, RAMBLING, {"say": claim}])
    proposal = agent.edit(harness.brief())
    assert (proposal.ending, proposal.summary, proposal.tree) == ("answered", claim, None)
