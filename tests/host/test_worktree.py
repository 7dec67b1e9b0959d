"""Our reading of uncommitted work is held to that of `git add --all`."""

import hashlib
import os
import shutil

import pytest

from patchwarden.errors import InvalidInput
from patchwarden.host.repository import Repository
from patchwarden.host.worktree import Worktree
from tests.support.repos import commit, git

FILES = {"a.py": "a = 1\n", "lib/b.py": "b = 1\n", "far/c.py": "c = 1\n", ".gitignore": "*.log\n"}


@pytest.fixture
def top(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "global"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return commit(tmp_path / "top", FILES)


@pytest.fixture
def read(tmp_path):
    def contents():
        return {p: p.read_bytes() for p in (tmp_path / "top").rglob("*") if p.is_file()}

    def read(top, most_mb=10):
        before = contents()
        shutil.rmtree(tmp_path / "ours", ignore_errors=True)
        (tmp_path / "ours").mkdir()
        snapshot = Worktree(Repository(top, tmp_path / "ours"), top).snapshot(most_mb)
        assert contents() == before
        return snapshot

    return read


def write(top, files):
    for name, content in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content.encode())


def added(top, *settings):
    git(top, *settings, "add", "--all")
    return git(top, "write-tree")


def everyday(top):
    git(top, "mv", "lib/b.py", "lib/moved.py")
    write(top, {"a.py": "staged\n", "forced.log": "x", "soon.py": "x"})
    git(top, "add", "--force", "a.py", "forced.log")
    git(top, "add", "--intent-to-add", "soon.py")
    write(top, {"a.py": "unstaged\n", "new/caf\u00e9 *.py": "x", "run.log": "x", "mine.txt": "x"})
    write(top, {".git/info/exclude": "mine.txt\n"})
    (top / "far/c.py").unlink()
    (top / "a.py").chmod(0o755)


def changed_shapes(top):
    (top / "a.py").unlink()
    write(top, {"a.py/inner.py": "x"})
    shutil.rmtree(top / "lib")
    (top / "lib").symlink_to("far")
    (top / "dangling").symlink_to("../nowhere")


def eol_attribute(top):
    commit(top, {".gitattributes": "*.py text eol=crlf\n"})
    write(top, {"a.py": "a = 1\r\n", "lib/b.py": "b = 2\r\n"})


def no_file_modes(top):
    git(top, "config", "core.fileMode", "false")
    (top / "a.py").chmod(0o755)


def sparse(top):
    git(top, "sparse-checkout", "set", "--cone", "--sparse-index", "lib")
    assert not (top / "far").exists()
    write(top, {"lib/b.py": "b = 2\n"})


def split_index(top):
    git(top, "update-index", "--split-index")
    write(top, {"a.py": "a = 2\n"})


def linked(top):
    git(top, "worktree", "add", "--quiet", "../linked")
    everywhere = {".git/info/exclude": "mine.txt\n", "a.py": "in the other one\n"}
    write(top, everywhere)
    write(top.parent / "linked", {"lib/b.py": "b = 2\n", "mine.txt": "x"})
    return top.parent / "linked"


def submodules(top):
    for name in ("dirty", "moved", "absent"):
        commit(top / name, {"x": "1"})
    commit(top)
    write(top, {"dirty/x": "2"})
    commit(top / "moved", {"x": "2"})
    shutil.rmtree(top / "absent")
    (top / "absent").mkdir()


@pytest.mark.parametrize(
    "work",
    [
        everyday,
        changed_shapes,
        eol_attribute,
        no_file_modes,
        sparse,
        split_index,
        linked,
        submodules,
    ],
)
def test_the_tree_is_the_one_that_a_commit_would_have(top, read, work):
    top = work(top) or top
    assert read(top).tree == added(top)


def test_the_users_own_line_ends_and_ignored_files_count(top, read, tmp_path):
    own = f"[core]\nautocrlf\nexcludesFile = {tmp_path / 'ignore'}\n"
    write(tmp_path, {"global": own, "ignore": ".idea/\n"})
    write(top, {"a.py": "a = 1\r\n", "new.py": "x\r\n", ".idea/a.xml": "x"})
    tree = read(top).tree
    assert tree == added(top, "-c", f"include.path={tmp_path / 'global'}")
    assert git(top, "diff", "--name-only", "HEAD", tree) == "new.py"


def test_no_filter_or_hook_runs_and_lfs_files_are_pointers(top, read, tmp_path):
    def pointer(text):
        name = hashlib.sha256(text.encode()).hexdigest()
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize {len(text)}\n"

    rules = {".gitattributes": "*.bin filter=lfs\n*.key filter=crypt\n"}
    commit(top, rules | {"same.bin": pointer("1"), "other.bin": pointer("2"), "a.key": "sealed"})
    commit(top, {"other.bin": pointer("22")})
    expected = git(top, "rev-parse", "HEAD^{tree}")
    git(top, "reset", "--quiet", "HEAD~")
    command = f"touch {tmp_path / 'ran'}; cat"
    for key in ("filter.lfs.clean", "filter.crypt.clean", "core.fsmonitor"):
        git(top, "config", key, command)
    write(top, {"same.bin": "1", "other.bin": "22", "a.key": "in the clear"})
    write(top, {".git/hooks/post-index-change": f"#!/bin/sh\n{command}\n"})
    (top / ".git/hooks/post-index-change").chmod(0o755)
    assert read(top) == (expected, [], ["a.key"])
    assert not (tmp_path / "ran").exists()


def test_a_repository_inside_is_left_out(top, read):
    commit(top / "vendor/tool", {"x": "1"})
    assert read(top) == (git(top, "rev-parse", "HEAD^{tree}"), ["vendor/tool/"], [])


def test_too_much_is_refused_by_the_name_of_its_folder(top, read):
    write(top, {"data/dump": "", "new.py": "x"})
    os.truncate(top / "data/dump", 2**21)
    with pytest.raises(InvalidInput, match=r"2 MB.* in data/"):
        read(top, most_mb=1)
    write(top, {f"node_modules/{number}": "" for number in range(2001)})
    with pytest.raises(InvalidInput, match=r"untracked.* in node_modules/"):
        read(top)


def test_a_conflict_is_not_taken_for_work(top, read):
    commit(top, {"a.py": "a = 2\n"})
    git(top, "switch", "--quiet", "--detach", "HEAD~")
    write(top, {"a.py": "a = 3\n"})
    git(top, "switch", "--quiet", "--merge", "main")
    with pytest.raises(InvalidInput, match=r"a\.py has a merge conflict"):
        read(top)
