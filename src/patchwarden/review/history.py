"""Finding where a branch left its base, also in a shallow clone, which stays as it is."""

import os
from collections.abc import Mapping
from contextlib import suppress

from patchwarden.errors import GitHubError, InvalidInput
from patchwarden.host.git import GitFailed, git
from patchwarden.host.repository import Repository, fetch


def merge_base(repository: Repository, base: str, head: str, environ: Mapping[str, str]) -> str:
    if cuts := _cuts_between(repository, base, head):
        try:
            _deepen(repository, cuts, environ)
        except GitHubError as error:
            # With no way to look further, a common ancestor that is in sight will do.
            if repository.merge_base(base, head) is None:
                raise InvalidInput(
                    f"The clone is too shallow to hold the merge base. {error.message}",
                    "Run `git fetch --unshallow` there, or check out with `fetch-depth: 0`.",
                ) from error
    if (found := repository.merge_base(base, head)) is None:
        raise InvalidInput(
            f"{base[:12]} and {head[:12]} have no commit in common.", "Check --base and --head."
        )
    return found


def _cuts_between(repository: Repository, base: str, head: str) -> list[str]:
    """Return the commits, on either side alone, whose parents the clone lacks."""
    shallow = repository.folder / "shallow"
    if not shallow.exists():
        return []
    apart = repository.git("rev-list", f"{base}...{head}").decode().split()
    return sorted(set(shallow.read_text().split()).intersection(apart))


def _deepen(repository: Repository, cuts: list[str], environ: Mapping[str, str]) -> None:
    origin = ""
    with suppress(GitFailed):
        origin = os.fsdecode(git(repository.checkout, "config", "remote.origin.url")).strip()
    if not origin:
        raise GitHubError("It has no remote named origin to fetch more from.")
    server = (environ.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")
    token = environ.get("GITHUB_TOKEN", "") if origin.startswith(f"{server}/") else ""
    # The cuts came from the origin, which may never have seen the head.
    fetch(repository, origin, token, *cuts)
