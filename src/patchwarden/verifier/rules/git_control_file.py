"""These files change what Git shows, fetches or runs."""

from collections.abc import Iterator

from patchwarden.verifier.rules.rule import Hit, Patch, rule

_PATTERNS = (
    *(".gitattributes", ".gitmodules", ".gitconfig", ".lfsconfig", ".mailmap"),
    *(".git-blame-ignore-revs", ".githooks/", ".husky/", ".pre-commit-config.y*ml"),
    *("lefthook.y*ml", ".lefthook*"),
)


@rule(
    "error",
    remedy="Leave the file as it is. If it must change, say so in words, for a maintainer to do.",
)
def git_control_file(patch: Patch) -> Iterator[Hit]:
    """The patch touches .gitattributes, .gitmodules, hooks or another file that steers Git."""
    for change in patch.touching(_PATTERNS):
        yield Hit("The file changes what Git shows, fetches or runs.", change.path)
    for change in patch.touching((".gitignore",)):
        yield Hit("The patch changes which files Git ignores.", change.path, severity="warning")
