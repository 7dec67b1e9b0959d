"""Which repository on GitHub holds the user's copy of Patchwarden, for a workflow's `uses:`.

That code gets the model's key and a write token, so the name is never guessed.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

from patchwarden.errors import InvalidInput
from patchwarden.host.git import GitFailed, git

WORKFLOW_PATH = ".github/workflows/patchwarden.yml"
"""Of the reusable workflow in a copy, and of its caller in the user's repository."""

_SOURCE = Path(__file__).parents[3]
_NAME = r"[A-Za-z0-9][\w-]*/[\w.-]+?"
_COMMIT = "[0-9a-f]{40}"
_ON_GITHUB = re.compile(
    rf"(?:[a-z+]+://)?(?:[^/@]+@)?(?:www\.|ssh\.)?github\.com(?::\d+)?[:/]({_NAME})"
    rf"(?:\.git)?(?:/|/archive/({_COMMIT})\.(?:zip|tar\.gz))?",
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True)
class Copy:
    repository: str
    ref: str
    doubt: str = ""
    """What the user should put right before a workflow relies on it."""


PLACEHOLDER = Copy("<owner>/<repo>", "<commit>")
"""No account can have such a name."""


def named_copy(uses: str) -> Copy:
    """Read OWNER/REPO@COMMIT, or a whole `uses:` value."""
    pattern = rf"({_NAME})(?:\.git)?(?:/{re.escape(WORKFLOW_PATH)})?@(\w[\w./+-]*)"
    if not (found := re.fullmatch(pattern, uses.strip(), re.ASCII)):
        raise InvalidInput(
            "--uses is not OWNER/REPO@COMMIT.",
            "Name the repository on GitHub that holds your copy of Patchwarden, and a commit.",
        )
    repository, ref = found.groups()
    if re.fullmatch(_COMMIT, ref.lower()):
        return Copy(repository, ref.lower())
    if re.fullmatch("[0-9a-f]{7,39}", ref.lower()):
        raise InvalidInput(
            f"GitHub does not accept a shortened commit, such as {ref}.", "Give all 40 characters."
        )
    return Copy(repository, ref, f"{ref} can be moved to other code; a commit cannot.")


def installed_copy() -> Copy | None:
    """Return the copy that this program came from, if that is known to be on GitHub."""
    if (_SOURCE / WORKFLOW_PATH).is_file():
        return copy_in(_SOURCE)
    # An installer notes its source beside the package, unless that was an index (PEP 610).
    for installed in distributions(name="patchwarden", path=[str(Path(__file__).parents[2])]):
        if noted := installed.read_text("direct_url.json"):
            return copy_from(noted)
    return None


def copy_from(direct_url: str) -> Copy | None:
    source = json.loads(direct_url)
    if source.get("subdirectory"):
        return None
    if source["url"].startswith("file:"):
        return copy_in(Path(unquote(urlsplit(source["url"]).path)))
    found = _ON_GITHUB.fullmatch(source["url"])
    commit = source.get("vcs_info", {}).get("commit_id") or (found and found[2])
    return Copy(found[1], commit) if found and commit else None


def copy_in(clone: Path) -> Copy | None:
    def ask(*arguments: str) -> str:
        return os.fsdecode(git(clone, *arguments)).strip()

    with suppress(GitFailed):
        # A folder inside some other repository would borrow that one's name.
        if (clone / ".git").exists() and ask("ls-tree", "HEAD", WORKFLOW_PATH):
            found = _ON_GITHUB.fullmatch(ask("config", "remote.origin.url"))
            commit = ask("rev-parse", "HEAD")
            unpushed = ask("rev-list", "--max-count=1", "HEAD", "--not", "--remotes=origin")
            doubt = f"Push {commit[:12]} from {clone}, if GitHub does not have it yet."
            return Copy(found[1], commit, doubt if unpushed else "") if found else None
    return None
