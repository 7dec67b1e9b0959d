"""Scratch Git repositories."""

import os
import shutil
import subprocess
from pathlib import Path

from patchwarden.config.settings import Layout
from patchwarden.host.repository import FILE, Entry
from patchwarden.languages.roles import derive
from patchwarden.records.patch import Base

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
VERDICTS = DATA / "verdicts"


def git(folder, *arguments):
    identity = {
        f"GIT_{who}_{what}": value
        for who in ("AUTHOR", "COMMITTER")
        for what, value in (("NAME", "Test"), ("EMAIL", "test@example.invalid"))
    }
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, **identity}
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=env, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return os.fsdecode(done.stdout).strip()


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def commit(folder, files=None, copy_of=None):
    """Write files (None removes one), making the repository if need be, and commit them."""
    if copy_of:
        shutil.copytree(copy_of, folder, dirs_exist_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (files or {}).items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(as_bytes(content))
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "Change")
    return folder


def base_of(repository, hidden=()):
    head = repository.resolve("HEAD")
    return Base(commit=head, tree=repository.tree_of(head), branch="main", hidden=hidden)


def tree_with(repository, files):
    """Return HEAD's tree with these files written, or removed where the content is None."""
    edits = {
        name: None if content is None else Entry(FILE, repository.store(as_bytes(content)))
        for name, content in files.items()
    }
    return repository.edit(base_of(repository).tree, edits)


def candidate_with(repository, files):
    return derive(repository, base_of(repository), tree_with(repository, files), Layout())


def verdict_patch(name):
    patch = (VERDICTS / "patches" / f"{name}.patch").read_bytes()
    # Joined here, so that no file holds the shape of a token.
    return patch.replace(b"FAKE_TOKEN_PLACEHOLDER", b"gh" + b"p_" + b"FAKE" * 9)
