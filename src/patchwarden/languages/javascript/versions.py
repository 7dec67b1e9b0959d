"""Which Node.js a project needs."""

import re

from patchwarden.languages.javascript.package import Package
from patchwarden.languages.toolchain import Release, Releases, Toolchain

# Best first: the most widely supported, then newer, then older.
_USUAL = ("22", "24", "20", "26", "18", "16")
_NODE = Releases(
    name="node",
    title="Node.js",
    public="node:{version}",
    ask="node --version",
    oldest="16",
    usual=_USUAL,
    on_bookworm=_USUAL,
)
_CODE_NAMES = {"gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22", "krypton": "24"}
_COMPARISON = re.compile(r"([<>]=?|[=^~]?)>?\s*v?(\d{1,6}(?:\.\d{1,6}){0,2})\S*")


def toolchain(package: Package) -> Toolchain:
    """Choose the Node releases that the package and its workspace both allow."""
    engines = package.top.strings("engines") | package.strings("engines")
    runtimes = package.top.dev_engines("runtime") | package.dev_engines("runtime")
    ranges = [text for text in (engines.get("node"), runtimes.get("node")) if text]
    return _NODE.toolchain(
        " and ".join(ranges),
        lambda exact: all(allows(text, exact) for text in ranges),
        _asked(package) or _asked(package.top),
    )


def allows(semver_range: str, exact: Release) -> bool:
    """Say whether a release lies in a range as npm writes them."""
    return any(
        all(_holds(exact, *comparison) for comparison in _COMPARISON.findall(bounds))
        for bounds in re.sub(r"([^\s|]+) +- +", r">=\1 <=", semver_range).split("||")
    )


def _holds(exact: Release, operator: str, version: str) -> bool:
    """A bound such as 18.5 stands for all of 18.5.x, so only as much is compared as it gives."""
    bound = tuple(map(int, version.split(".")))
    start = exact[: len(bound)]
    if operator in ("^", "~"):
        fixed = min(len(bound), 1 if operator == "^" else 2)
        return start >= bound and exact[:fixed] == bound[:fixed]
    answers = {"<": start < bound, "<=": start <= bound, ">": start > bound, ">=": start >= bound}
    return answers.get(operator, start == bound)


def _asked(package: Package) -> str | None:
    project = package.project
    tool = re.search(r"^node(?:js)? +(\S+)", project.text(".tool-versions"), re.M)
    text = (
        project.text(".nvmrc")
        or project.text(".node-version")
        or package.strings("volta").get("node")
        or (tool[1] if tool else "")
    )
    if number := re.search(r"^\s*v?([1-9]\d{0,2})\b", text, re.M):
        return number[1]
    return _CODE_NAMES.get(text.strip().lower().removeprefix("lts/"))
