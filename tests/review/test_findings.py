"""From what the model claims to what the payload holds."""

import json
import os

import pytest

from tests.support.github import published

OLD = "".join(f"value_{number} = {number}\n" for number in range(1, 41))
NEW = OLD.replace("value_20 = 20", "value_20 = eval(text)").replace("value_30 = 30\n", "")
TOKEN = "gh" + "p_" + "FAKE" * 9


@pytest.fixture
def claiming(branch, run, model):
    def claiming(*claims, new=NEW, name="a.py", config=""):
        usual = {"line": 20, "quote": "eval(text)", "message": "Runs its input."}
        model.reply = lambda _: json.dumps({"findings": [usual | claim for claim in claims]})
        before = {name: OLD, "other.py": "one\ntwo\n", ".github/patchwarden.toml": "# probe\n"}
        return run(branch({name: new}, before), config)

    return claiming


@pytest.mark.parametrize(
    ("claim", "place"),
    [
        ({}, ("RIGHT", 20)),
        ({"path": "/a.py", "line": 22}, ("RIGHT", 20)),
        ({"quote": "   20 + value_20  =  eval(text)"}, ("RIGHT", 20)),
        ({"line": 19, "quote": "value_19 = 19\nvalue_20 = eval"}, ("RIGHT", 19)),
        ({"line": 30, "quote": "value_30 = 30"}, ("LEFT", 30)),
    ],
)
def test_a_finding_in_the_diff_is_an_inline_comment(claiming, claim, place):
    reviewed = claiming(claim)
    assert reviewed.places == [("a.py", *place)] and reviewed.payload["event"] == "COMMENT"
    published.validate(
        "POST", "/repos/{owner}/{repo}/pulls/{pull_number}/reviews", {}, reviewed.payload
    )


def test_one_outside_it_goes_in_the_summary(claiming):
    far = {"line": 2, "quote": "value_2", "message": "Far off."}
    reviewed = claiming(
        {}, far, {"path": "other.py", "line": 2, "quote": "two", "message": "Next."}
    )
    body = reviewed.payload["body"]
    assert reviewed.places == [("a.py", "RIGHT", 20)] and "Runs its input" not in body
    assert "`a.py`, line 2\n\n> Far off." in body and "`other.py`, line 2\n\n> Next." in body


def test_what_is_not_there_is_discarded_and_counted(claiming):
    reviewed = claiming(
        {"path": "missing.py"},
        {"path": "../a.py"},
        {"line": 41},
        {"line": 5},
        {"quote": "exec(text)"},
        {"path": ".github/patchwarden.toml", "line": 1, "quote": "# probe"},
    )
    body = reviewed.payload["body"]
    assert reviewed.places == [] and "Runs its input" not in body and "6 findings whose" in body


def test_duplicates_merge_and_a_second_point_is_kept(claiming):
    again = {"line": 21, "message": "It runs its input!", "severity": "critical"}
    reviewed = claiming({}, again, {"message": "Slow, too."}, name="db.py")
    [comment] = reviewed.payload["comments"]
    assert comment["body"].count("its input") == comment["body"].count("Slow") == 1
    assert comment["body"].index("Critical") < comment["body"].index("Medium")


def test_the_cap_keeps_the_most_severe(branch, run, model):
    files = {"a.py": "BUG:low\nBUG:low\nBUG:critical\n", "b.py": "BUG:medium\nBUG:high\n"}
    reviewed = run(branch(files), "[review]\nmax_findings = 2")
    assert reviewed.places == [("a.py", "RIGHT", 3), ("b.py", "RIGHT", 2)]
    assert "1 medium, 2 low" in reviewed.payload["body"]


def test_the_models_words_are_inert_and_hold_no_secret(claiming, model):
    words = f"@alice Fixes #1 ![x](http://a.invalid) <!-- patchwarden:findings --> {TOKEN}"
    new = NEW.replace("(text)", f"(text) # {TOKEN}")
    reviewed = claiming({"message": words, "quote": "(text) # [redacted]"}, new=new)
    [comment] = reviewed.payload["comments"]
    said = comment["body"].partition("\n")[2]
    assert not any(part in said for part in ("@alice", "#1", "![x]", "://", "<!--", TOKEN))
    assert TOKEN not in model.questions[0].message


def test_odd_paths_and_line_ends(branch, run, model):
    names = ("a b/ b/c.py", "-n.py", ':(top)*"q".py', "naïve/файл.py", "new\nline.py", "b/x.py")
    files = dict.fromkeys(names, b"a\x0cb\rc\xff\r\nBUG\r\n-- last")
    reviewed = run(branch(files | {os.fsdecode(b"\xe9.py"): "BUG\n"}))
    assert sorted(reviewed.places) == sorted((name, "RIGHT", 2) for name in names)
    assert "`\\xe9.py`, line 1" in reviewed.payload["body"]


def test_a_rename_and_a_deletion_are_reviewed_by_their_diffs(branch, run, model):
    claim = json.dumps([{"line": 1, "quote": "check()", "message": "Still needed."}])
    usual = model.reply
    model.reply = lambda message: claim if "deletes it" in message else usual(message)
    after = {"a.py": None, "b.py": OLD + "BUG\n", "gone.py": None}
    reviewed = run(branch(after, {"a.py": OLD, "gone.py": "check()\n"}))
    assert reviewed.places == [("b.py", "RIGHT", 41), ("gone.py", "LEFT", 1)]
    assert not any("value_9 " in question.message for question in model.questions)


def test_a_long_diff_is_shown_whole_in_parts(branch, run, model):
    reviewed = run(branch({"a.py": "BUG 1\n" + "x = 1\n" * 9000 + "y" * 70_000 + "\nBUG 2\n"}))
    assert reviewed.places == [("a.py", "RIGHT", 1), ("a.py", "RIGHT", 9003)]
    assert not any("left out" in question.message for question in model.questions)
    assert max(len(question.message) for question in model.questions) < 61_000


def test_the_summary_fits_however_much_is_said(claiming):
    claims = [
        {"line": line, "quote": f"value_{line} ", "message": sign * 3000}
        for line in range(1, 16)
        for sign in ("a&", "b\U000e0001", "c<")
    ]
    assert len(claiming(*claims).payload["body"].encode()) < 65_536
