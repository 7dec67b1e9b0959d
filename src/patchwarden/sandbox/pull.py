"""Pulling an image from a registry, which may fail for a moment or for good."""

import re
import time

from docker.errors import APIError

from patchwarden.errors import PreparationError
from patchwarden.host.deadline import POLL_SECONDS, Deadline
from patchwarden.sandbox.engine import Engine, Image, engine_errors, patiently

PAUSES: tuple[float, ...] = (1, 5, 20)
STALL_SECONDS: float = 300
"""Long, since some engines report nothing while they unpack a layer."""

_MIRROR = "Try again later, or name a mirror's copy of the image in the configuration."
# An engine passes a registry's answer on only as words. The first match decides.
_CAUSES = (
    (r"no space left", False, "Make room on the engine's disk."),
    (r"too ?many ?requests|rate limit|\b429\b", True, f"The registry limits pulls. {_MIRROR}"),
    (r"\b5\d\d\b|unavailable", True, f"The registry is failing. {_MIRROR}"),
    (r"no match(ing)? (manifest|for platform)", False, "Use an image made for this processor."),
    (
        r"denied|unauthorized|forbidden|auth(entication|orization)|basic auth",
        False,
        "Check its name. If it is private, run `docker login` first.",
    ),
    (
        r"not found|(manifest|name) unknown|invalid reference",
        False,
        "Check its name and tag, or name another image in the configuration.",
    ),
    (r"x509|certificate|HTTPS client", False, "Make the engine trust the registry's certificate."),
    (r"", True, f"Check that the engine reaches the registry. {_MIRROR}"),
)


def pull_image(engine: Engine, name: str, deadline: Deadline) -> Image:
    pauses = list(PAUSES)
    while True:
        with engine_errors(f"pull {name}"):
            problem = _try_once(engine, name, deadline)
        if not problem and (image := engine.image(name)):
            return image
        # Names and addresses may hold any word or number.
        words = re.sub(r"\S*[/@]\S*|\S+:\d\S*", "", problem.replace(name, ""))
        passes, remedy = next((p, r) for sign, p, r in _CAUSES if re.search(sign, words, re.I))
        if not (passes and pauses):
            tries = len(PAUSES) - len(pauses) + 1
            often = f" in {tries} tries" if tries > 1 else ""
            reason = problem[:1000].strip().rstrip(".") or "the engine gave no reason"
            raise PreparationError(
                f"The image {name} could not be pulled{often}: {reason}.", remedy
            )
        pause = deadline.child(pauses.pop(0))
        while pause.remaining():
            time.sleep(POLL_SECONDS)
            deadline.check()


def _try_once(engine: Engine, name: str, deadline: Deadline) -> str:
    """Return what went wrong, if anything."""
    latest: dict[str, object] = {}
    patience = Deadline(STALL_SECONDS)

    def fetch() -> str:
        nonlocal patience
        try:
            for event in engine.api.pull(name, stream=True, decode=True):
                if said := (event.get("errorDetail") or {}).get("message") or event.get("error"):
                    return str(said)
                # An engine that gets nowhere may repeat each layer's state without end.
                layer, state = (
                    event.get("id", ""),
                    (event.get("status"), event.get("progressDetail")),
                )
                if latest.get(layer) != state:
                    latest[layer], patience = state, Deadline(STALL_SECONDS)
        except APIError as error:
            return str(error.explanation or error.status_code)
        return ""

    def require_progress() -> None:
        if not patience.remaining():
            raise PreparationError(
                f"The pull of the image {name} made no progress for {STALL_SECONDS:g} seconds.",
                f"Check that the engine reaches the registry. {_MIRROR}",
            )

    return patiently(deadline, fetch, require_progress)
