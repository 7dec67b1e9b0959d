"""The file tools. Starting a worker takes seconds, so one script makes all the calls."""

import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from patchwarden.agent import launch
from patchwarden.host.repository import EXECUTABLE, SYMLINK
from tests.support.repos import commit
from tests.support.scripted_agent import Harness, tool

pytestmark = pytest.mark.slow

LONG = "x" * 300_000
BOM = b"\xef\xbb\xbf"

# The file's name: its bytes before, old_string, new_string, its bytes after.
EDITS = {
    "crlf.txt": (b"a\r\nb\r\nc\r\n", "a\nb\n", "a\nB\nB2\n", b"a\r\nB\r\nB2\r\nc\r\n"),
    "crlf-given.txt": (b"a\r\nb\r\n", "a\r\nb", "A\r\nB", b"A\r\nB\r\n"),
    "mixed.txt": (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nb\nc\nd", b"a\r\nB\nb\nc\r\nd\n"),
    "cr.txt": (b"a\rb\r", "a\n", "a\nz\n", b"a\rz\rb\r"),
    "unended.txt": (b"a\nb", "b", "c", b"a\nc"),
    "bom.txt": (BOM + b"a\n", "a", "\xe9", BOM + b"\xc3\xa9\n"),
    "latin.txt": (b"caf\xe9 \x80\x9d = 1\n", "= 1", "= 2", b"caf\xe9 \x80\x9d = 2\n"),
    "sjis.txt": ("表 = 1".encode("shift_jis"), "1", "2", "表 = 2".encode("shift_jis")),
    "utf16.txt": ("a\r\n".encode("utf-16"), "a", "表\nb", "表\r\nb\r\n".encode("utf-16")),
    "utf16be.txt": (b"\xfe\xff\0a", "a", "b", b"\xfe\xff\0b"),
    "emoji.txt": ("😀".encode(), "😀", "😁", "😁".encode()),
    "long.txt": (f"{LONG}needle{LONG}".encode(), "needle", "pin", f"{LONG}pin{LONG}".encode()),
    "signs.txt": (b"a.*(b\n", ".*(", r"$&\1", b"a$&\\1b\n"),
    "app/[...slug]/page.ts": (b"1\n", "1", "2", b"2\n"),
    "odd dir/café 'x'.py": (b"1\n", "1", "2", b"2\n"),
    ".config/.rc": (b"dotted 1\n", "1", "2", b"dotted 2\n"),
    "run.sh": (b"exit 1\n", "1", "0", b"exit 0\n"),
}
# The file's name: its bytes before, the content written, its bytes after.
WRITES = {
    "rewritten-crlf.txt": (b"a\r\n", "b\nc\n", b"b\r\nc\r\n"),
    "rewritten-as-given.txt": (b"a\r\n", "b\r\nc\n", b"b\r\nc\n"),
    "rewritten-bom.txt": (BOM + b"a", "\ufeffb", BOM + b"b"),
    "rewritten-latin.txt": (b"\xe9", "\xe8", b"\xe8"),
    "new/deep/file.py": (None, "x", b"x"),
    "new/__init__.py": (None, "", b""),
    "second/app/x.py": (None, "x", b"x"),
}
FILES = {
    **{name: case[0] for name, case in (EDITS | WRITES).items() if case[0] is not None},
    "target.txt": "old\n",
    "twice.txt": "a a\n",
    "all.txt": "a\r\na\r\n",
    "narrow.txt": b"\xe9\n",
    "lines.txt": "".join(f"line {number}\n" for number in range(1, 301)),
    "huge.txt": f"first\nx{'😀' * 100_000}\nthird\n",
    "wide.txt": f"{'w' * 999}\n" * 100,
    "separators.txt": "a\fb\vc\x1cd\x85e\u2028f\u2029g\r\n\nthe third\nlast",
    "picture.png": b"\x89PNG\0\0",
    "sums.py": b"def f(a):\r\n    return 1\r\n",
    "probes.toml": "expected = 'dotted'",
}
REFUSED = {
    "parent": tool("read_file", file_path="../request.json"),
    "parent write": tool("write_file", file_path="/a/../../x", content="x"),
    "home": tool("write_file", file_path="~/x", content="x"),
    "link out": tool("read_file", file_path="/out/private.txt"),
    "link out write": tool("write_file", file_path="/out/x", content="x"),
    "link out ls": tool("ls", path="/out"),
    "link out grep": tool("grep", pattern="model", path="/out"),
    "parent grep": tool("grep", pattern="workspace", path="/.."),
    "link to nothing": tool("write_file", file_path="/dangling", content="x"),
    "loop": tool("read_file", file_path="/loop"),
    "past a loop": tool("read_file", file_path="/past-loop"),
    "hidden": tool("read_file", file_path="/probes.toml"),
    "git": tool("ls", path="/.git"),
    "binary": tool("read_file", file_path="/picture.png"),
    "folder": tool("write_file", file_path="/app", content="x"),
    "nul": tool("write_file", file_path="/a\0b", content="x"),
    "long name": tool("write_file", file_path="n" * 5000, content="x"),
    "deep name": tool("write_file", file_path="a/" * 200 + "x", content="x"),
    "absent text": tool("edit_file", file_path="twice.txt", old_string="z", new_string="b"),
    "empty text": tool("edit_file", file_path="twice.txt", old_string="", new_string="b"),
    "ambiguous": tool("edit_file", file_path="twice.txt", old_string="a", new_string="b"),
    "unencodable": tool("edit_file", file_path="narrow.txt", old_string="\n", new_string="表"),
    "other root": tool("read_file", file_path="/home/me/project/app/[...slug]/page.ts"),
    "other root write": tool("write_file", file_path="/workspace/app/x.py", content="x"),
    "written again later": tool("write_file", file_path="/second/app/x.py", content="x"),
    "no arguments": tool("edit_file"),
    "execute": tool("execute", command="echo x > made"),
    "delete": tool("delete", file_path="/twice.txt"),
    "task": tool("task", description="x", subagent_type="general-purpose"),
    "write_todos": tool("write_todos", todos=[]),
}
CALLS = {
    **REFUSED,
    "ls": tool("ls", path="/"),
    "page": tool("read_file", file_path="lines.txt", offset=199, limit=2),
    "long read": tool("read_file", file_path="long.txt"),
    "before huge": tool("read_file", file_path="huge.txt"),
    "huge": tool("read_file", file_path="huge.txt", offset=1),
    "wide": tool("read_file", file_path="wide.txt", offset=-1),
    "separators read": tool("read_file", file_path="separators.txt", offset=2, limit=1),
    "separators grep": tool("grep", pattern="the third", output_mode="content"),
    "context": tool("grep", pattern="line 20", path="lines.txt", max_count=3),
    "no context": tool("grep", pattern="line 30", glob="lines.*", context=0),
    "context at the ends": tool("grep", pattern="third", path="separators.txt", context="9"),
    "many matches": tool("grep", pattern="line 1", path="lines.txt"),
    "counts": tool("grep", pattern="line 1", output_mode="count", glob=None, context=None),
    "no match": tool("grep", pattern="line \\d"),
    "long grep": tool("grep", pattern="needle", output_mode="content"),
    "dot grep": tool("grep", pattern="dotted", output_mode="content"),
    "file grep": tool("grep", pattern="a", path="/twice.txt", output_mode="files_with_matches"),
    "outside grep": tool("grep", pattern="not for the model", output_mode="count"),
    "glob": tool("glob", pattern="**/{.rc,*.ts}"),
    "bare glob": tool("glob", pattern="*.ts"),
    "link in": tool("edit_file", file_path="in", old_string="old", new_string="new"),
    "all": tool("edit_file", file_path="all.txt", old_string="a", new_string="b", replace_all=True),
    **{
        name: tool("edit_file", file_path=name, old_string=old, new_string=new)
        for name, (_, old, new, _) in EDITS.items()
    },
    **{name: tool("write_file", file_path=f"/{name}", content=c[1]) for name, c in WRITES.items()},
}
IN_ONE_REPLY = [
    tool("edit_file", file_path="/sums.py", old_string=old, new_string=new)
    for old, new in (("f(", "total("), ("1", "abs(2"), ("(a)", "(b)"), ("2", "2)"))
]


@pytest.fixture(scope="module")
def played(tmp_path_factory, cache, worker):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "private.txt").write_text("not for the model")
    harness = Harness(tmp_path_factory.mktemp("tools"), cache, worker, FILES)
    checkout = harness.repository.checkout
    links = {"in": "target.txt", "out": outside, "dangling": outside / "new", "loop": "loop"}
    for name, target in {**links, "past-loop": "loop/../out/private.txt"}.items():
        (checkout / name).symlink_to(target)
    (checkout / "run.sh").chmod(0o755)
    commit(checkout)
    turns = [*CALLS.values(), {"calls": IN_ONE_REPLY}, {"say": "Done."}]
    agent = harness.scripted({"max_turns": 100}, fixer=turns)
    proposal = agent.edit(harness.brief(hidden=("probes.toml",)))
    assert (proposal.ending, proposal.summary, harness.leftovers()) == ("answered", "Done.", [])
    made = [each for _, each in harness.calls]
    return SimpleNamespace(
        calls=dict(zip(CALLS, made[: len(CALLS)], strict=True)),
        in_one_reply=made[len(CALLS) :],
        changed=harness.changed(proposal),
        files=harness.repository.files(proposal.tree),
        outside=outside,
        scratch=harness.scope.scratch,
    )


