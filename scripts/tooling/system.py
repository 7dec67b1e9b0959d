"""This machine: its cache folder, file locks, set-up commands and package managers."""

import fcntl
import hashlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)

Command = Sequence[str | Path]


class SetupError(Exception):
    """Set-up cannot go on. The message names the cause and the remedy."""


def say(text: str) -> None:
    """Standard output belongs to the user's command."""
    print(text, file=sys.stderr, flush=True)


def tail(output: str) -> str:
    return "\n".join(f"  {line}" for line in output.strip().splitlines()[-15:])


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def cache() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    folder = (base if base.is_absolute() else Path.home() / ".cache") / "patchwarden-scripts"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(
            f"Cannot make {folder}: {error.strerror}. Set XDG_CACHE_HOME to a writable folder."
        ) from error
    return folder


@contextmanager
def locked(name: str, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Hold a lock among the users of the cache. The kernel frees it however the process ends."""
    with (cache() / f"{name}.lock").open("a") as file:
        fcntl.flock(file, mode)
        yield


def run(command: Command, env: Mapping[str, str] | None = None) -> str:
    """Run a set-up step in the checkout. Its output is shown only if it fails."""
    done = subprocess.run(
        command,
        cwd=ROOT,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        words = " ".join(map(str, command))
        raise SetupError(f"`{words}` failed:\n{tail(done.stdout + done.stderr)}")
    return done.stdout


def admin_path() -> str:
    """PATH with the administrator's folders, which `su` and cron leave out."""
    return os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])


def prepend_to_path(folder: Path) -> None:
    os.environ["PATH"] = os.pathsep.join([str(folder), *os.get_exec_path()])


def can_install() -> bool:
    """Whether this is root on Debian or Ubuntu."""
    return os.geteuid() == 0 and shutil.which("apt-get") is not None


def apt_install(*packages: str) -> None:
    say(f"Installing with apt: {', '.join(packages)}.")
    # SYSTEMD_OFFLINE keeps a package from starting its system-wide service.
    env = {"DEBIAN_FRONTEND": "noninteractive", "SYSTEMD_OFFLINE": "1", "PATH": admin_path()}
    apt = ["apt-get", "--quiet", "--yes", "--option", "DPkg::Lock::Timeout=300"]
    with locked("apt"):
        try:
            run([*apt, "update"], env)
        except SetupError as error:
            # One broken third-party source fails the update, yet Debian's own lists are fresh.
            say(f"warning: {error}")
        run([*apt, "install", "--no-install-recommends", *packages], env)


def conda_create(prefix: Path, packages: Sequence[str]) -> list[str]:
    """The command that installs programs from conda-forge, and no other channel, in a folder."""
    return [
        *("micromamba", "create", "--yes", "--quiet", "--root-prefix", str(cache() / "conda")),
        *("--prefix", str(prefix), "--override-channels", "--channel", "conda-forge", *packages),
    ]
