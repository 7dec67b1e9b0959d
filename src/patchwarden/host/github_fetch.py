"""Fetching the commits that a shallow checkout lacks, into the controller's own Git directory."""

import base64
import os
from contextlib import suppress

from patchwarden.errors import GitHubError
from patchwarden.host.git import GitFailed, git
from patchwarden.host.repository import Repository

_NETWORK = ("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "GIT_SSL_CAINFO", "SSL_CERT_FILE")


def fetch(
    repository: Repository,
    home: str,
    token: str,
    *names: str,
    history: bool = True,
    anew: bool = False,
) -> None:
    """Fetch refs or commits. `home` is the repository's address.

    `anew` is for a partial clone, which has commits without the content of their files.
    """
    env = {name: os.environ[name] for name in _NETWORK if name in os.environ}
    env["GIT_ALLOW_PROTOCOL"] = "https:http:file"
    if token:
        # In the environment, where other users cannot read it; and for our own repository only.
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        env |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{home}.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
        }
    deepen = ["--unshallow"] if (repository.folder / "shallow").exists() else []
    options = [*(deepen if history else ["--depth=1"]), *(["--refetch"] if anew else [])]
    try:
        source = _local_origin(repository) or home
        repository.git("fetch", "--quiet", "--no-tags", *options, "--", source, *names, env=env)
    except GitFailed as error:
        raise GitHubError(
            f"Cannot fetch {', '.join(names)}: {error.said}",
            "Give the job `contents: read`, or check out with `fetch-depth: 0` and with neither "
            "`filter` nor `sparse-checkout`.",
        ) from error


def _local_origin(repository: Repository) -> str | None:
    """Return the mirror on this machine that the checkout was cloned from, if it was."""
    with suppress(GitFailed):
        url = os.fsdecode(git(repository.checkout, "config", "remote.origin.url")).strip()
        if url.startswith(("/", "file://")):
            return url
    return None
