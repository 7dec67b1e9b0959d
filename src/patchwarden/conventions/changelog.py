"""Finding where a project keeps the news of its next release, if people write that by hand."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from posixpath import commonpath, dirname

from patchwarden.conventions.files import Files
from patchwarden.conventions.fragments import Changesets, Reno, Scriv, Towncrier
from patchwarden.conventions.guidance import contributing
from patchwarden.conventions.news import Changelog
from patchwarden.conventions.template import find_template
from patchwarden.conventions.unreleased import Unreleased

_NAME = r"(?:change_?log|changes|history|news|release[-_]?notes)(?:\.(?:md|rst|txt))?"
_GENERATOR_FILES = (
    r"\.?release-please[\w.-]*\.json|\.releaserc(?:\.\w+)?|release\.config\.\w+|\.?cliff\.toml"
    r"|\.versionrc(?:\.\w+)?|\.auto-changelog|\.github_changelog_generator|\.chglog/.+|cog\.toml"
    r"|\.changie\.ya?ml"
)
_GENERATORS = re.compile(
    r"semantic[-_]release|release-please|standard-version|commit-and-tag-version|git-cliff"
    r"|changelogen|auto-changelog|conventional-changelog(?:-cli)?[\"' ]|update_changelog_on_bump"
)
_LEAVE_IT = re.compile(
    r"(?:do not|don['\u2019]t|never|no need to) (?:manually )?(?:update|edit|modify|touch|change) "
    r"(?:the )?[`*\[]*change ?log",
    re.I,
)


def find_changelog(files: Files, paths: Sequence[str] = ()) -> Changelog | None:
    """Return the project's fragments, or else the open section nearest to these source files."""
    for tool in (Towncrier, Scriv, Reno, Changesets):
        # Settings of the wrong shape, which the tool itself would refuse.
        with suppress(AttributeError, LookupError, TypeError):
            if found := tool.find(files):
                return found
    shared = PurePosixPath(commonpath([dirname(path) for path in paths]) if paths else "")
    folders = [re.escape(f"{each}/") for each in (shared, *shared.parents) if each.name]
    for path in files.find(*(folder + _NAME for folder in (*folders, "", "docs?/(?:source/)?"))):
        if section := Unreleased.read(files, path):
            return None if _is_left_to_others(files) else section
    return None


def _is_left_to_others(files: Files) -> bool:
    """Say whether a tool writes the changelog from commits, or contributors are told not to."""
    tools = files.find(r"package\.json|pyproject\.toml|\.github/workflows/[^/]+")
    template = find_template(files, "fix")
    guides = [*map(files.text, contributing(files)), template.text if template else ""]
    return (
        bool(files.find(_GENERATOR_FILES))
        or any(_GENERATORS.search(files.text(path)) for path in tools)
        or any(_LEAVE_IT.search(" ".join(text.split())) for text in guides)
    )
