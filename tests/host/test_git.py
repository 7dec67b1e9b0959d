import os
import shutil

import pytest

from patchwarden.host.git import GitFailed


def test_a_git_that_distrusts_bare_repositories_works(repository_of, tmp_path, monkeypatch):
    wrapper = tmp_path / "bin/git"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\nexec {shutil.which("git")} -c safe.bareRepository=explicit "$@"'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{wrapper.parent}:{os.environ['PATH']}")
    repository = repository_of({"a": "1"})
    assert repository.read(repository.tree_of(repository.resolve("HEAD")), "a") == b"1"


@pytest.mark.parametrize(
    ("said", "remedy"),
    [
        ("fatal: write error: No space left on device", "TMPDIR"),
        ("fatal: bad object 1234", "--filter"),
        ("error: unknown option `path-format'", "Install Git"),
    ],
)
def test_the_remedy_fits_what_git_said(said, remedy):
    assert remedy in GitFailed("x", said).remedy


def test_an_unknown_failure_does_not_blame_the_disk():
    assert GitFailed("x", "fatal: cannot use bare repository").remedy == ""
