"""What Git says of a tree as a container gets it, and which submodules come along."""

import subprocess

import pytest

from patchwarden.host import submodules as finding
from patchwarden.host.repository import SUBMODULE, Entry, Repository
from patchwarden.sandbox import trees
from patchwarden.sandbox.suite_runner import EditCommand
from tests.support.repos import base_of, commit, git, tree_with
from tests.support.runners import PLAIN, prepared

FILES = {"a.py": "old\n", "deep/é b.bat": "b\n", ".gitattributes": "*.bat eol=crlf\n"}
HIDDEN = ("probes.toml",)


@pytest.fixture
def unpacked(scope):
    def unpack(repository, edits=None):
        archives = trees.Archives(scope, repository, base_of(repository, HIDDEN))
        folder = scope.folder("unpacked")
        for layer in archives.layers(tree_with(repository, edits or {})):
            subprocess.run(["tar", "-xof", layer, "-C", folder], check=True)
        return folder

    return unpack


@pytest.mark.parametrize(
    "edits", [{}, {"a.py": "new\n", "b.py": ""}, {"a.py": None}, {"probes.toml": "guess"}]
)
def test_each_tree_is_one_clean_commit_with_no_past(repository_of, unpacked, edits):
    repository = repository_of({"gone.py": "history\n"})
    commit(repository.checkout, {**FILES, "gone.py": None, "probes.toml": "answer"})
    git(repository.checkout, "remote", "add", "origin", "https://example.invalid/a")
    git(repository.checkout, "gc", "--quiet")
    folder = unpacked(repository, edits)
    names = {name for name, text in (FILES | edits).items() if text is not None} - {*HIDDEN}
    assert set(git(folder, "ls-files", "-z").split("\0")) - {""} == names
    assert git(folder, "status", "--short", "--branch") == "## main"
    assert git(folder, "log", "--all", "--format=%s|%an|%as") == (
        "Initial commit|Patchwarden|2020-01-01"
    )
    assert git(folder, "rev-parse", "HEAD").startswith(git(folder, "describe", "--always"))
    assert git(folder, "remote") == git(folder, "fsck", "--full", "--unreachable") == ""


def test_a_large_tree_leaves_out_the_content_and_still_sees_changes(
    repository_of, unpacked, monkeypatch
):
    monkeypatch.setattr(trees, "_SMALL_FILES", 1)
    folder = unpacked(repository_of(FILES), {"a.py": "new\n"})
    assert "blob" not in git(folder, "cat-file", "--batch-all-objects", "--batch-check")
    assert git(folder, "status", "--short") == ""
    (folder / "a.py").write_text("newer\n")
    assert git(folder, "status", "--short") == "M a.py"


def test_a_repository_of_sha256_gets_one_too(scope, unpacked):
    checkout = scope.folder("checkout")
    git(checkout, "init", "--quiet", "--object-format=sha256")
    folder = unpacked(Repository(commit(checkout, FILES), scope.folder("git")))
    assert git(folder, "status", "--short") == git(folder, "fsck", "--full") == ""


def add_submodule(checkout, source, path):
    allowed = ("-c", "protocol.file.allow=always", "submodule")
    git(checkout, *allowed, "add", "--name", "named/otherwise", str(source), path)
    git(checkout, *allowed, "update", "--init", "--recursive")
    return commit(checkout)


@pytest.fixture
def with_submodules(scope):
    leaf = commit(scope.folder("leaf"), {"leaf.py": "leaf\n"})
    lib = commit(scope.folder("lib"), {"lib.py": "named\n", "probes.toml": "an old answer"})
    top = commit(scope.folder("top"), PLAIN)
    return add_submodule(top, add_submodule(lib, leaf, "nested"), "vendor/lib")


def test_a_submodule_is_there_at_the_commit_that_the_base_names(scope, with_submodules, unpacked):
    commit(with_submodules / "vendor/lib", {"lib.py": "moved on\n"})
    direct = Repository(with_submodules, scope.folder("git"))
    direct.git("update-ref", "HEAD", direct.resolve("HEAD"))
    for repository in (direct, Repository(direct.folder, scope.folder("git"))):
        folder = unpacked(repository, {"new.py": ""})
        assert (folder / "vendor/lib/lib.py").read_text() == "named\n"
        assert (folder / "vendor/lib/nested/leaf.py").read_text() == "leaf\n"
        assert not (folder / "vendor/lib/probes.toml").exists()
        assert git(folder, "status", "--short") == ""
        assert finding.submodules(repository, base_of(repository).tree).notes == []


def test_one_that_is_absent_or_too_large_is_told(scope, with_submodules, monkeypatch):
    monkeypatch.setattr(finding, "MOST_MB", 0)
    repository = Repository(with_submodules, scope.folder("git"))
    tree = repository.edit(base_of(repository).tree, {"other": Entry(SUBMODULE, "1" * 40)})
    absent, large = finding.submodules(repository, tree).notes
    assert "git submodule update" in absent and absent.endswith(": other.")
    assert large.endswith("MB: vendor/lib.")


def test_an_edit_brings_back_nothing_of_git_or_of_a_submodule(scope, with_submodules, warm):
    repository = Repository(with_submodules, scope.folder("git"))
    script = "echo a >new; echo b >vendor/lib/lib.py; touch vendor/lib/new; git add new; git gc -q"
    edit = EditCommand(tree=base_of(repository).tree, argv=("sh", "-ec", script), seconds=60)
    result = prepared(scope, repository, driver=warm.driver).runner.run_edit(edit)
    assert result.tree == tree_with(repository, {"new": "a\n"}), result.failure
