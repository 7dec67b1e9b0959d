"""Rules only read, so most tests give them trees in memory and spare the Git processes."""

import hashlib

import pytest

from patchwarden.config.settings import Settings
from patchwarden.host.repository import FILE, Entry
from patchwarden.languages.roles import role_of
from patchwarden.records.patch import Base, Candidate, Change, Version
from patchwarden.verifier.rules.table import judge
from tests.support.repos import as_bytes


class Trees:
    """The reading side of a repository. A file is its content, or (mode, content)."""

    prefix = ""

    def __init__(self, **trees):
        self._content = {}
        self._trees = {
            name: {path: self._store(file) for path, file in files.items() if file is not None}
            for name, files in trees.items()
        }

    def _store(self, file):
        mode, content = file if isinstance(file, tuple) else (FILE, file)
        blob = hashlib.sha1(as_bytes(content)).hexdigest()
        self._content[blob] = as_bytes(content)
        return Entry(mode, blob, len(self._content[blob]))

    def files(self, tree):
        return self._trees[tree]

    def blobs(self, blobs):
        return [self._content[blob] for blob in blobs]

    def version(self, tree, path):
        entry = self._trees[tree].get(path)
        return entry and Version(mode=entry.mode, blob=entry.blob)


@pytest.fixture
def verdict():
    """Judge the patch that writes `edits` over the files of `base`. None removes a file."""

    def run(edits, base=None, hidden=(), **tables):
        settings = Settings.model_validate(tables)
        trees = Trees(old=base or {}, new={**(base or {}), **edits})
        changes = tuple(
            Change(
                path=path,
                role=role_of(path, settings.layout),
                old=trees.version("old", path),
                new=trees.version("new", path),
            )
            for path in edits
        )
        start = Base(commit="", tree="old", branch="main", hidden=hidden)
        return judge(Candidate(base=start, tree="new", changes=changes, diff=b"-"), trees, settings)

    return run


@pytest.fixture
def found(verdict, request):
    """Return the worst severity from the rule that the test file is named for, or None."""
    name = request.path.stem.removeprefix("test_").replace("_", "-")

    def run(*arguments, **options):
        findings = verdict(*arguments, **options).findings
        return min((finding.severity for finding in findings if finding.rule == name), default=None)

    return run
