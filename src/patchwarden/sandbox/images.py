"""Getting the base image: one at hand, one from a registry, or the base commit's Dockerfile."""

import hashlib
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from docker.errors import APIError

from patchwarden.errors import EngineError, InvalidInput, PreparationError
from patchwarden.host.deadline import POLL_SECONDS, Deadline
from patchwarden.host.scope import Scope
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe, Toolchain, release
from patchwarden.sandbox.engine import PREPARED, Engine, Image, engine_errors, with_deadline

_VERSION = r"\d+(?:\.\d+){0,2}"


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


_FROM = re.compile(r"^\s*FROM\s+(?:--\S+\s+)*(\S+)(?:\s+AS\s+(\S+))?", re.I | re.M)
_ARG = re.compile(r"^\s*ARG\s+(\w+)=[\"']?([^\s\"']*)", re.I | re.M)
_CLIENT_VARIABLES = re.compile(r"PATH|HOME|XDG_\w+|SSH_AUTH_SOCK|DOCKER_\w+|BUILDX_\w+")


def may_pull() -> bool:
    """Say whether PATCHWARDEN_PULL lets a missing image be pulled."""
    value = os.environ.get("PATCHWARDEN_PULL") or "missing"
    if value not in ("missing", "never"):
        raise InvalidInput(f"PATCHWARDEN_PULL is {value!r}.", "Use `missing` or `never`.")
    return value == "missing"


def base_image(
    engine: Engine, recipe: Recipe, pull: bool, deadline: Deadline | None = None
) -> Image | None:
    """Return the image to prepare from, or None if a Dockerfile is to build it."""
    if recipe.dockerfile:
        return None
    if recipe.image:
        return named_image(engine, recipe.image, pull, deadline)
    toolchain = recipe.toolchain
    if toolchain is None:
        raise InvalidInput(
            "No base image is known for this project.",
            "Set environment.image or environment.dockerfile.",
        )
    for name in _at_hand(toolchain, engine.tags()):
        if (image := engine.image(name)) and _is_allowed(toolchain, image):
            return image
    public = toolchain.public_image(toolchain.versions[0])
    if pull and may_pull():
        return pull_image(engine, public, deadline or Deadline())
    raise PreparationError(
        f"The project needs {toolchain.language} {' or '.join(toolchain.versions)}. "
        "The engine has no such image, and pulling is off.",
        f"Run `docker pull {public}`, or name another image in environment.image.",
    )


def named_image(engine: Engine, name: str, pull: bool, deadline: Deadline | None = None) -> Image:
    """Return the image of this name, pulling it if that is needed and allowed."""
    if image := engine.image(name):
        return image
    if pull and may_pull():
        return pull_image(engine, name, deadline or Deadline())
    raise PreparationError(
        f"The engine has no image {name}, and pulling is off.", f"Run `docker pull {name}`."
    )


def unmet_preference(recipe: Recipe, image: Image) -> str | None:
    """Say so if the project asks for another version than the one at hand."""
    toolchain = recipe.toolchain
    if recipe.image or recipe.dockerfile or not toolchain or not toolchain.preferred:
        return None
    if image.name in _names(toolchain, toolchain.preferred):
        return None
    return f"The project prefers {toolchain.language} {toolchain.preferred}; using {image.name}."


def _names(toolchain: Toolchain, version: str) -> tuple[str, str]:
    local = f"patchwarden-base/{toolchain.language}:{version}"
    return local, toolchain.public_image(version)


def _at_hand(toolchain: Toolchain, tags: set[str]) -> list[str]:
    """Return the engine's images of this language that would do, best first."""
    found = {match[1] for tag in tags if (match := re.search(rf":({_VERSION})(-\w+)?$", tag))}
    series = min(version.count(".") for version in toolchain.versions)
    others = [v for v in found if v.count(".") >= series and toolchain.allows(v)]
    versions = (*toolchain.versions, *sorted(others, key=release, reverse=True))
    return [name for version in versions for name in _names(toolchain, version) if name in tags]


def _is_allowed(toolchain: Toolchain, image: Image) -> bool:
    """A copy that was pulled long ago may be too old."""
    stated = stated_version(toolchain, image)
    return not stated or toolchain.allows(stated)


def stated_version(toolchain: Toolchain, image: Image) -> str | None:
    """A public image, or one that is built on it, says which release it holds."""
    name, _, tag = toolchain.public.partition(":")
    if not tag.startswith("{version}"):
        return None  # The image is named after a tool, and GRADLE_VERSION is not its JDK's.
    variable = f"{name.upper()}_VERSION"
    stated = re.search(
        rf"^{variable}=({_VERSION})$", "\n".join(image.config.get("Env") or ()), re.M
    )
    return stated[1] if stated else None


def pull_image(engine: Engine, name: str, deadline: Deadline) -> Image:
    """Pull from a registry, trying again after a failure that may pass."""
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
        deadline.sleep(pauses.pop(0))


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

    return with_deadline(deadline, fetch, require_progress)


def build_image(
    scope: Scope, engine: Engine, top: ProjectFolder, dockerfile: str, context: Path, seconds: float
) -> Image:
    """Build with the engine's own layer cache, from a tar of the base commit."""
    text = top.text(dockerfile)
    if not may_pull():
        # The builder would fetch a missing parent by itself.
        for parent in _parents(text):
            named_image(engine, parent, pull=False)
    inputs = repr((top.tree, top.base.hidden, dockerfile)).encode()
    tag = f"base-{hashlib.sha256(inputs).hexdigest()[:32]}"
    if not engine.use_prepared(tag):
        scope.report(f"Building {dockerfile}")
        network = "host" if engine.outside_network() == "host" else "default"
        options = ["--force-rm", "--network", network, "--file", dockerfile, f"-t{PREPARED}:{tag}"]
        _build(scope, options, context, seconds)
    image = engine.use_prepared(tag)
    if image is None:
        raise EngineError(
            f"The image built from {dockerfile} is not in the engine.",
            "Use a builder that loads its images: `docker buildx use default`.",
        )
    return image._replace(name=dockerfile)


def _parents(text: str) -> list[str]:
    defaults = dict(_ARG.findall(text))
    stages = _FROM.findall(text)
    own = {"scratch", *(stage.lower() for _, stage in stages)}
    names = (re.sub(r"\$\{?(\w+)\}?", lambda m: defaults.get(m[1], ""), n) for n, _ in stages)
    return [name for name in names if name.lower() not in own]


def _build(scope: Scope, options: list[str], context: Path, seconds: float) -> None:
    log = scope.folder("build") / "log"
    env = {name: value for name, value in os.environ.items() if _CLIENT_VARIABLES.fullmatch(name)}
    with context.open("rb") as source, log.open("wb") as sink:
        try:
            process = subprocess.Popen(
                ["docker", "build", *options, "-"], stdin=source, stdout=sink, stderr=sink, env=env
            )
        except FileNotFoundError as error:
            raise EngineError(
                "environment.dockerfile needs the `docker` command.", "Install Docker's client."
            ) from error
    limit = scope.deadline.child(seconds)
    try:
        while process.poll() is None and limit.remaining():
            scope.deadline.check()
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
    finally:
        process.kill()
        process.wait()
    scope.deadline.check()
    if process.returncode != 0:
        end = scope.secrets.redact(log.read_text(errors="replace"))[-2000:].strip()
        raise PreparationError(
            f"The Dockerfile did not build:\n\n{end}\n",
            "Mend environment.dockerfile."
            if limit.remaining()
            else "Raise limits.prepare_seconds.",
        )
