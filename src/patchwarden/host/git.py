"""Running Git so that no configuration but ours takes effect."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from patchwarden.errors import HostError

_OPTIONS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.attributesFile=/dev/null",
    "core.quotePath=false",
    "core.protectHFS=true",
    "core.protectNTFS=true",
    "gc.auto=0",
    # These two guard against a stranger's configuration, of which we run none.
    "safe.directory=*",
    "safe.bareRepository=all",
)
_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_REMEDIES = (
    (
        r"no space left|diskspace|quota exceeded|write error|(to|not) (write|create|close|flush)",
        "Make room in the temporary folder, or point TMPDIR at another.",
    ),
    (r"unknown (option|switch)|usage: git", "Install Git 2.38 or later."),
    (r"permission denied", "Run as a user who may read the whole checkout."),
    (
        r"missing|promisor|lazy fetch|corrupt|bad (tree )?object|(unable to|could not) read",
        "Check that the clone is whole (no --filter).",
    ),
)


class GitFailed(HostError):
    """Git ended with an error, which `said` holds."""

    def __init__(self, command: str, said: str) -> None:
        remedy = next((text for sign, text in _REMEDIES if re.search(sign, said, re.I)), "")
        super().__init__(f"git {command} failed: {said}", remedy)
        self.said = said


def start_git(
    folder: Path,
    *arguments: str,
    env: Mapping[str, str] | None = None,
    settings: Sequence[str] = (),
) -> subprocess.Popen[bytes]:
    """Start Git in a folder, with all three streams piped. `settings` are as for `git -c`."""
    options = [part for option in (*_OPTIONS, *settings) for part in ("-c", option)]
    try:
        return subprocess.Popen(
            ["git", "-C", str(folder), *options, *arguments],
            env={"PATH": os.environ.get("PATH", os.defpath), **_ENVIRONMENT, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except FileNotFoundError as error:
        raise HostError("Git is not installed.", "Install Git 2.38 or later.") from error


def git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    settings: Sequence[str] = (),
) -> bytes:
    """Run Git in a folder, and return its output."""
    with start_git(folder, *arguments, env=env, settings=settings) as process:
        try:
            output, said = process.communicate(stdin)
        finally:
            process.kill()  # If a signal interrupted us, a fetch must not be waited for.
    if process.returncode != 0:
        raise GitFailed(arguments[0], said.decode(errors="replace").strip())
    return output
