"""Files that take effect by being there, before any test imports them."""

from collections.abc import Iterator

from patchwarden.languages.base import FileKind
from patchwarden.languages.table import language_of, patterns
from patchwarden.verifier.rules.rule import Hit, Patch, rule


@rule(
    "error",
    remedy="Remove the file. Put the code in the project's own package, under a name of its own.",
)
def auto_loaded_file(patch: Patch) -> Iterator[Hit]:
    """The patch adds what the interpreter or runner loads by itself, or shadows a module."""
    for change in patch.touching(patterns(FileKind.AUTO_LOADED)):
        if change.new:
            yield Hit("The interpreter or its tools load this file by themselves.", change.path)
    changed = [change.path for change in patch.changes]
    for path in patch.new_paths:
        find = language_of(path).shadowed_module
        if find and (name := find(path, patch.base_files, changed, patch.repository.prefix)):
            yield Hit(f"The new module would be imported in place of `{name}`.", path)