@pytest.mark.parametrize("name", EDITS | WRITES)
def test_a_change_keeps_the_bytes_round_it(played, name):
    assert not played.calls[name].failed, played.calls[name].result
    assert played.changed[name] == (EDITS | WRITES)[name][-1]


def test_nothing_else_changes(played):
    assert played.changed.keys() == {*EDITS, *WRITES, "target.txt", "all.txt", "sums.py"}
    assert played.changed["all.txt"] == b"b\r\nb\r\n"


def test_modes_and_links_survive(played):
    assert (played.files["run.sh"].mode, played.files["in"].mode) == (EXECUTABLE, SYMLINK)
    assert played.changed["target.txt"] == b"new\n"


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_call_is_a_tool_error(played, name):
    assert played.calls[name].failed, played.calls[name].result
    assert str(played.scratch) not in played.calls[name].result


def test_a_path_under_another_root_gets_the_right_one(played):
    assert "did you mean /app/[...slug]/page.ts?" in played.calls["other root"].result
    assert "did you mean /app/x.py?" in played.calls["other root write"].result
    assert "did you mean" not in played.calls["git"].result


def test_nothing_outside_the_root_is_reached(played):
    assert [path.name for path in played.outside.iterdir()] == ["private.txt"]
    assert "private.txt" not in played.calls["outside grep"].result


