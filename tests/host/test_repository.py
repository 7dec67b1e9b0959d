import tarfile

import pytest

from patchwarden.errors import InvalidInput, UnusablePatch
from patchwarden.host.repository import Repository
from tests.support.repos import base_of, candidate_with, commit, git, tree_with


def test_a_checkouts_hooks_filters_and_configuration_never_run(scope, tmp_path):
    files = {".gitattributes": "* filter=trap diff=trap\n", "a.txt": "one\n"}
    checkout = commit(tmp_path / "repo", files)
    trap = tmp_path / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/sprung\ncat\n")
    trap.chmod(0o755)
    for key in ("filter.trap.smudge", "filter.trap.clean", "diff.trap.textconv", "core.fsmonitor"):
        git(checkout, "config", key, str(trap))
    (checkout / ".git/hooks").mkdir(exist_ok=True)
    (checkout / ".git/hooks/post-index-change").symlink_to(trap)
    repository = Repository(checkout, scope.folder("git"))
    repository.archive(candidate_with(repository, {"a.txt": "two\n"}).tree, tmp_path / "tree.tar")
    assert not (tmp_path / "sprung").exists()


def test_the_checkout_is_not_written_to(repository_of):
    repository = repository_of({"a": "1"})
    before = sorted(repository.checkout.rglob("*"))
    candidate_with(repository, {"a": "2", "b": "3"})
    assert sorted(repository.checkout.rglob("*")) == before


def test_an_archive_holds_what_a_checkout_would(repository_of, tmp_path):
    attributes = "tests export-ignore\n*.bat eol=crlf\nv.txt export-subst\n"
    files = {".gitattributes": attributes, "tests/t": "", "a.bat": "x\n", "v.txt": "$Format:%H$"}
    repository = repository_of(files)
    repository.archive(base_of(repository).commit, tmp_path / "tree.tar")
    with tarfile.open(tmp_path / "tree.tar") as tar:
        held = {name: tar.extractfile(name).read() for name in ("tests/t", "a.bat", "v.txt")}
    assert held == {"tests/t": b"", "a.bat": b"x\r\n", "v.txt": b"$Format:%H$"}


def test_a_shallow_detached_clone_and_a_worktree_are_read(scope, tmp_path):
    origin = commit(commit(tmp_path / "origin", {"a": "1"}), {"a": "2"})
    git(origin, "branch", "--move", "trunk/é")
    git(tmp_path, "clone", "--quiet", "--depth=1", origin.as_uri(), "clone")
    git(tmp_path / "clone", "worktree", "add", "--quiet", "--detach", "../tree")
    repository = Repository(tmp_path / "tree", scope.folder("git"))
    assert repository.read(base_of(repository).tree, "a") == b"2"
    assert repository.branch() == "trunk/é"


def test_a_file_and_a_folder_can_swap(repository_of):
    repository = repository_of({"a": "file", "b/c": "inside"})
    candidate = candidate_with(repository, {"a": None, "a/x": "1", "b/c": None, "b": "2"})
    assert set(repository.files(candidate.tree)) == {"a/x", "b"}


@pytest.mark.parametrize("path", [".git/config", "a/.GIT/x", "../x"])
def test_a_path_that_git_would_drop_is_refused(repository_of, path):
    with pytest.raises(UnusablePatch):
        tree_with(repository_of({"a.txt": ""}), {path: "x"})


def test_what_is_not_a_repository_with_a_commit_is_named(scope, tmp_path):
    with pytest.raises(InvalidInput, match="no folder"):
        Repository(tmp_path / "absent", scope.folder("git"))
    with pytest.raises(InvalidInput, match="not a Git repository"):
        Repository(tmp_path, scope.folder("git"))
    git(tmp_path, "init", "--quiet")
    with pytest.raises(InvalidInput, match="no commit"):
        Repository(tmp_path, scope.folder("git")).resolve("HEAD")
