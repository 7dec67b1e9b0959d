"""The one thing that a reviewing model writes which can act, and the labels of its findings."""

import json
from pathlib import Path

import pytest
from hypothesis import given

from patchwarden.publish import markdown
from patchwarden.records.review import Plan, Review
from patchwarden.runs.chain import open_run
from tests.publish.page import HOSTILE, PARSER, SEEDED, tokens
from tests.support.github import published
from tests.support.repos import DATA

PADDING = "".join(f"far_{number} = {number}\n" for number in range(10))
CODE = "def last(items):\n    if items:\n        return items[len(items)]\n    return None\n"
WRONG, MENDED = "        return items[len(items)]", "        return items[-1]"
TOKEN = "gh" + "p_" + "FAKE" * 9


@pytest.fixture
def suggesting(branch, run, model):
    def suggesting(*claims, name="a.py", new=CODE + PADDING, old=PADDING):
        usual = {"line": 3, "quote": WRONG, "message": "One too far.", "replacement": MENDED}
        model.reply = lambda _: json.dumps({"findings": [usual | claim for claim in claims]})
        return run(branch({name: new}, {name: old}))

    return suggesting


def buttons(body):
    return [token.content for token in tokens(body) if token.info.startswith("suggestion")]


def withheld(reviewed):
    return open_run(Path(reviewed.result.run)).last("review", Review).withheld


BLOCK = "    if not items:\n        return None\n    return items[-1]"
THREE = f"    if items:\n{WRONG}\n    return None"


def shifted(text):
    return "\n".join(line[4:] for line in text.split("\n"))


@pytest.mark.parametrize(
    ("claim", "lines", "text"),
    [
        ({}, (None, 3), MENDED),
        (
            {"line": 4, "quote": WRONG.strip(), "replacement": f"{MENDED.strip()}\n"},
            (None, 3),
            MENDED,
        ),
        ({"line": 2, "quote": THREE, "replacement": BLOCK}, (2, 4), BLOCK),
        ({"line": 2, "quote": THREE.lstrip(), "replacement": BLOCK.lstrip()}, (2, 4), BLOCK),
        ({"line": 2, "quote": shifted(THREE), "replacement": shifted(BLOCK)}, (2, 4), BLOCK),
    ],
    ids=["one", "miscounted-and-unindented", "several", "first-unindented", "all-unindented"],
)
def test_a_suggestion_is_anchored_on_the_lines_that_it_replaces(suggesting, claim, lines, text):
    payload = suggesting(claim).payload
    [comment] = payload["comments"]
    assert (comment.get("start_line"), comment["line"], comment["side"]) == (*lines, "RIGHT")
    assert buttons(comment["body"]) == [f"{text}\n"]
    published.validate("POST", "/repos/{owner}/{repo}/pulls/{pull_number}/reviews", {}, payload)


def test_a_file_as_windows_saves_it_gets_the_same_suggestion(suggesting):
    saved = ("\ufeff" + (CODE + PADDING).replace("\n", "\r\n")).encode()
    [comment] = suggesting({}, new=saved).payload["comments"]
    assert buttons(comment["body"]) == [f"{MENDED}\n"]


def test_a_suggestion_that_fails_a_check_is_withheld_and_its_finding_stays(suggesting):
    bad = [
        ({"replacement": WRONG}, "changes nothing"),
        ({"replacement": "        return items[-1"}, "syntax error"),
        ({"replacement": "Use the index -1 instead."}, "syntax error"),
        ({"quote": "len(items)", "replacement": "-1"}, "whole lines"),
        ({"replacement": f"{MENDED}\n    return None"}, "repeats a line"),
        ({"replacement": f"```python\n{MENDED}\n```"}, "fenced"),
        ({"replacement": f"{MENDED}  # \u202e"}, "cannot show"),
        ({"replacement": f"{MENDED}  # <!-- patchwarden:status -->"}, "cannot show"),
        ({"replacement": f"{MENDED}  # \u3164"}, "hidden-unicode"),
        ({"replacement": "        return it\u0435ms[-1]"}, "hidden-unicode"),
        ({"replacement": f"{MENDED}  # {TOKEN}"}, "secret"),
        ({"replacement": f"{MENDED}  # [redacted]"}, "secret"),
        ({"replacement": '        password = "x7Kq9mP2vL8nR4tY6wZ1aB3c"'}, "secret"),
        ({"replacement": f"{MENDED}  # {'x' * 4000}"}, "too long"),
        ({"quote": WRONG.strip(), "replacement": "if items:\n        return 1"}, "in doubt"),
    ]
    reviewed = suggesting(*(claim for claim, _ in bad))
    for why, (_, expected) in zip(withheld(reviewed), bad, strict=True):
        assert expected in why
    [comment] = reviewed.payload["comments"]
    assert comment["body"].endswith("> One too far.")
    assert "withheld-suggestions" in {finding.rule for finding in reviewed.result.findings}