def test_a_file_is_read_in_pages(played):
    assert "line 200\nline 201" in played.calls["page"].result
    assert "line 202" not in played.calls["page"].result


def test_a_very_long_line_is_shown_in_part(played):
    assert not played.calls["long read"].failed
    assert "xneedlex" in played.calls["long grep"].result


def test_a_line_that_fills_a_page_can_be_passed(played):
    assert played.calls["before huge"].result.startswith("@@ lines 1-1 of 3 | next offset 1 |")
    notice, header, _ = played.calls["huge"].result.split("\n")
    assert notice.startswith("[Line 2 is too long")
    assert header.startswith("@@ lines 2-2 of 3 | next offset 2 | truncated mid-line")
    assert "next offset" not in played.calls["long read"].result


def test_no_result_advises_a_tool_that_the_model_lacks(played):
    assert "truncated due to size" in played.calls["wide"].result
    assert [name for name, call in played.calls.items() if "execute(" in call.result] == []


def test_read_file_and_grep_count_lines_alike(played):
    assert "3: the third" in played.calls["separators grep"].result
    assert played.calls["separators read"].result == (
        "@@ lines 3-3 of 4 | next offset 3 @@\nthe third"
    )


def test_grep_shows_the_lines_round_a_match_and_their_offset(played):
    assert played.calls["context"].result.split("\n") == [
        "/lines.txt:",
        "@@ lines 18-22 | offset 17 @@",
        *("18- line 18", "19- line 19", "20: line 20", "21- line 21", "22- line 22"),
        "@@ lines 198-203 | offset 197 @@",
        *("198- line 198", "199- line 199", "200: line 200", "201: line 201"),
        *("202- line 202", "203- line 203"),
        "[There is more. Narrow the pattern, path or glob.]",
    ]
    ends = played.calls["context at the ends"].result
    assert "@@ lines 1-4 | offset 0 @@" in ends and ends.endswith("2- \n3: the third\n4- last")


