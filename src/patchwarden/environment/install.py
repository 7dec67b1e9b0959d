"""Running a recipe on the base commit, with the network, and keeping the result as an image."""

import os
import time
from pathlib import Path

from patchwarden.environment.forwarding import CERTIFICATES, forwarded
from patchwarden.environment.places import GENERATED, HOME, TOOLS, TREE, USER_ID, script
from patchwarden.environment.project import Project
from patchwarden.environment.recipe import Recipe
from patchwarden.environment.trees import fingerprint
from patchwarden.errors import PreparationError
from patchwarden.host.engine import Engine, Image
from patchwarden.host.sandbox import Confinement, Exhausted, Outcome, Sandbox, sandbox
from patchwarden.host.scope import Scope
from patchwarden.host.secrets import REDACTED
from patchwarden.records.settings.root import CONFIG_PATH

BUILT_FROM = "dev.patchwarden.built-from"
"""The image's label that holds the fingerprint of the recipe's `build_inputs`."""

NOTE = "patchwarden: "
"""A line of a command's output that begins so is shown as progress."""

_LOG_BYTES = 32 << 20
# What a system package manager needs.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID")
_CACHES = {"XDG_CACHE_HOME": "/tmp/cache", "npm_config_cache": "/tmp/cache/npm"}

_OPEN = f"""set -e
for tool in cat find grep head sleep tar xargs; do command -v $tool >/dev/null; done
rm -rf {TREE}
mkdir -p {TREE} {HOME} {TOOLS} /tmp
echo 'patchwarden:x:{USER_ID}:{USER_ID}::{HOME}:/bin/sh' >>/etc/passwd
echo 'patchwarden:x:{USER_ID}:' >>/etc/group
touch /tmp/patchwarden-start
"""
# The host may name only its own authority, which must not displace the public ones.
_TRUST = f"cat /etc/ssl/certs/ca-certificates.crt >>{CERTIFICATES} || true"
# No tracked file stays in the image, so that an old one can never be tested.
_STRIP = f"""set -e
cd {TREE}
xargs -0 rm -rf -- </tmp/patchwarden-tracked
rm -rf .git
find . -name __pycache__ -prune -exec rm -rf {{}} +
find . -mindepth 1 -depth -type d -empty -delete
"""
_SEARCH = """find / -xdev -path /tmp -prune -o -type f -newer /tmp/patchwarden-start -print0 |
xargs -0 grep -lF -f /tmp/patchwarden-credentials -- /dev/null | head -n 5"""
_PACK = f"""set -e
cd /
find {TREE[1:]} {HOME[1:]} -mindepth 1 -maxdepth 1 >/tmp/patchwarden-generated
if [ -s /tmp/patchwarden-generated ]; then tar -cf {GENERATED} -T /tmp/patchwarden-generated; fi
find {TREE} {HOME} /tmp -mindepth 1 -delete
"""
SEAL = (_OPEN, _STRIP, _PACK)
"""Our own part in an image, which belongs in its key."""


def install(
    scope: Scope,
    engine: Engine,
    top: Project,
    archive: Path,
    recipe: Recipe,
    parent: Image,
    tag: str,
    seconds: float,
) -> None:
    confinement = Confinement(
        user="0:0",
        network=engine.outside_network(),
        writable=True,
        capabilities=_CAPABILITIES,
        idle_seconds=seconds + 600,
    )
    with sandbox(scope, engine, "prepare", parent.id, confinement) as box:
        installer = _Installer(scope, box, recipe, seconds)
        try:
            installer.open(parent, archive)
            for command in (*recipe.bootstrap, *recipe.setup, *recipe.finish):
                installer.step(command)
            installer.seal(top)
        except Exhausted as error:
            raise PreparationError(
                f"The container for preparation stopped answering ({error.stop}).",
                "Check that the engine has memory and disk to spare.",
            ) from error
        labels = {BUILT_FROM: fingerprint(top.repository, top.tree, recipe.build_inputs)}
        engine.commit(box.name, tag, labels, scope.deadline)


class _Installer:
    """Variables go with each command, never into the container's settings, which an image keeps."""

    def __init__(self, scope: Scope, box: Sandbox, recipe: Recipe, seconds: float) -> None:
        self._scope = scope
        self._box = box
        self._recipe = recipe
        self._host = forwarded(os.environ)
        self._end = time.monotonic() + seconds

    def open(self, parent: Image, archive: Path) -> None:
        if not self._run(_OPEN).ok:
            raise PreparationError(
                f"The image {parent.name} lacks a basic tool.",
                "Use one that has sh, cat, find, grep, head, sleep, tar, timeout and xargs.",
            )
        self._box.unpack(archive, TREE)
        self._box.write({path: text.encode() for path, text in self._recipe.files.items()})
        if self._host.certificates:
            self._box.write({CERTIFICATES: self._host.certificates})
            self._run(_TRUST)

    def step(self, command: str) -> None:
        recipe = self._recipe
        env = {**_CACHES, **self._host.env, **recipe.setup_env, **recipe.env}
        failures: list[Outcome] = []
        for attempt in (command, *recipe.fallbacks.get(command, ())):
            outcome = self._run(script(attempt, recipe.root, env, recipe.path))
            if outcome.ok:
                if failures:
                    self._scope.report(f"`{command}` failed; `{attempt}` was used instead.")
                for line in self._log(outcome).splitlines():
                    if line.startswith(NOTE):
                        self._scope.report(line.removeprefix(NOTE))
                return
            failures.append(outcome)
            if outcome.stop:
                raise self._failure(attempt, outcome)
        raise self._failure(command, failures[0])

    def seal(self, top: Project) -> None:
        tracked = b"".join(os.fsencode(path) + b"\0" for path in top.files)
        self._box.write({"/tmp/patchwarden-tracked": tracked})
        self._must(_STRIP)
        if self._host.credentials:
            patterns = "\n".join(self._host.credentials).encode()
            self._box.write({"/tmp/patchwarden-credentials": patterns})
            if holders := self._log(self._must(_SEARCH)).splitlines():
                raise PreparationError(
                    f"Preparation wrote a credential to {', '.join(holders)}.",
                    "Remove that file at the end of environment.setup.",
                )
        self._must(_PACK)

    def _must(self, command: str) -> Outcome:
        outcome = self._run(command)
        if not outcome.ok:
            raise self._failure("tidying the image", outcome)
        return outcome

    def _run(self, command: str) -> Outcome:
        seconds = max(self._end - time.monotonic(), 0.001)
        return self._box.run(f"exec 2>&1\n{command}", seconds, _LOG_BYTES)

    def _log(self, outcome: Outcome) -> str:
        text = outcome.stdout.decode(errors="replace")
        for credential in self._host.credentials:
            text = text.replace(credential, REDACTED)
        return self._scope.secrets.redact(text).strip()

    def _failure(self, command: str, outcome: Outcome) -> PreparationError:
        what = {
            None: f"exited with {outcome.exit_code}",
            "timed_out": "ran out of time",
            "out_of_memory": "ran out of memory",
            "output_limit": "printed too much",
        }[outcome.stop]
        if outcome.stop == "timed_out":
            remedy = "Raise limits.prepare_seconds"
        elif command in self._recipe.bootstrap:
            remedy = "Check the way to the package registry, or set environment.image"
        else:
            remedy = "Give commands that install the dependencies as environment.setup"
        end = "\n".join(self._log(outcome).splitlines()[-30:])[-3000:]
        return PreparationError(
            f"Preparation failed: `{command}` {what}.\n\n{end}\n", f"{remedy} in {CONFIG_PATH}."
        )