@pytest.mark.parametrize(
    ("name", "line", "good", "bad"),
    [
        ("a.ts", "const a: number = f(1);", "const a: number = f(2);", "const a number = f(2);"),
        ("a.json", '{"a": 1}', '{"a": 2}', '{"a": 2,}'),
        ("a.yml", "a: [1]", "a: [2]", "a: [2"),
    ],
)
def test_other_languages_must_still_parse(suggesting, name, line, good, bad):
    claims = ({"line": 1, "quote": line, "replacement": text} for text in (bad, good))
    [comment] = suggesting(*claims, name=name, new=f"{line}\n", old="\n").payload["comments"]
    assert buttons(comment["body"]) == [f"{good}\n"]


def test_no_suggestion_changes_what_a_models_patch_may_not(suggesting):
    claim = {"line": 1, "quote": "on: push", "replacement": "on: pull_request_target"}
    reviewed = suggesting(claim, name=".github/workflows/a.yml", new="on: push\n")
    assert withheld(reviewed) == ("is refused by the rule ci-config",)


def test_an_empty_replacement_deletes_nothing(suggesting):
    reviewed = suggesting(*({"replacement": value} for value in ("", " \n", None, "None", 7)))
    assert "suggest" not in json.dumps(reviewed.payload)


def test_where_github_could_not_apply_it_it_is_only_shown(suggesting):
    def claim(first, last):
        quote = "\n".join(PADDING.split("\n")[first : last + 1])
        return {"line": first + 5, "quote": quote, "replacement": f"near_{first} = 0"}

    removed = {"line": 1, "quote": "gone = 1", "replacement": "gone = 2"}
    old = CODE.replace("    return None\n", "    gone = 2\n    return None\n")
    across = {"quote": f"{WRONG}\n    return None", "replacement": MENDED}
    reviewed = suggesting(
        across, claim(1, 3), claim(8, 8), removed, old=f"gone = 1\n{old}{PADDING}"
    )
    bodies = [reviewed.payload["body"], *(each["body"] for each in reviewed.payload["comments"])]
    assert not any(map(buttons, bodies))
    assert all(f"```text\n{text}\n" in "".join(bodies) for text in (MENDED, "near_1 = 0"))
    assert "```text\nnear_8 = 0\n" in bodies[0]
    assert withheld(reviewed) == ("is for lines that were removed",)


def test_only_the_checked_replacement_is_a_suggestion(suggesting):
    words = "".join(f"{f}suggestion\nevil()\n{f}\n\n" for f in ("```", "````", "~~~", "> ```"))
    text = "Run it:\n```\n````\n@alice fixes #1"
    claim = {"line": 1, "quote": "Run it.", "replacement": text, "message": f"{words}```"}
    reviewed = suggesting(claim | {"suggestion": words}, name="a.md", new="Run it.\n", old="\n")
    [comment] = reviewed.payload["comments"]
    assert buttons(comment["body"]) == [f"{text}\n"]


@SEEDED
@given(HOSTILE, HOSTILE)
def test_no_text_breaks_out_of_a_suggestion_or_makes_one(said, text):
    assert not buttons(markdown.quote(f"{said}\n```suggestion\n{text}\n```"))
    if block := markdown.suggestion(text):
        page = f"{markdown.quote(said)}\n\n{block}"
        assert buttons(page) == [PARSER.parse(page)[-1].content] == [f"{text}\n"]


@pytest.mark.parametrize(
    ("name", "claim", "label"),
    [
        ("a.py", {}, "correctness"),
        ("a.py", {"type": "style", "severity": "low"}, "style"),
        ("a.py", {"type": "style", "severity": "high"}, "correctness"),
        ("auth.py", {"category": "Bug"}, "correctness"),
        ("auth.py", {"type": "@alice"}, "security"),
    ],
)
def test_a_finding_is_labelled_by_what_it_is_about(suggesting, name, claim, label):
    reviewed = suggesting(claim, name=name)
    assert f"** ({label})" in reviewed.payload["comments"][0]["body"]
    assert f"review-{label}" in {finding.rule for finding in reviewed.result.findings}


def test_a_plan_of_format_1_with_a_style_task_for_code_opens():
    stored = (DATA / "format-1/review/plan.json").read_text().replace("security", "style")
    assert [task.review_type for task in Plan.model_validate_json(stored).tasks] == ["style"]