def test_grep_leaves_the_context_out_when_asked_or_when_matches_are_many(played):
    assert played.calls["no context"].result == (
        "/lines.txt:\n@@ lines 30-30 | offset 29 @@\n30: line 30\n"
        "@@ lines 300-300 | offset 299 @@\n300: line 300"
    )
    assert "1: line 1\n@@ lines 10-19 | offset 9 @@\n10: " in played.calls["many matches"].result
    assert played.calls["counts"].result == "/lines.txt: 111"
    assert "literal text" in played.calls["no match"].result


def test_each_edit_of_a_reply_is_told_what_it_did_to_the_syntax(played):
    remarks = [call.result.partition("\n")[2] for call in played.in_one_reply]
    assert remarks == [
        "",
        "The file is saved, but now has a syntax error at line 2: '(' was never closed.",
        "The file is saved, but still has a syntax error at line 2: '(' was never closed.",
        "The syntax error is gone.",
    ]
    assert played.changed["sums.py"] == b"def total(b):\r\n    return abs(2)\r\n"


def test_the_calls_of_one_reply_run_in_order(harness):
    # The long write gives any later call the time to overtake it.
    calls = [tool("write_file", file_path="n.txt", content=f"{LONG * 5}\n<0>\n")]
    for n in range(1, 13):
        edit = tool("edit_file", file_path="n.txt", old_string=f"<{n - 1}>", new_string=f"<{n}>")
        calls += [edit, tool("grep", pattern=f"<{n}>", output_mode="content")]
    proposal = harness.scripted(fixer=[{"calls": calls}]).edit(harness.brief())
    ran = [call for _, call in harness.calls]
    assert [(call.name, call.failed) for call in ran] == [(c["tool"], False) for c in calls]
    assert all(f"2: <{n}>" in grep.result for n, grep in enumerate(ran[2::2], 1))
    assert harness.changed(proposal)["n.txt"].endswith(b"\n<12>\n")


def test_searches_reach_dot_folders_but_no_hidden_file(played):
    assert "/.config/.rc" in played.calls["dot grep"].result
    assert "/.config/.rc" in played.calls["glob"].result
    assert "/app/[...slug]/page.ts" in played.calls["bare glob"].result
    assert "probes.toml" not in played.calls["dot grep"].result + played.calls["ls"].result


def test_a_search_of_one_file_stays_in_it(played):
    assert played.calls["file grep"].result == "/twice.txt"


@pytest.mark.fresh
def test_a_script_plays_with_no_network_at_all(harness, monkeypatch):
    isolate = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
    if subprocess.run(" ".join([*isolate, "true"]), shell=True, capture_output=True).returncode:
        pytest.skip("This system allows no new network namespace.")
    command = launch.worker_command
    monkeypatch.setattr(launch, "worker_command", lambda *given: [*isolate, *command(*given)])
    namespaces = []
    harness.on_call = lambda _: namespaces.append(
        Path(f"/proc/{harness.processes()[0].pid}/ns/net").readlink()
    )
    both = [tool("write_file", file_path=name, content=name) for name in "ab"]
    proposal = harness.scripted(fixer=[{"calls": both}, {"sleep": 1}]).edit(harness.brief())
    assert harness.changed(proposal) == {"a": b"a", "b": b"b"}
    assert Path("/proc/self/ns/net").readlink() not in namespaces
