"""Run the user's command with an engine, passing on its streams, signals and exit code."""

import os
import shutil
import signal
from collections.abc import Collection
from typing import NoReturn

from . import daemon, images
from .api import Engine, configured_address, is_plain
from .system import STOP_SIGNALS, SetupError, can_install, say

# Python ignores these, and a command would inherit that.
IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)

NO_ENGINE = """\
No container engine answers at {address}, and repository code runs only in containers.
  Debian, Ubuntu:  sudo apt-get install docker.io && sudo usermod -aG docker "$USER"
                   and log in again; or run this as root, which starts a private engine
  Other Linux:     install Docker Engine, start it, and join the docker group
  macOS:           brew install colima docker && colima start; or start Docker Desktop
If an engine runs elsewhere, set DOCKER_HOST to its address."""


def with_engine(command: list[str], wanted: Collection[images.Image], advise: bool = True) -> int:
    if not shutil.which(command[0]):
        say(f"error: {command[0]}: no such command, or it is not executable.")
        return 127
    address = configured_address()
    if not is_plain(address):
        become(command)  # the command's own client will tell whether that engine answers
    if address != daemon.address() and Engine(address).answers():
        _use(address, wanted, advise)
        become(command)
    if not can_install():
        raise SetupError(NO_ENGINE.format(address=address))
    with daemon.in_use():
        for name in ("DOCKER_CONTEXT", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"):
            os.environ.pop(name, None)
        os.environ["PATCHWARDEN_PULL"] = "never"
        _use(daemon.address(), wanted, advise)
        return supervise(command)


def become(command: list[str]) -> NoReturn:
    for number in IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], command)


def supervise(command: list[str]) -> int:
    """Wait for the command, passing signals on. They stay blocked, so that cleanup finishes."""
    watched = {*STOP_SIGNALS, signal.SIGCHLD}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    pid = os.posix_spawnp(
        command[0], command, os.environ, setsigmask=mask, setsigdef=IGNORED_BY_PYTHON
    )
    while True:
        received = signal.sigwaitinfo(watched)
        if received.si_signo == signal.SIGCHLD:
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                code = os.waitstatus_to_exitcode(status)
                return code if code >= 0 else 128 - code
        # Ctrl-C has no sender, and the terminal has given it to the command already.
        elif received.si_pid or received.si_signo != signal.SIGINT:
            os.kill(pid, received.si_signo)


def _use(address: str, wanted: Collection[images.Image], advise: bool) -> None:
    os.environ["DOCKER_HOST"] = address
    if (missing := images.provide(Engine(address), wanted)) and advise:
        say(images.advice(missing))
