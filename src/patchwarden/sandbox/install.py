"""Running a recipe on the base commit, with the network, and keeping the result as an image."""

import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path

from patchwarden.config.settings import CONFIG_PATH
from patchwarden.errors import PreparationError
from patchwarden.host.scope import Scope
from patchwarden.host.secrets import REDACTED
from patchwarden.host.submodules import submodules
from patchwarden.languages.places import CONTENTS, GENERATED, HOME, TOOLS, TREE, USER_ID, script
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.sandbox.confinement import Confinement
from patchwarden.sandbox.container import Exhausted, Sandbox, ScriptResult, sandbox
from patchwarden.sandbox.engine import Engine, Image
from patchwarden.sandbox.forwarded import CERTIFICATES, forwarded
from patchwarden.sandbox.git_folder import IGNORE_GENERATED, REFRESH
from patchwarden.sandbox.trees import fingerprint
from patchwarden.sandbox.unreachable import (
    CONNECT_LIMIT,
    PATIENCE,
    FailedFetches,
    is_not_served,
    unreachable_host,
)

BUILT_FROM = "dev.patchwarden.built-from"
"""The image's label that holds the fingerprint of the recipe's `build_inputs`."""

NOTE = "patchwarden: "
"""A line of a command's output that begins so is shown as progress."""
WARNING = "patchwarden warning: "
"""One that begins so is a warning in every run on the image."""

INSTALLED_BY = "dev.patchwarden.installed-by"
"""The label that holds the fallback which installed the dependencies, if one was needed."""

_WARNINGS = "dev.patchwarden.warnings"

_OURS = "our own set-up of the image"
_LOG_BYTES = 32 << 20
# What a system package manager needs.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID")
_CACHES = {"XDG_CACHE_HOME": "/tmp/cache", "npm_config_cache": "/tmp/cache/npm"}

_TOOLS = ("cat", "find", "grep", "head", "sleep", "tar", "timeout", "xargs")
_OPEN = f"""set -e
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
({IGNORE_GENERATED}) 2>/dev/null || true
xargs -0 rm -rf -- </tmp/patchwarden-tracked
rm -rf .git
find . -name __pycache__ -prune -exec rm -rf {{}} +
find . -mindepth 1 -depth -type d -exec rmdir {{}} + 2>/dev/null || true
"""
_SEARCH = """find / -xdev -path /tmp -prune -o -type f -newer /tmp/patchwarden-start -print0 |
xargs -0 grep -lF -f /tmp/patchwarden-credentials -- /dev/null | head -n 5"""
_CLEAR = f"find {TREE} {HOME} /tmp -mindepth 1 -maxdepth 1 -exec rm -rf {{}} +"
_PACK = f"""set -e
{CONTENTS}
if [ $# -gt 0 ]; then tar -cf {GENERATED} "$@"; fi
{_CLEAR}
"""
SEAL = (_OPEN, _STRIP, _PACK)
"""Our own part in an image, which belongs in its key."""


def install(
    scope: Scope,
    engine: Engine,
    top: ProjectFolder,
    layers: Sequence[Path],
    recipe: Recipe,
    parent: Image,
    tag: str,
    seconds: float,
) -> None:
    """Run the recipe's commands on `parent`, and keep the result under `tag`."""
    with installing(scope, engine, parent, recipe, seconds) as installer:
        installer.open(parent, layers)
        installer.steps(recipe.bootstrap)
        used = installer.steps(recipe.setup)
        installer.steps(recipe.finish)
        installer.check_toolchain()
        installer.seal(top)
        labels = {
            BUILT_FROM: fingerprint(top.repository, top.tree, recipe.build_inputs),
            INSTALLED_BY: "" if used == recipe.setup else used[0],
            _WARNINGS: json.dumps(installer.warnings),
        }
        engine.commit(installer.box.name, tag, labels, scope.deadline)


