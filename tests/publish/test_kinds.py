"""A page says what was shown of its kind of work, and no more."""

import pytest

from patchwarden.publish.commit import commit_message
from patchwarden.publish.payloads import comment, pull_request
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Change
from tests.publish.reports import ISSUE, RED, finding, report, verified_story

CHANGED = finding(rule="changed-expectation", message="It expects another sum.\n- == 1\n+ == 2")
UNTESTED = finding(rule="not-tested", message="ci.yml was not tested.", remedy="Read it.")
CHECK = {"incident": None, "model": None, "summary": ""}


def story(kind, **fields):
    if kind in ("fix", "feature"):
        return verified_story(proof={"kind": kind}, **fields)
    grade = "docs-only" if kind == "docs" else "suite-checked"
    changes = [Change(path=path, role="source", old=None, new=None) for path in ("a.py", "b.py")]
    proof = {"kind": kind, "red": (), "hunks": ()}
    return verified_story(grade=grade, proof=proof, changes=changes, **fields)


@pytest.mark.parametrize(
    ("kind", "not_shown"),
    [("refactor", "may differ"), ("docs", "is true"), ("dependencies", "was not tried")],
)
@pytest.mark.parametrize("fields", [{}, CHECK])
def test_no_page_speaks_of_a_failing_test_where_there_was_none(kind, not_shown, fields):
    told = story(kind, **fields)
    request = pull_request(told)
    subject = "Change a.py and 1 more" if fields else ISSUE.title
    assert request.title == f"{kind.capitalize()}: {subject}"
    assert not_shown in request.body and not_shown in comment(told).body
    for page in (request.body, comment(told).body, commit_message(told)):
        assert not any(words in page.lower() for words in ("failed before", "without", "fix"))


def test_a_feature_is_not_called_a_fix():
    request = pull_request(story("feature"))
    assert request.title == f"Feature: {ISSUE.title}"
    assert request.body.startswith("Closes #7") and RED.id in request.body
    named = story("feature", incident=Incident(title="feat(money): round"))
    assert pull_request(named).title == "feat(money): round"


@pytest.mark.parametrize("fields", [{}, CHECK])
def test_a_changed_expectation_comes_before_all_else(fields):
    findings = (finding(), UNTESTED, CHANGED)
    told = verified_story(proof={"overturned": ("test_sum",)}, findings=findings, **fields)
    for page in (pull_request(told).body, comment(told).body):
        first, second = page.split("\n\n")[:2]
        assert "existing tests expect" in first and "was not tested" in first
        assert "```diff\n  - == 1\n  + == 2\n" in second
        assert page.count("another sum") == page.count("ci.yml") == 1
        assert "no passing test broke" not in page and "1 existing test no longer passes" in page
    assert "no longer passes:\n- test_sum\n" in commit_message(told)


def test_what_was_not_tested_is_said_first():
    page = comment(story("docs", findings=(UNTESTED,), **CHECK)).body
    assert page.startswith("**Part of the change was not tested.**")
    skipped = comment(report("skipped", findings=(UNTESTED,), **CHECK)).body
    assert skipped.startswith("**Patchwarden tested nothing.**") and "ci.yml" in skipped


def test_lines_that_no_test_runs_are_not_folded_away():
    notes = (finding("note", "untested-line", path="a.py", line=4), finding("note", "old-failure"))
    shown, folded = pull_request(story("refactor", findings=notes)).body.split("<details>")
    assert "`a.py:4`" in shown.partition("### Evidence")[2] and "a.py" not in folded


def test_work_of_another_kind_gets_the_command_and_no_other_advice():
    wrong = finding("error", "wrong-kind", remedy="Comment `/patchwarden docs`.")
    page = comment(report("exhausted", findings=(wrong,))).body
    assert "not the kind of work" in page.partition("\n")[0]
    assert "### What would help\n\n- Comment `/patchwarden docs`.\n\n" in page
