"""Services beside the tests, in the test container's own network namespace."""

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from patchwarden.environment.images import named_image
from patchwarden.environment.recipe import Recipe
from patchwarden.errors import EngineError, InvalidInput, PreparationError
from patchwarden.host.deadline import POLL_SECONDS
from patchwarden.host.engine import Engine
from patchwarden.host.sandbox import Confinement, Exhausted, Sandbox, sandbox
from patchwarden.host.scope import Scope
from patchwarden.records.settings.environment import Service

# Entry points commonly start as root, hand over their data folder, and step down.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID")
_PROCESSES = 4096
_LOG, _ENDED = "/dev/shm/patchwarden.log", "/dev/shm/patchwarden.ended"
_CHECK_SECONDS = 10


class Services:
    def __init__(
        self, engine: Engine, services: Sequence[Service], recipe: Recipe, prepared: str
    ) -> None:
        self._engine = engine
        self._services = services
        self._path = recipe.path
        self._prepared = prepared
        self.names = tuple(service.name for service in services)

    @contextmanager
    def beside(self, scope: Scope, owner: Sandbox, seconds: float) -> Iterator[None]:
        """Start new services in order, each once the one before is healthy, for that long."""
        lifetime = seconds + sum(service.start_seconds for service in self._services)
        with ExitStack() as stack:
            for service in self._services:
                try:
                    self._start(stack, scope, owner, service, lifetime)
                except Exhausted as error:
                    raise EngineError(
                        f"The service {service.name} stopped answering ({error.stop}).",
                        "Raise its memory_mb.",
                    ) from error
            yield

    def _start(
        self, stack: ExitStack, scope: Scope, owner: Sandbox, service: Service, lifetime: float
    ) -> None:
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
        keep_log = f"{{ dd of={_LOG} bs=1024 count=1000 2>/dev/null; cat >/dev/null; }}"
        box.start(f"{{ {env} {shlex.join(argv)} || echo $? >{_ENDED}; }} 2>&1 | {keep_log}")
        _await_health(scope, box, service, env)


def _await_health(scope: Scope, box: Sandbox, service: Service, env: str) -> None:
    end = time.monotonic() + service.start_seconds
    while True:
        check = box.attempt(f"{env} {shlex.join(service.health)} 2>&1", _CHECK_SECONDS)
        if check.ok:
            return
        ended = box.read(_ENDED, 8)
        if ended or time.monotonic() > end:
            break
        time.sleep(POLL_SECONDS)
    what = (
        f"exited with {ended.decode(errors='replace').strip()}"
        if ended
        else f"was not healthy after {service.start_seconds:g} seconds"
    )
    log = (box.read(_LOG, 1024 * 1000) or b"") + check.stdout
    said = scope.secrets.redact(log.decode(errors="replace"))[-2000:].strip()
    raise PreparationError(
        f"The service {service.name} {what}.\n\n{said}\n",
        "Check its command, env and health, or raise its start_seconds or memory_mb.",
    )
