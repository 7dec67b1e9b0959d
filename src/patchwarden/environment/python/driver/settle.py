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
from urllib.parse import unquote, urlparse

from .needs import needs

_MAX_INSTALLS = 8
_COLLECT_SECONDS = 300
_OLDEST_PYTEST = 6
_CREDENTIALS = re.compile(r"UV_|PIP_|NPM_|YARN_|NODE_AUTH|COREPACK_|GOPROXY|.*_PROXY$", re.I)
# What a pytest that is too new for a suite says, and a missing dependency does not.
_TOO_NEW = re.compile(r"Pytest\w*(Warning|Error)|_pytest|'pytest'|Plugin\w*Error|INTERNALERROR")


class Collection(NamedTuple):
    tests: int
    problems: list[str]
    output: str

    def beats(self, other: Collection) -> bool:
        return (self.tests, -len(self.problems)) > (other.tests, -len(other.problems))


def main(request_path: str) -> int:
    request = json.loads(Path(request_path).read_text(encoding="utf-8"))
    _make_editable(request["tree"])
    if _pytest_major() < _OLDEST_PYTEST and not _install(request, f"pytest>={_OLDEST_PYTEST}"):
        subprocess.run(["uv", "pip", "install", f"pytest>={_OLDEST_PYTEST}"], check=True)
    found = _supply(request, _collect(request))
    if _TOO_NEW.search("\n".join(found.problems)):
        found = _older_pytest(request, found)
    if found.problems and not found.tests and not _only_own_errors(found):
        print(found.output, "pytest could collect no test.", sep="\n")
        return 1
    return 0


def _only_own_errors(found: Collection) -> bool:
    """A base that is itself broken may be the very bug, which the baseline then shows."""
    lacking = re.compile(
        r"No module named '\w+'|cannot open shared object|^ERROR: |INTERNALERROR", re.M
    )
    return not any(lacking.search(problem) for problem in found.problems)


def _make_editable(tree: str) -> None:
    """Leave no installed copy of the tree's code, which would be tested in place of a patch."""
    for distribution in list(metadata.distributions()):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        folder = unquote(urlparse(origin.get("url", "")).path)
        copied = "dir_info" in origin and not origin["dir_info"].get("editable")
        if copied and f"{folder}/".startswith(f"{tree}/"):
            subprocess.run(["uv", "pip", "install", "--no-deps", "-e", folder], check=True)
    folders = [path for path in (Path.cwd() / "src", Path.cwd()) if path.is_dir()]
    if not any(_is_here(distribution) for distribution in metadata.distributions()):
        listing = "".join(f"{folder}\n" for folder in folders)
        Path(sysconfig.get_path("purelib"), "project.pth").write_text(listing, encoding="utf-8")


def _is_here(distribution: metadata.Distribution) -> bool:
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    return Path(unquote(urlparse(origin.get("url", "")).path)) == Path.cwd()


def _supply(request: dict[str, Any], found: Collection) -> Collection:
    """Install what the tests need and nobody declared."""
    tried: set[str] = set()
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
    for major in range(_pytest_major(), _OLDEST_PYTEST, -1):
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


def _pytest_major() -> int:
    try:
        return int(metadata.version("pytest").split(".")[0])
    except metadata.PackageNotFoundError:
        return 0


def _collect(request: dict[str, Any]) -> Collection:
    """Collect the suite, which also leaves bytecode for all that it imports."""
    env = {name: value for name, value in os.environ.items() if not _CREDENTIALS.match(name)}
    with tempfile.TemporaryDirectory() as folder:
        asked, report = Path(folder, "request"), Path(folder, "report")
        options = ["--collect-only", "-qq", "-o", f"cache_dir={folder}/cache"]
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
