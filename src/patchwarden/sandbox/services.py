"""Services beside the tests, in the test container's own network namespace."""

import shlex
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from patchwarden.config.environment import Service
from patchwarden.errors import InvalidInput, PreparationError
from patchwarden.host.deadline import POLL_SECONDS
from patchwarden.host.scope import Scope
from patchwarden.languages.recipe import Recipe
from patchwarden.sandbox.confinement import Confinement
from patchwarden.sandbox.container import Exhausted, Sandbox, sandbox
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.images import named_image

# Entry points commonly start as root, hand over their data folder, and step down.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID")
_PROCESSES = 4096
_LOG, _ENDED = "/dev/shm/patchwarden.log", "/dev/shm/patchwarden.ended"
_LOG_KB = 1000
_CHECK_SECONDS = 10
# The kernel is asked, since an image may have no client. 0A is a listening socket.
_LISTENS = """cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | {{
    while read -r _ address _ state _; do
        case "$address $state" in *":{port:04X} 0A") exit 0 ;; esac
    done
    echo "Nothing listens on port {port}."; exit 1
}} || exit"""


class ServiceFailed(PreparationError):
    """A service did not start, or did not last."""

    service = ""


class Services:
    """The configured services, started afresh beside each test container."""

    def __init__(
        self, engine: Engine, services: Sequence[Service], recipe: Recipe, prepared: str
    ) -> None:
        self._engine = engine
        self._services = services
        self._path = recipe.path
        self._prepared = prepared
        self._turn = threading.Lock()
        self.names = tuple(service.name for service in services)

    @contextmanager
    def turn(self, scope: Scope) -> Iterator[None]:
        """Wait until no other container has services: several sets would starve one another."""
        with ExitStack() as stack:
            if self._services:
                while not self._turn.acquire(timeout=POLL_SECONDS):
                    scope.deadline.check()
                stack.callback(self._turn.release)
            yield

    @contextmanager
    def beside(self, scope: Scope, owner: Sandbox, seconds: float) -> Iterator[None]:
        """Start new services in order, each once the one before is healthy, for that long."""
        lifetime = seconds + sum(service.start_seconds for service in self._services)
        with ExitStack() as stack:
            boxes = [self._start(stack, scope, owner, s, lifetime) for s in self._services]
            yield
            # Tests that failed for want of a service say nothing about a patch.
            for service, box in zip(self._services, boxes, strict=True):
                _require_running(scope, box, service)

    def _start(
        self, stack: ExitStack, scope: Scope, owner: Sandbox, service: Service, lifetime: float
    ) -> Sandbox:
        image = named_image(self._engine, service.image or self._prepared, pull=False)
        config = image.config if service.image else {}
        argv = [*(config.get("Entrypoint") or ()), *(service.command or config.get("Cmd") or ())]
        if not argv:
            raise InvalidInput(
                f"The service {service.name} has nothing to run.", "Set its command."
            )
        confinement = Confinement(
            user=service.user or config.get("User") or "",
            network=f"container:{owner.name}",
            writable=True,
            capabilities=_CAPABILITIES,
            memory_mb=service.memory_mb,
            processes=_PROCESSES,
            idle_seconds=lifetime,
        )
        box = stack.enter_context(sandbox(scope, self._engine, "service", image.id, confinement))
        # Not `export`, which refuses names such as discovery.type.
        env = shlex.join(["env", *(f"{name}={value}" for name, value in service.env.items())])
        if not service.image and self._path:
            env += f' PATH={shlex.quote(":".join(self._path))}:"$PATH"'
        # Only the start of the log is kept. One that exits with 0 may have left a daemon.
        keep_log = f"{{ dd of={_LOG} bs=1024 count={_LOG_KB} 2>/dev/null; cat >/dev/null; }}"
        box.start(f"{{ {env} {shlex.join(argv)} || echo $? >{_ENDED}; }} 2>&1 | {keep_log}")
        _await_health(scope, box, service, env)
        return box


def _await_health(scope: Scope, box: Sandbox, service: Service, env: str) -> None:
    start = time.monotonic()
    steps = [_LISTENS.format(port=service.port)] if service.port else []
    steps += [f"{env} {shlex.join(service.health)} 2>&1"] if service.health else []
    while True:
        check = box.attempt("\n".join(steps), _CHECK_SECONDS)
        if check.ok:
            return
        _require_running(scope, box, service)
        waited = time.monotonic() - start
        if check.stop == "out_of_memory":
            raise _failure(scope, box, service, "ran out of memory")
        if waited > service.start_seconds:
            what = f"was not healthy after {service.start_seconds:g} seconds"
            raise _failure(scope, box, service, what, check.stdout)
        # The longer it has taken, the less often it is asked.
        scope.deadline.sleep((1 + int(min(waited, 20))) * POLL_SECONDS)


def _require_running(scope: Scope, box: Sandbox, service: Service) -> None:
    try:
        ended = box.read(_ENDED, 8)
    except Exhausted as error:
        raise _failure(scope, box, service, f"stopped ({error.stop})") from error
    if ended:
        raise _failure(scope, box, service, f"exited with {ended.decode(errors='replace').strip()}")


def _failure(
    scope: Scope, box: Sandbox, service: Service, what: str, more: bytes = b""
) -> PreparationError:
    log = b""
    with suppress(Exhausted):
        log = box.read(_LOG, _LOG_KB << 10) or b""
    said = scope.secrets.redact((log + more).decode(errors="replace"))[-2000:].strip()
    error = ServiceFailed(
        f"The service {service.name} {what}.\n\n{said}\n",
        "Check its command, env and health, or raise its start_seconds or memory_mb.",
    )
    error.service = service.name
    return error
