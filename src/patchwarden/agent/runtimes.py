"""The command that starts each kind of worker."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout

from patchwarden.errors import HostError, InvalidInput
from patchwarden.host import process
from patchwarden.host.deadline import POLL_SECONDS
from patchwarden.host.scope import Scope

NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
)

_PACKAGE = Path(__file__).parents[1]
_TYPESCRIPT = _PACKAGE / "worker/typescript"
_INSTALL_BYTES = 300 << 20
_OLDEST_NODE = 20
_NPM_INSTALL = (
    "ci",
    "--omit=dev",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
)


def worker_command(worker: str, scope: Scope) -> list[str]:
    """Return a command that needs only the path of a request."""
    return _typescript(scope) if worker == "typescript" else _python()


def _python() -> list[str]:
    # Isolated mode also forgets a --user or PYTHONPATH install, so say where ours is.
    spec = find_spec("deepagents")
    libraries = [str(Path(spec.origin).parents[1])] if spec and spec.origin else []
    places = [str(_PACKAGE.parent), *libraries]
    code = f"import sys; sys.path += {places!a}; import patchwarden.worker.__main__ as w; w.main()"
    return [sys.executable, "-I", "-X", "utf8", "-c", code]


def find_node(environ: Mapping[str, str]) -> tuple[str, str]:
    """Return the paths of node itself, not of a version manager's shim, and of npm."""
    remedy = f"Install Node.js {_OLDEST_NODE} or later with npm, or use --worker python."
    node, npm = (shutil.which(name, path=environ.get("PATH")) for name in ("node", "npm"))
    if not (node and npm):
        raise InvalidInput("The TypeScript worker needs node and npm on the PATH.", remedy)
    said = subprocess.run(
        [node, "--print", "process.version + ' ' + process.execPath"],
        env=_npm_environment(environ),
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    found = re.fullmatch(r"v(\d+)\S* (.+)\n", said)
    if not found or int(found[1]) < _OLDEST_NODE:
        raise InvalidInput(f"{node} is too old for the TypeScript worker, or broken.", remedy)
    return found[2], npm


def _typescript(scope: Scope) -> list[str]:
    node, npm = find_node(os.environ)
    sources = sorted(path for path in _TYPESCRIPT.iterdir() if path.is_file())
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in sources)).hexdigest()
    folder = scope.cache.absolute() / "workers" / f"typescript-{digest[:16]}"
    scope.cache.mkdir(parents=True, exist_ok=True)
    if not (folder / "complete").exists() and shutil.disk_usage(scope.cache).free < _INSTALL_BYTES:
        folder = scope.scratch / "workers" / folder.name
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Written last, so that an install that was cut short is done again.
    complete = folder / "complete"
    while not complete.exists():
        scope.deadline.check()
        with suppress(Timeout), FileLock(folder.with_suffix(".lock"), timeout=POLL_SECONDS):
            if not complete.exists():
                _install(scope, sources, folder, node, npm)
                complete.touch()
    return [node, str(folder / "dist/main.js")]


def _install(scope: Scope, sources: list[Path], folder: Path, node: str, npm: str) -> None:
    scope.report("Installing the TypeScript worker, once for this cache")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for source in sources:
        shutil.copyfile(source, folder / source.name)
    for command in ([npm, *_NPM_INSTALL], [node, "node_modules/typescript/bin/tsc", "--noCheck"]):
        with process.start(scope, "install", command, _npm_environment(os.environ), folder) as step:
            printed = b"\n".join(step.lines()).decode(errors="replace")
            if step.wait() != 0:
                said = scope.secrets.redact(step.last_words() or printed)[:1500]
                raise HostError(
                    f"The TypeScript worker could not be installed: {said}",
                    "Check that npm reaches its registry, or use --worker python.",
                )


def _npm_environment(environ: Mapping[str, str]) -> dict[str, str]:
    """Keep what npm needs to find its registry, and no model key or GitHub token."""
    wanted = ("PATH", "HOME", "NPM_TOKEN", "NODE_AUTH_TOKEN", *NETWORK_VARIABLES)
    return {k: v for k, v in environ.items() if k in wanted or k.lower().startswith("npm_config_")}
