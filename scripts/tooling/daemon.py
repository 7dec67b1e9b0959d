"""The private engine: one for each cache, started by its first user and stopped by its last.

Each user holds a shared lock, "engine-users". Starting and stopping happen under "engine".
"""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .api import Engine
from .system import (
    ROOT,
    SetupError,
    admin_path,
    apt_install,
    cache,
    fingerprint,
    locked,
    run,
    say,
    tail,
)

PATIENCE_SECONDS = 90
CAP_SYS_ADMIN = 1 << 21
TRY_LOCK = fcntl.LOCK_EX | fcntl.LOCK_NB
# File systems that can hold overlay2's layers, as `stat` names them.
OVERLAY_HOSTS = {"ext2/ext3", "xfs", "btrfs", "f2fs", "tmpfs"}


def address() -> str:
    return f"unix://{_runtime_folder()}/docker.sock"


@contextmanager
def in_use() -> Iterator[None]:
    """Keep the private engine up for the length of the block."""
    try:
        with ExitStack() as membership:
            with locked("engine"):
                membership.enter_context(locked("engine-users", fcntl.LOCK_SH))
                if not Engine(address()).answers():
                    _start()
            yield
    finally:
        with locked("engine"):
            if _unused():
                _stop()


def keep(command: list[str]) -> int:
    """Be the engine's parent, and stop it if its users were killed before they could."""
    with subprocess.Popen(command) as engine:
        while engine.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                engine.wait(timeout=1)
            with suppress(BlockingIOError), locked("engine", TRY_LOCK):
                if _unused():
                    engine.terminate()
                    engine.wait()
                    _remove_runtime_folder()
    return engine.returncode


def _runtime_folder() -> Path:
    # Not in the cache: the path of a socket may have only about 100 bytes.
    return Path("/run") / f"patchwarden-{fingerprint(str(cache().resolve()))}"


def _data_folder() -> Path:
    """Prefer a place where overlay2 works: the engine's fallback copies an image per container."""
    choices = [cache() / "engine", Path("/var/lib") / _runtime_folder().name]
    for folder in choices:
        kind = run(["stat", "--file-system", "--format=%T", folder.parent]).strip()
        # Commas and colons are separators in overlay's mount options.
        if kind in OVERLAY_HOSTS and not {",", ":"} & set(str(folder)):
            return folder
    say("warning: Containers may be slow. Set XDG_CACHE_HOME to a folder on ext4 or XFS.")
    return choices[0]


def _unused() -> bool:
    with suppress(BlockingIOError), locked("engine-users", TRY_LOCK):
        return True
    return False


def _install() -> None:
    if not shutil.which("dockerd", path=admin_path()):
        apt_install("docker.io")
    if not shutil.which("docker"):
        apt_install("docker-cli")  # a package of its own since Debian 13


def _check_machine() -> None:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    if not int(status["CapEff"], 16) & CAP_SYS_ADMIN:
        raise SetupError(
            "No container engine answers, and a private one cannot run in an unprivileged "
            "container. Set DOCKER_HOST to an engine's address, or run this on the host."
        )
    if Path("/sys/class/net/docker0").exists() and Path("/run/docker.pid").exists():
        # An engine without a bridge deletes docker0 as it starts.
        raise SetupError(
            "The system's Docker engine is running, and a second one would break its network. "
            "Point DOCKER_HOST at it, or stop it."
        )


def _start() -> None:
    _check_machine()
    say("No container engine answers. Starting a private one, which stops at the end.")
    _install()
    log = cache() / "engine.log"
    with log.open("w") as output:
        keeper = subprocess.Popen(
            [sys.executable, "-E", "-m", "tooling", "keep-engine", *_dockerd_command()],
            cwd=ROOT / "scripts",
            env={**os.environ, "PATH": admin_path()},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C must leave it up while the command cleans up
        )
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not Engine(address()).answers():
        if keeper.poll() is not None or time.monotonic() > deadline:
            raise SetupError(
                "The private engine did not start. Mend the cause, or set DOCKER_HOST to another. "
                f"The end of {log}:\n{tail(log.read_text(errors='replace'))}"
            )
        time.sleep(0.05)


def _dockerd_command() -> list[str]:
    """An engine that leaves the machine's firewall, routes and Docker settings alone."""
    folder = _runtime_folder()
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / "daemon.json").write_text("{}")
    return [
        "dockerd",
        f"--host={address()}",
        f"--config-file={folder}/daemon.json",
        f"--exec-root={folder}/exec",
        f"--pidfile={folder}/pid",
        f"--data-root={_data_folder()}",
        "--bridge=none",
        *(f"--{name}=false" for name in ("iptables", "ip6tables", "ip-forward", "ip-masq")),
    ]


def _stop() -> None:
    folder = _runtime_folder()
    with suppress(FileNotFoundError, ProcessLookupError, ValueError):
        pid = int((folder / "pid").read_text())
        # After a crash, the number may belong to another process by now.
        if os.fsencode(folder) in _command_line(pid):
            keeper = os.getsid(pid)
            os.kill(pid, signal.SIGTERM)
            deadline = time.monotonic() + PATIENCE_SECONDS
            while _command_line(pid) or _command_line(keeper):
                if time.monotonic() > deadline:
                    say(f"warning: The private engine, process {pid}, has not stopped yet.")
                    return
                time.sleep(0.05)
    _remove_runtime_folder()


def _remove_runtime_folder() -> None:
    folder = _runtime_folder()
    # A container on the host's network leaves that namespace mounted here.
    if (namespace := folder / "exec/netns/default").exists():
        with suppress(SetupError):
            run(["umount", namespace])
    shutil.rmtree(folder, ignore_errors=True)


def _command_line(pid: int) -> bytes:
    """Empty once the process has ended, even if nobody has reaped it."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return b""
