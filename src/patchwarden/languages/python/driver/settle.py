"""After the dependencies are installed, see that the suite can be collected: settle REQUEST.

It mends what a project commonly leaves unsaid, within bounds, and says what it did.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from .bytecode import keep
from .installed import from_tree
from .needs import needs

_MAX_INSTALLS = 8
_COLLECT_SECONDS = 300
_OLDEST_PYTEST = (((3, 8), (6, 0, 0)), ((3, 10), (6, 2, 5)), ((3, 12), (7, 4, 0)))
"""From each version of Python on."""
_OLDER_MAJORS = 2
_CREDENTIALS = re.compile(r"UV_|PIP_|NPM_|YARN_|NODE_AUTH|COREPACK_|GOPROXY|.*_PROXY$", re.I)
# What a pytest that is too new for a suite says, and a missing dependency does not.
_TOO_NEW = re.compile(r"Pytest\w*(Warning|Error)|_pytest|'pytest'|Plugin\w*Error|INTERNALERROR")


class Collection(NamedTuple):
    """What one attempt to collect the tests found."""

    tests: int
    problems: list[str]
    output: str

    def beats(self, other: Collection) -> bool:
        return (self.tests, -len(self.problems)) > (other.tests, -len(other.problems))


def main(request_path: str) -> int:
    """Install what the tests still lack, and fail if the set-up lets none be collected."""
    request = json.loads(Path(request_path).read_text(encoding="utf-8"))
    _make_editable(request["tree"])
    _ensure_pytest(request)
    for plugin in request["plugins"]:
        _install(request, plugin)
    _remove_namesake(request["name"], request["tree"])
    tried: set[str] = set()
    found = _supply(request, _collect(request), tried)
    if _TOO_NEW.search("\n".join(found.problems)):
        found = _supply(request, _older_pytest(request, found), tried)
    if found.problems and not found.tests and not _only_own_errors(found):
        print(found.output, "pytest could collect no test.", sep="\n")
        return 1
    keep(request["tree"], request["bytecode"])
    return 0


def _only_own_errors(found: Collection) -> bool:
    """A base that is itself broken may be the very bug, which the baseline then shows."""
    lacking = re.compile(
        r"No module named '\w+'|cannot open shared object|^ERROR: |INTERNALERROR", re.M
    )
    return not any(lacking.search(problem) for problem in found.problems)


def _make_editable(tree: str) -> None:
    """Leave no installed copy of the tree's code, which would be tested in place of a patch."""
    installed = from_tree(tree)
    for _, folder, editable in installed:
        if not editable:
            command = ["uv", "pip", "install", "--no-deps", "--reinstall", "-e", str(folder)]
            subprocess.run(command, check=True)
    if not any(folder == Path.cwd() for _, folder, _ in installed):
        listing = f"{Path.cwd() / 'src'}\n{Path.cwd()}\n"
        Path(sysconfig.get_path("purelib"), "project.pth").write_text(listing, encoding="utf-8")


def _remove_namesake(name: str, tree: str) -> None:
    """A release of the project itself, which a plugin may have asked for, would be tested too."""
    for found in list(metadata.distributions(name=name)) if name else ():
        is_installed = found.read_text("INSTALLER") is not None
        if is_installed and f"file://{tree}" not in (found.read_text("direct_url.json") or ""):
            subprocess.run(["uv", "pip", "install", "--no-deps", "-e", "."], check=True)
            return


def _ensure_pytest(request: dict[str, Any]) -> None:
    """Keep the project's own pytest, unless it is too old to run on this Python."""
    oldest = max(version for python, version in _OLDEST_PYTEST if sys.version_info >= python)
    if not _pytest_version() and _install(request, "pytest") and _pytest_version() >= oldest:
        return
    if _pytest_version() < oldest:
        wanted = f"pytest>={'.'.join(map(str, oldest))},<{oldest[0] + 1}"
        subprocess.run(["uv", "pip", "install", wanted], check=True)


def _supply(request: dict[str, Any], found: Collection, tried: set[str]) -> Collection:
    """Install what the tests need and nobody declared."""
    while True:
        wanted = sorted(needs(found.problems, found.output, request) - tried)
        wanted = wanted[: _MAX_INSTALLS - len(tried)]
        tried.update(wanted)
        added = [name for name in wanted if _install(request, "--only-binary=:all:", name)]
        if not added:
            return found
        print(f"patchwarden: Also installed what the tests need: {', '.join(added)}.")
        found = _collect(request)


def _older_pytest(request: dict[str, Any], found: Collection) -> Collection:
    best, version = found, metadata.version("pytest")
    newest = _pytest_version()[0]
    for major in range(newest, max(newest - _OLDER_MAJORS, 7), -1):
        if not _install(request, f"pytest<{major}"):
            break
        older = _collect(request)
        if older.beats(best):
            best, version = older, metadata.version("pytest")
        if not _TOO_NEW.search("\n".join(older.problems)):
            break
    subprocess.run(["uv", "pip", "install", f"pytest=={version}"], check=True)
    if best is not found:
        print(f"patchwarden: Using pytest {version}, since a newer one cannot collect the tests.")
    return best


def _install(request: dict[str, Any], *arguments: str) -> bool:
    pins = [part for path in request["constraints"] for part in ("-c", path)]
    return subprocess.run(["uv", "pip", "install", *pins, *arguments]).returncode == 0


def _pytest_version() -> tuple[int, ...]:
    try:
        return tuple(map(int, re.findall(r"\d+", metadata.version("pytest"))[:3]))
    except metadata.PackageNotFoundError:
        return ()


def _collect(request: dict[str, Any]) -> Collection:
    """Collect the suite, which also leaves bytecode for all that it imports."""
    env = {name: value for name, value in os.environ.items() if not _CREDENTIALS.match(name)}
    with tempfile.TemporaryDirectory() as folder:
        asked, report = Path(folder, "request"), Path(folder, "report")
        options = [
            "--collect-only",
            "-qq",
            f"-p{__package__}.needs",
            "-o",
            f"cache_dir={folder}/cache",
        ]
        asked.write_text(json.dumps({**request, "args": [*request["args"], *options]}))
        report.touch()
        try:
            done = subprocess.run(
                [sys.executable, "-I", "-m", f"{__package__}.run", str(asked), str(report)],
                env=env,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=_COLLECT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return Collection(0, [], "")
        entries = [json.loads(line) for line in report.read_text().splitlines()]
    output = done.stdout.decode(errors="replace")
    problems = [entry["failure"]["message"] for entry in entries if "failure" in entry]
    if done.returncode != 0 and not problems:
        return Collection(0, [output], output)
    return Collection(sum(entry.get("count", 0) for entry in entries), problems, output)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