@contextmanager
def installing(
    scope: Scope, engine: Engine, parent: Image, recipe: Recipe, seconds: float
) -> Iterator["Installer"]:
    """Yield an installer in a container with a network."""
    network = engine.outside_network()
    confinement = Confinement(
        user="0:0",
        network=network,
        writable=True,
        capabilities=_CAPABILITIES,
        sysctls={} if network == "host" else CONNECT_LIMIT,
        idle_seconds=seconds + 600,
    )
    with sandbox(scope, engine, "prepare", parent.id, confinement) as box:
        try:
            yield Installer(scope, box, recipe, seconds)
        except Exhausted as error:
            raise PreparationError(
                f"The container for preparation stopped answering ({error.stop}).",
                "Check that the engine has memory and disk to spare.",
            ) from error


def label_of(engine: Engine, image: str, name: str) -> str:
    """Return one of an image's labels, which is empty if it has none."""
    found = engine.image(image)
    return str(((found.config.get("Labels") if found else None) or {}).get(name, ""))


def warnings_of(engine: Engine, image: str) -> list[str]:
    """Say how a prepared image differs from what the project asks for, however long ago it was."""
    return list(json.loads(label_of(engine, image, _WARNINGS) or "[]"))


def require_tools(box: Sandbox, image: Image) -> None:
    """Raise unless the image has the programs that our own scripts use."""
    if missing := box.lacks(_TOOLS):
        raise PreparationError(
            f"The image {image.name} lacks a basic tool: {', '.join(missing)}.",
            f"Use one that has sh, {', '.join(_TOOLS)}.",
        )


