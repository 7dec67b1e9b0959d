from typing import get_args

import pytest
from hypothesis import given, settings

from patchwarden.errors import InvalidInput, Outcome
from patchwarden.publish.commit import commit_message
from patchwarden.publish.payloads import branch_name, comment, pull_request
from patchwarden.records.attempt import Unverified, Usage
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import HunkAccount, RedTest
from tests.publish.page import ACTS, CLOSES, HOSTILE, PARSER, SEEDED, kinds, prose, tokens
from tests.publish.reports import (
    BASE,
    DIGEST,
    ISSUE,
    RED,
    TREE,
    finding,
    refused_attempt,
    report,
    verified_story,
)

SET_APART = (
    ("warning", "changed-expectation"),
    ("warning", "not-tested"),
    ("note", "untested-line"),
)


def body(**fields):
    return pull_request(verified_story(**fields)).body


def filled_with(text, copies=1):
    """Return a verified and an exhausted report with `text` wherever outside text can be."""
    numbered = [f"{text}{number or ''}" for number in range(copies)]
    found = [
        finding(severity, f"rule-{number % 7}", each, path=each, remedy=each)
        for severity in ("error", "warning", "note")
        for number, each in enumerate(numbered)
    ]
    shared = {"incident": Incident(title=text, number=7), "summary": text, "model": f"x:{text}"}
    proof = {
        "red": [RedTest(id=each, file=each, message=each) for each in numbered],
        "hunks": [HunkAccount(path=p, line=1, needed=n) for p in numbered for n in (False, None)],
        "probes": numbered,
        "overturned": numbered,
        "service_checks": numbered,
    }
    first = [
        finding(severity, rule, f"{each}\n- {each}", path=each)
        for severity, rule in SET_APART
        for each in numbered
    ]
    attempts = [refused_attempt(1, found[0], numbered)] * copies
    miss = Unverified(
        **{"attempt": 1, "commit": BASE.commit, "tree": TREE, "kind": "fix"},
        **{"paths": numbered, "summary": f"{text} too", "refused_by": numbered},
    )
    return (
        verified_story(proof=proof, findings=first + found[copies:], **shared),
        report("exhausted", findings=found, attempts=attempts, unverified=miss, **shared),
    )


def outline(page):
    """Return what gives a page its shape: headings, HTML, tables and rules."""
    parsed = PARSER.parse(page)
    return [
        parsed[index + 1].content if token.type == "heading_open" else token.type
        for index, token in enumerate(parsed)
        if token.type in ("heading_open", "html_block", "table_open", "hr")
    ]


def test_the_pull_request_is_a_draft_that_carries_its_evidence():
    request = pull_request(verified_story())
    assert request.model_dump(exclude={"body"}) == {
        "title": f"Fix: {ISSUE.title}",
        "head": "patchwarden/issue-7",
        "base": "main",
        "draft": True,
    }
    assert request.body.startswith("Fixes #7\n\n**Grade: `self-tested`.**")
    for fact in (RED.id, RED.message, TREE, BASE.commit, DIGEST, "In the model's words"):
        assert fact in request.body
    assert "| Before | 41 | 2 | 1 |\n| After | 42 | 1 | 1 |" in request.body
    assert "patchwarden verify 20260101-120000-ab12 --replay --repo .\n" in request.body
    assert outline(request.body) == ["Cause and change", "Evidence", "table_open"]


def test_what_a_reviewer_must_look_at_is_in_the_open_and_notes_are_folded():
    page = body(
        findings=(finding(path="a.py", line=3), finding("note", "old-failure")),
        proof={"canaries": False, "hunks": (HunkAccount(path="b.py", line=9, needed=False),)},
    )
    shown, folded = page.split("<details>")
    for fact in ("`a.py:3`: Look here.", "`b.py:9`", "No canary"):
        assert fact in shown
    assert "Every source hunk" not in page
    assert "old-failure" in folded
    assert "old-failure" not in shown


def test_higher_grades_show_what_earned_them():
    assert "examiner wrote 2 tests" in body(grade="cross-checked", proof={"examiner_tests": 2})
    assert "Probes passed: `cents`" in body(grade="probed", proof={"probes": ("cents",)})


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "12,345 tokens, about $0.07"),
        ({"usage": Usage(requests=1, cost_usd=None)}, "tokens and price unknown"),
        ({"usage": Usage(requests=1, input_tokens=9, cost_usd=None)}, "9 tokens, price unknown"),
        ({"usage": Usage(requests=1, cost_usd=0.001)}, "under $0.01"),
        ({"model": "scripted:/home/ann/script.json"}, "The model was scripted"),
        ({"model": None}, "No model was used"),
    ],
)
def test_the_cost_is_told_honestly(fields, expected):
    assert expected in body(**fields)
    assert "/home" not in body(**fields)


