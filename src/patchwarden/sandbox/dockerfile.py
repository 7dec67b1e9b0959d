"""Building a base image from the base commit's own Dockerfile."""

import hashlib
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from patchwarden.errors import EngineError, PreparationError
from patchwarden.host.deadline import POLL_SECONDS
from patchwarden.host.scope import Scope
from patchwarden.languages.project import ProjectFolder
from patchwarden.sandbox.engine import PREPARED, Engine, Image
from patchwarden.sandbox.images import may_pull, named_image

_FROM = re.compile(r"^\s*FROM\s+(?:--\S+\s+)*(\S+)(?:\s+AS\s+(\S+))?", re.I | re.M)
_ARG = re.compile(r"^\s*ARG\s+(\w+)=[\"']?([^\s\"']*)", re.I | re.M)
_CLIENT_VARIABLES = re.compile(r"PATH|HOME|XDG_\w+|SSH_AUTH_SOCK|DOCKER_\w+|BUILDX_\w+")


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