class Installer:
    """Variables go with each command, never into the container's settings, which an image keeps."""

    def __init__(self, scope: Scope, box: Sandbox, recipe: Recipe, seconds: float) -> None:
        self._scope = scope
        self.box = box
        self._recipe = recipe
        self._host = forwarded(os.environ)
        self._end = time.monotonic() + seconds
        self.warnings = list(recipe.warnings)

    def open(self, parent: Image, layers: Sequence[Path]) -> None:
        require_tools(self.box, parent)
        self.must(_OPEN)
        for layer in layers:
            self.box.unpack(layer, TREE)
        self._run(REFRESH)
        self.box.write({path: text.encode() for path, text in self._recipe.files.items()})
        if self._host.certificates:
            self.box.write({CERTIFICATES: self._host.certificates})
            self._run(_TRUST)

    def steps(self, commands: tuple[str, ...]) -> tuple[str, ...]:
        """Run each command, or else its fallbacks, and return those that worked."""
        return tuple(map(self._step, commands))

    def attempt(self, command: str) -> tuple[ScriptResult, str]:
        """Run a command as the recipe's own are run. With the outcome comes its log, redacted."""
        recipe = self._recipe
        env = {**_CACHES, **PATIENCE, **self._host.env, **recipe.setup_env, **recipe.env}
        outcome = self._run(script(command, recipe.root, env, recipe.path))
        return outcome, self._log(outcome)

    def _step(self, command: str) -> str:
        recipe = self._recipe
        failures: list[ScriptResult] = []
        fetches = FailedFetches()
        for attempt in filterfalse(fetches.rule_out, (command, *recipe.fallbacks.get(command, ()))):
            outcome, log = self.attempt(attempt)
            if outcome.ok:
                if failures:
                    self._scope.report(f"`{command}` failed; `{attempt}` was used instead.")
                if failures and attempt in recipe.unlocked:
                    self.warnings.append(
                        "The locked or pinned dependencies could not be installed, so the tests "
                        "ran on unlocked versions, which may differ from those in your CI. "
                        f"`{command}` failed, and `{attempt}` was used instead."
                    )
                    self._scope.report(self._end_of(failures[0]))
                for line in log.splitlines():
                    if line.startswith(NOTE):
                        self._scope.report(line.removeprefix(NOTE))
                    elif line.startswith(WARNING):
                        self.warnings.append(line.removeprefix(WARNING)[:1000])
                return attempt
            failures.append(outcome)
            fetches.note(attempt, log, outcome.seconds)
            if outcome.stop:
                raise self._failure(attempt, outcome)
        raise self._failure(command, failures[0])

    def check_toolchain(self) -> None:
        """A tag does not say which release an image holds, so the image is asked."""
        recipe, toolchain = self._recipe, self._recipe.toolchain
        if recipe.image or recipe.dockerfile or not toolchain or not toolchain.ask:
            return
        said = self._log(self._run(script(toolchain.ask, recipe.root, recipe.env, recipe.path)))
        found = re.search(r"\d+\.\d+\.\d+", said)
        if found and not toolchain.allows(found[0]):
            self.warnings.append(
                f"The tests ran on {toolchain.language} {found[0]}, which the project does not "
                "allow."
            )

    def seal(self, top: ProjectFolder, pack: bool = True) -> None:
        """Without `pack`, what was added to the tree and the home folder is thrown away."""
        inner = submodules(top.repository, top.base.tree)
        paths = [path for path in (*top.files, *inner.files) if path not in inner.held]
        tracked = b"".join(os.fsencode(path) + b"\0" for path in paths)
        self.box.write({"/tmp/patchwarden-tracked": tracked})
        self.must(_STRIP)
        if self._host.credentials:
            patterns = "\n".join(self._host.credentials).encode()
            self.box.write({"/tmp/patchwarden-credentials": patterns})
            if holders := self._log(self.must(_SEARCH)).splitlines():
                raise PreparationError(
                    f"Preparation wrote a credential to {', '.join(holders)}.",
                    "Remove that file at the end of environment.setup.",
                )
        self.must(_PACK if pack else _CLEAR)

    def must(self, command: str) -> ScriptResult:
        """Run a script of our own, with none of the recipe's variables."""
        outcome = self._run(command)
        if not outcome.ok:
            raise self._failure(_OURS, outcome)
        return outcome

    def _run(self, command: str) -> ScriptResult:
        seconds = max(self._end - time.monotonic(), 0.001)
        return self.box.run(f"exec 2>&1\n{command}", seconds, _LOG_BYTES)

    def _log(self, outcome: ScriptResult) -> str:
        text = outcome.stdout.decode(errors="replace")
        for credential in self._host.credentials:
            text = text.replace(credential, REDACTED)
        return self._scope.secrets.redact(text).strip()

    def _end_of(self, outcome: ScriptResult) -> str:
        return "\n".join(self._log(outcome).splitlines()[-30:])[-3000:]

    def _failure(self, command: str, outcome: ScriptResult) -> PreparationError:
        what = {
            None: f"exited with {outcome.exit_code}",
            "timed_out": "ran out of time",
            "out_of_memory": "ran out of memory",
            "output_limit": "printed too much",
        }[outcome.stop]
        if not outcome.stop and (host := unreachable_host(self._log(outcome))):
            what = f"could not fetch from {host}"
            remedy = (
                f"Let preparation reach {host}: set HTTPS_PROXY, or your package index's variable "
                "for a mirror. Or give commands that do without it as environment.setup"
            )
        elif not outcome.stop and is_not_served(self._end_of(outcome)):
            remedy = (
                "The registry lacks a package. Name one that has it in your package index's "
                "variable, or give commands that do without it as environment.setup"
            )
        elif outcome.stop == "timed_out":
            remedy = "Raise limits.prepare_seconds"
        elif command == _OURS:
            remedy = "Check that the engine's disk has room, or set another environment.image"
        elif command in self._recipe.bootstrap:
            remedy = "Check the way to the package registry, or set environment.image"
        elif command in self._recipe.finish and " environment." in self._end_of(outcome):
            remedy = "The last lines name the setting. Put it"
        else:
            remedy = "Give commands that install the dependencies as environment.setup"
        end = self._end_of(outcome)
        return PreparationError(
            f"Preparation failed: `{command}` {what}.\n\n{end}\n", f"{remedy} in {CONFIG_PATH}."
        )
