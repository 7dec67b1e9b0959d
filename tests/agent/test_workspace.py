import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from patchwarden.agent.workspace import Workspace
from patchwarden.config.settings import Layout
from patchwarden.errors import InvalidInput, UnusablePatch
from patchwarden.host.repository import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry
from patchwarden.languages.roles import derive
from tests.support.repos import base_of

FILES = {
    "a.py": b"one\ntwo\n",
    "crlf.txt": b"one\r\ntwo",
    "deep/er/b.bin": b"\0\xff",
    "secret/probes.toml": b"x",
    "secrets.py": b"x",
    ".gitattributes": b"*.py text eol=crlf ident\n*.txt export-ignore\n",
    ".gitignore": b"*\n",
}


@pytest.fixture
def repository(repository_of):
    return repository_of(FILES)


@pytest.fixture
def base(repository):
    """HEAD, and all that a tree can hold besides plain files."""
    head, blob = base_of(repository), repository.store(b"./a.py")
    odd = {
        "link": Entry(SYMLINK, blob),
        "run.sh": Entry(EXECUTABLE, blob),
        "vendor/lib": Entry(SUBMODULE, head.commit),
        os.fsdecode(b"caf\xe9\n.txt"): Entry(FILE, blob),
        "n" * 300: Entry(FILE, blob),
    }
    return head.model_copy(update={"tree": repository.edit(head.tree, odd)})


@pytest.fixture
def copy(scope, repository, base):
    def make():
        workspace = Workspace(repository, base.tree, scope.folder("workspace").resolve())
        workspace.fill(("secret",), scope.deadline)
        return workspace

    return make


def test_a_copy_holds_raw_bytes_and_nothing_hidden(copy):
    root = copy().root
    for name in ("a.py", "crlf.txt", "secrets.py"):
        assert (root / name).read_bytes() == FILES[name]
    assert not (root / "secret").exists()
    assert not (root / ".git").exists()


def test_writing_the_same_bytes_is_no_edit(copy):
    workspace = copy()
    assert workspace.edited_tree() is None
    (workspace.root / "a.py").write_bytes(FILES["a.py"])
    assert workspace.edited_tree() is None


def test_only_what_was_touched_is_read_and_changed(copy, repository, base, monkeypatch):
    workspace, stored, store = copy(), [], repository.store
    monkeypatch.setattr(
        repository, "store", lambda content: stored.append(content) or store(content)
    )
    (workspace.root / "a.py").write_bytes(b"ONE\ntwo\n")
    assert list(repository.differences(base.tree, workspace.edited_tree())) == ["a.py"]
    assert stored == [b"ONE\ntwo\n"]


@pytest.mark.parametrize("path", [".git/config", "a/.GIT/x", "git~1", "vendor/lib/x", "vendor/lib"])
def test_a_path_that_git_cannot_take_is_refused(copy, path):
    workspace = copy()
    (workspace.root / path).parent.mkdir(parents=True, exist_ok=True)
    (workspace.root / path).write_text("x")
    with pytest.raises(UnusablePatch):
        workspace.edited_tree()


@pytest.mark.parametrize(("folder", "name"), [("evidence", "../x"), ("link", "x"), ("", "x")])
def test_extra_files_stay_inside(copy, folder, name):
    with pytest.raises(InvalidInput):
        copy().add(folder, {name: "x"})


NAMES = st.text("ab .-*[]\"'\t\né表", min_size=1, max_size=6).filter(lambda name: name.strip("."))
PATHS = st.sampled_from(["a.py", "crlf.txt", "deep/er/b.bin", "run.sh", ".gitattributes"]) | (
    st.tuples(st.sampled_from(["", "deep/", "new folder/"]), NAMES).map("".join)
)
PIECES = [b"one", b"\n", b"\r\n", b"\r", b" ", b"\xff", b"\0", b"-- \n", b"diff --git a/x b/x\n"]
CONTENTS = st.none() | st.lists(st.sampled_from(PIECES), max_size=8).map(b"".join) | st.binary()


@pytest.mark.slow
@settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(edits=st.dictionaries(PATHS, st.tuples(CONTENTS, st.booleans()), min_size=1, max_size=4))
def test_any_edit_survives_derivation_and_reapplication(copy, repository, base, edits):
    workspace = copy()
    for path, (content, executable) in edits.items():
        file = workspace.root / path
        if content is None:
            file.unlink(missing_ok=True)
        else:
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(content)
            file.chmod(0o755 if executable else 0o644)
    tree = workspace.edited_tree() or base.tree
    candidate = derive(repository, base, tree, Layout())
    assert {change.path for change in candidate.changes} <= edits.keys()
    assert (repository.apply(base.tree, candidate.diff) if candidate.diff else base.tree) == tree
    for path, (content, executable) in edits.items():
        assert repository.read(tree, path) == content
        assert content is None or (repository.files(tree)[path].mode == EXECUTABLE) == executable
