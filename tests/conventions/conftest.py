import tempfile
from pathlib import Path

import pytest

from patchwarden.conventions.files import Files
from patchwarden.host.repository import FILE, SYMLINK, Entry, Repository
from tests.support.repos import as_bytes, base_of, commit


@pytest.fixture(scope="session")
def files_with(tmp_path_factory):
    """Make a tree of these files. A `Path` stands for a link to it."""
    top = tmp_path_factory.mktemp("conventions")
    repository = Repository(commit(top / "checkout"), Path(tempfile.mkdtemp(dir=top)))
    empty = base_of(repository).tree

    def entry(content):
        if isinstance(content, Path):
            return Entry(SYMLINK, repository.store(bytes(content)))
        return Entry(FILE, repository.store(as_bytes(content)))

    def make(files=None, hidden=()):
        edits = {path: entry(content) for path, content in (files or {}).items()}
        return Files(repository, repository.edit(empty, edits), hidden)

    return make
