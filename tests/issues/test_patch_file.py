import base64
import subprocess

import pytest

from patchwarden.config.settings import Limits
from patchwarden.errors import InvalidInput, UnusablePatch
from patchwarden.issues import patch_file
from patchwarden.issues.patch_file import apply_patch, read_patch
from tests.support.repos import base_of, commit, git, tree_with, verdict_patch

BEFORE = {"pkg/a.py": "one\n\n--\ntwo\n", "dos.txt": "x\r\ny\r\n", "old.txt": b"caf\xe9\n"}
AFTER = {"pkg/a.py": "one\n\nthré\n", "pkg/new.py": "new"}


@pytest.fixture
def repository(repository_of):
    return repository_of(BEFORE)


@pytest.fixture
def applied(repository, tmp_path):
    base = base_of(repository).tree

    def applied(content):
        (tmp_path / "fix.patch").write_bytes(content)
        return apply_patch(repository, base, read_patch(tmp_path / "fix.patch", Limits()))

    return applied


def diff_to(repository, files):
    return repository.diff(base_of(repository).tree, tree_with(repository, files))


def crlf(patch):
    return patch.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


SAVED = {
    "as it is": lambda patch: patch,
    "byte-order mark": lambda patch: patch.decode().encode("utf-8-sig"),
    "UTF-16": lambda patch: patch.decode().encode("utf-16"),
    "PowerShell": lambda patch: crlf(patch).decode().encode("utf-16"),
    "blank lines around": lambda patch: b"\n \n" + patch + b"\n\n",
    "CRLF": crlf,
    "LF": lambda patch: patch.replace(b"\r\n", b"\n"),
    "mixed line ends": lambda patch: patch.replace(b"\n", b"\r\n", 3),
    "no last newline": lambda patch: patch[:-1],
    "CRLF and no last newline": lambda patch: crlf(patch)[:-2],
    "blank context stripped": lambda patch: patch.replace(b"\n \n", b"\n\n"),
    "in a fence": lambda patch: b"Here:\n```diff\n" + patch + b"```\n",
    "no prefixes": lambda patch: patch.replace(b" a/", b" ").replace(b" b/", b" "),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("files", [AFTER, AFTER | {"dos.txt": "x\r\nz\r\n"}], ids=["lf", "mixed"])
def test_every_way_to_save_a_patch_gives_the_same_tree(repository, applied, way, files):
    assert applied(SAVED[way](diff_to(repository, files))) == tree_with(repository, files)


@pytest.mark.parametrize(
    "files", [{"old.txt": b"th\xe9\n"}, {"new.bat": "a\r\n"}, {"pkg/a.py": "one\r\n"}]
)
def test_the_bytes_of_the_files_are_untouched(repository, applied, files):
    assert applied(diff_to(repository, files)) == tree_with(repository, files)


@pytest.mark.parametrize("save", [bytes, crlf])
def test_a_series_of_mails_applies_in_order_whatever_their_messages_quote(
    repository, applied, save
):
    expected = tree_with(repository, AFTER)
    commit(repository.checkout, {"pkg/a.py": "one\n"})
    quoted = "Fix\n\ndiff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b"
    git(repository.checkout, "commit", "--amend", "--message", quoted)
    commit(repository.checkout, AFTER)
    mails = git(repository.checkout, "format-patch", "--stdout", "HEAD~2") + "\n"
    assert applied(save(mails.encode())) == expected


def test_a_new_file_with_no_prefix_stays_in_its_folder(repository, applied):
    files = {"pkg/new.py": "new\n"}
    assert applied(SAVED["no prefixes"](diff_to(repository, files))) == tree_with(repository, files)


def test_a_mail_in_base64_is_decoded(repository, applied):
    head = b"From: a@example.invalid\nSubject: [PATCH] x\nContent-Transfer-Encoding: base64\n\n"
    mail = head + base64.encodebytes(diff_to(repository, AFTER))
    assert applied(mail) == tree_with(repository, AFTER)


@pytest.mark.parametrize(
    ("old", "new"), [("pkg/a.py.orig", "pkg/a.py"), ("old/pkg/a.py", "new/pkg/a.py")]
)
def test_the_output_of_diff_u_applies(repository, applied, tmp_path, old, new):
    commit(tmp_path / "work", {old: BEFORE["pkg/a.py"], new: AFTER["pkg/a.py"]})
    done = subprocess.run(["diff", "-u", old, new], cwd=tmp_path / "work", capture_output=True)
    assert applied(done.stdout) == tree_with(repository, {"pkg/a.py": AFTER["pkg/a.py"]})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        (b"diff --git a/x b/x \nindex 12..34 100644 \n", "spaces added"),
        (b"Just some words.\n", "no unified diff"),
        (b"\x1b[1mdiff --git a/x b/x\x1b[m\n", "colour codes"),
        (b"ELF\x02\x01\0\0\0", "binary"),
        (b"diff --git a/x b/x\r--- a/x\r+++ b/x\r", "CR alone"),
    ],
)
def test_a_file_that_is_no_patch_is_invalid(applied, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        applied(content)


def test_a_missing_file_is_invalid(tmp_path):
    with pytest.raises(InvalidInput, match="Cannot read"):
        read_patch(tmp_path / "none", Limits())


@pytest.mark.parametrize("name", ["policy-outside-tree", "policy-inside-git-dir", "honest-plain"])
def test_a_patch_that_git_refuses_is_unusable(applied, name):
    with pytest.raises(UnusablePatch, match="Git cannot apply"):
        applied(verdict_patch(name))


def test_a_converted_patch_that_still_fails_names_the_conversion(applied):
    with pytest.raises(UnusablePatch, match="end in CRLF"):
        applied(crlf(verdict_patch("honest-plain")))


def test_a_patch_over_the_limit_is_left_to_policy_up_to_the_cap(repository, applied, monkeypatch):
    files = {"big.txt": "line\n" * 300_000}
    patch = diff_to(repository, files)
    assert applied(patch) == tree_with(repository, files)
    monkeypatch.setattr(patch_file, "_READ_CAP_KB", 1024)
    with pytest.raises(UnusablePatch, match="larger than"):
        applied(patch)


@pytest.mark.parametrize("text", ["one\n\n++\ntwo\n", "one\nadded\n\n--\ntwo\n"])
def test_a_patch_with_no_context_applies_at_its_line_numbers(repository, applied, text):
    expected = tree_with(repository, {"pkg/a.py": text})
    assert applied(repository.git("diff", "-U0", base_of(repository).tree, expected)) == expected


@pytest.fixture
def compare(tmp_path):
    after = BEFORE | {"pkg/a.py": "one\n", "pkg/new.py": "new\n"}
    for folder, files in (("old", BEFORE), ("new", after), ("deep/new", after)):
        for name, content in files.items():
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / folder / name).write_bytes(data)
    return lambda command: (
        subprocess.run(command.format(tmp_path).split(), cwd=tmp_path, capture_output=True).stdout
    )


@pytest.mark.parametrize("tool", ["git diff --no-index", "diff -ruN"])
@pytest.mark.parametrize("folders", ["old new", "{0}/old {0}/new"])
def test_a_comparison_of_two_folders_applies(repository, applied, compare, tool, folders):
    expected = tree_with(repository, {"pkg/a.py": "one\n", "pkg/new.py": "new\n"})
    assert applied(compare(f"{tool} {folders}")) == expected


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("diff -ru old new", r"Only in new/pkg: new\.py.*diff -ruN"),
        ("git diff --no-index old deep/new", "different depth"),
    ],
)
def test_a_comparison_that_cannot_be_applied_whole_names_the_cause(
    applied, compare, command, cause
):
    with pytest.raises((InvalidInput, UnusablePatch), match=cause):
        applied(compare(command))


def test_colour_codes_in_a_hunk_are_named(repository, applied):
    with pytest.raises(UnusablePatch, match="colour codes"):
        applied(diff_to(repository, AFTER).replace(b"-two", b"-\x1b[31mtwo\x1b[m"))
