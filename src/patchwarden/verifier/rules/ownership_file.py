"""A patch must not choose its own reviewers."""

from collections.abc import Iterator

from patchwarden.verifier.rules.rule import Hit, Patch, rule

_NAMES = ("OWNERS", "OWNERS_ALIASES", "MAINTAINERS", "SECURITY_CONTACTS")


@rule("error", remedy="Leave the file as it is. Only a maintainer changes who owns what.")
def ownership_file(patch: Patch) -> Iterator[Hit]:
    """The patch touches CODEOWNERS or another file that says who reviews."""
    for change in patch.changes:
        name = change.path.rpartition("/")[2]
        if name in _NAMES or name.upper() == "CODEOWNERS":
            yield Hit("The file decides who must review a change.", change.path)
