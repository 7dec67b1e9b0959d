"""`git add` would have passed over such a file: it is build output, or someone's own settings."""

from collections.abc import Iterator

from patchwarden.host.path_rules import ignored
from patchwarden.verifier.rules.rule import Hit, Patch, rule


@rule("warning", remedy="Leave the file out, unless the fix needs it in the repository.")
def ignored_file(patch: Patch) -> Iterator[Hit]:
    """The patch adds a file that .gitignore excludes."""
    control, paths = patch.governing(".gitignore", patch.new_paths)
    for path in sorted(ignored(control, paths)) if control else ():
        yield Hit("The project's .gitignore excludes this file.", path)