def test_a_check_gets_a_pull_request_and_a_verdict_with_the_evidence():
    check = verified_story(incident=None, model=None, summary="")
    request = pull_request(check)
    assert (request.title, request.head) == (
        f"Make {RED.id} pass",
        f"patchwarden/patch-{TREE[:12]}",
    )
    assert "Fixes" not in request.body
    assert outline(comment(check).body) == ["Evidence", "table_open"]


def test_nothing_but_a_verified_patch_becomes_a_pull_request():
    with pytest.raises(ValueError, match="only a verified patch"):
        pull_request(report("exhausted"))


def test_the_same_failing_tests_get_the_same_branch_and_close_no_issue():
    def ci(*failing):
        return Incident(kind="ci", title="CI fails", number=99, failing=failing)

    assert branch_name(ci("a", "b"), "1" * 40) == branch_name(ci("b", "a"), "2" * 40)
    assert branch_name(ci("a"), TREE) != branch_name(ci("b"), TREE)
    # A file that does not load is known by its path, and proved by the tests in it.
    request = pull_request(verified_story(incident=ci(RED.file)))
    assert request.head == branch_name(ci(RED.file), "")
    assert "#99" not in request.body


@pytest.mark.parametrize(
    "outcome", sorted(set(get_args(Outcome)) - {"verified", "awaiting_approval"})
)
@pytest.mark.parametrize("known", [{}, {"incident": None, "base": None, "model": None}])
def test_every_outcome_gets_a_comment(outcome, known):
    page = comment(report(outcome, **known)).body
    assert f"ended `{outcome}`" in page
    assert ("What would help" in page) == (outcome not in ("done", "skipped"))


def test_a_comment_says_what_was_tried_why_it_stopped_and_what_would_help():
    refusal = finding("error", "no-red", "No new test fails.", remedy="Add a test.")
    attempts = (refused_attempt(1, refusal), refused_attempt(2, refusal, paths=()))
    page = comment(report("exhausted", findings=(refusal,), attempts=attempts)).body
    assert outline(page) == ["Why it stopped", "What was tried", "What would help"]
    assert "Attempt 1 changed `ledger/money.py`. Refused by `no-red`: No new test fails." in page
    assert "Attempt 2 changed nothing." in page
    assert "- Add a test." in page


def test_a_failure_after_the_proof_is_not_told_as_a_success():
    failed = {"outcome": "error", "findings": (finding("error", "github-error", "It said 502."),)}
    page = comment(verified_story().model_copy(update=failed)).body
    assert "It said 502." in page
    assert "No code was pushed" not in page


def test_a_comment_links_the_pull_request():
    url = "https://example.com/o/r/pull/8"
    page = comment(verified_story(), url).body
    assert [token.attrs["href"] for token in tokens(page) if token.type == "link_open"] == [url]


def test_a_comment_names_no_folder_of_the_host():
    error = Finding.of(InvalidInput("The evidence file /home/ann/logs/app.log is empty."))
    page = comment(report("invalid", findings=(error,))).body
    assert "file …/app.log is empty" in page


def test_a_failure_keeps_its_paths():
    failure = finding("error", "regression", "It fails: assert '/tmp/a/1' == '/tmp/b/1'")
    ended = report("exhausted", findings=(failure,), attempts=(refused_attempt(1, failure),))
    assert comment(ended).body.count(failure.message) == 2


@settings(SEEDED, max_examples=80)
@given(HOSTILE)
def test_no_text_changes_the_shape_of_a_page_or_acts_on_github(text):
    verified, exhausted = filled_with(f"{text}x")
    tame_verified, tame_exhausted = filled_with("x")
    request = pull_request(verified)
    for page, tame in (
        (request.body.replace("\nFixes #7\n", "", 1), pull_request(tame_verified).body),
        (comment(verified).body, comment(tame_verified).body),
        (comment(exhausted).body, comment(tame_exhausted).body),
    ):
        assert outline(page) == outline(tame)
        assert not kinds(page) & {"image", "link_open", "html_inline"}
        assert not ACTS.search(prose(page))
        assert not CLOSES.search(page)
        assert "<!--" not in page
    assert not ACTS.search(request.title)
    assert ACTS.findall(commit_message(verified)) == ["#7"]


@pytest.mark.parametrize("unit", ["word ", "<", "`", "\U0001f600", "a\n", "@a"])
def test_the_largest_story_fits_with_its_evidence_and_every_kind_of_warning(unit):
    verified, exhausted = filled_with(unit * 1000, copies=120)
    request = pull_request(verified)
    assert len(request.title.encode("utf-16-le")) <= 2 * 256
    for page in (request.body, comment(exhausted).body):
        assert len(page.encode()) <= 65_536
        assert all(f"`rule-{number}`" in page.split("<details>")[0] for number in range(7))
    assert outline(request.body) == outline(pull_request(filled_with("x" * 1000)[0]).body)
    assert TREE in request.body


def test_long_prose_gives_way_before_any_warning_does():
    warnings = [finding(message=f"Warning {number}. " + "x" * 5000) for number in range(200)]
    page = body(summary="y" * 200_000, findings=warnings)
    assert all(f"Warning {number}." in page for number in range(200))
