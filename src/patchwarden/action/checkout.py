"""Finding what `actions/checkout` left in the workspace, whichever options it was given."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from patchwarden.errors import InvalidInput
from patchwarden.host.files import checkout_top
from patchwarden.host.git import GitFailed, git

_DEEPEST = 6


def find_checkout(workspace: Path, repository: str) -> Path:
    """Return the folder that holds `repository`, or else the only checkout."""
    top = [workspace] if checkout_top(workspace) else []
    if top and origin_of(workspace) in (None, repository.lower()):
        return workspace
    found = [*top, *_below(workspace)]
    ours = [folder for folder in found if origin_of(folder) == repository.lower()]
    chosen = ours or top or found
    if not chosen:
        raise InvalidInput(
            "The workspace holds no Git checkout.",
            "Add `uses: actions/checkout` before this step. If it is there, install Git before "
            "it: without Git, it only downloads the files.",
        )
    if len(chosen) > 1:
        names = ", ".join(os.path.relpath(folder, workspace) for folder in chosen)
        raise InvalidInput(
            f"The workspace holds several checkouts: {names}.",
            f"Check out the one of {repository} that is to be worked on with no `path`.",
        )
    return chosen[0]


def origin_of(checkout: Path) -> str | None:
    """Return the OWNER/NAME that a checkout came from, unless that is a folder on this machine."""
    url = _ask(checkout, "config", "remote.origin.url")
    named = re.search(r"([^/:]+/[^/]+?)(?:\.git)?/?$", url)
    return named[1].lower() if named and not url.startswith(("/", ".", "file:")) else None


def branch_of(checkout: Path) -> str:
    """Return nothing for a tag or a commit."""
    return _ask(checkout, "symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")


def is_partial(checkout: Path) -> bool:
    """Say whether `filter` or `sparse-checkout` may have left the content of files out."""
    return _ask(checkout, "config", "--type=bool", "remote.origin.promisor") == "true"


def _below(workspace: Path) -> Iterator[Path]:
    for name, folders, files in os.walk(workspace):
        folder = Path(name)
        depth = len(folder.relative_to(workspace).parts)
        if depth and ".git" in (*folders, *files):
            yield folder
            folders.clear()
        folders[:] = sorted(f for f in folders if f != ".git" and depth < _DEEPEST)


def _ask(checkout: Path, *arguments: str) -> str:
    with suppress(GitFailed):
        return git(checkout, *arguments).decode(errors="replace").strip()
    return ""
