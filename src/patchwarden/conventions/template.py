"""Finding the pull request template, wherever GitHub would."""

import re
from posixpath import basename

from patchwarden.conventions.files import GITHUB_FOLDERS, Files
from patchwarden.records.conventions import Template

_NAME, _ENDING = "pull_request_template", r"(?:\.(?:md|markdown|txt))?"
_FOR_KIND = {
    "fix": "bug|fix",
    "feature": "feat|enhance",
    "refactor": "refactor|chore|maint",
    "docs": "doc(?!ker)",
    "dependencies": "dep(?:s|end)",
}
_LONGEST = 65_536


def find_template(files: Files, kind: str) -> Template | None:
    """Return the default one; or, from a folder of them, the one for this kind of work."""
    default = files.find(*(f"{folder}{_NAME}{_ENDING}" for folder in GITHUB_FOLDERS))
    several = files.find(*(rf"{folder}{_NAME}/[^/.]+{_ENDING}" for folder in GITHUB_FOLDERS))

    def named(words: str) -> list[str]:
        return [path for path in several if re.search(words, basename(path), re.I)]

    paths = [
        *default,
        *named(_FOR_KIND.get(kind, kind)),
        *named(f"default|general|{_NAME}"),
        *(several if len(several) == 1 else ()),
    ]
    text = files.text(paths[0]).strip("\n") if paths else ""
    return Template(path=paths[0], text=text[:_LONGEST]) if text.strip() else None
