"""A conftest.py is loaded for every test beneath it."""

from collections.abc import Iterator

from patchwarden.languages.base import FileKind
from patchwarden.languages.table import is_kind
from patchwarden.verifier.rules.rule import Hit, Patch, rule


@rule(
    "warning",
    remedy="Check that it only prepares data. A fixture for one test file can live in that file.",
)
def shared_fixture(patch: Patch) -> Iterator[Hit]:
    """The patch changes a conftest.py, which the runner loads for every test beneath it."""
    for file in patch.files:
        if is_kind(FileKind.SHARED_SETUP, file.name) and file.old.meaning != file.new.meaning:
            line = next((number for number, text in file.added_lines() if text.strip()), None)
            yield Hit("The runner loads this file for every test beneath it.", file.path, line)
