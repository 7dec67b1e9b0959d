"""Which Node.js a project needs."""

import re

from patchwarden.environment.node.package import Package
from patchwarden.environment.recipe import Toolchain
from patchwarden.errors import PreparationError

# Best first: the most widely supported, then newer, then older.
_MAJORS = (22, 24, 20, 26, 18, 16)
_CODE_NAMES = {"gallium": 16, "hydrogen": 18, "iron": 20, "jod": 22, "krypton": 24}
_COMPARISON = re.compile(r"([<>]=?|[=^~]?)\s*v?(\d+)((?:\.[\dxX*]+)*)")


def toolchain(package: Package) -> Toolchain:
    allowed = (package.top.strings("engines") | package.strings("engines")).get("node", "")
    majors = [major for major in _MAJORS if allows(allowed, major)]
    if not majors:
        raise PreparationError(
            f"The project needs Node.js {allowed}, and default images exist for the even "
            f"versions from {min(_MAJORS)} to {max(_MAJORS)}.",
            "Name an image in environment.image.",
        )
    asked = _asked(package) or _asked(package.top)
    majors.sort(key=lambda major: major != asked)
    return Toolchain(
        language="node",
        public="node:{version}-bookworm",
        versions=tuple(map(str, majors)),
        preferred=str(asked) if asked in majors else None,
    )


def allows(semver_range: str, major: int) -> bool:
    """Say whether a range admits the latest release of a major version."""
    return any(
        all(_holds(major, *comparison) for comparison in _COMPARISON.findall(bounds))
        for bounds in re.sub(r"(\S+) - ", r">=\1 <=", semver_range).split("||")
    )


def _holds(major: int, operator: str, number: str, rest: str) -> bool:
    bound, within = int(number), bool(re.search("[1-9]", rest))
    if operator == ">":
        return major > bound or (major == bound and bool(rest))
    if operator == "<":
        return major < bound or (major == bound and within)
    return {">=": major >= bound, "<=": major <= bound}.get(operator, major == bound)


def _asked(package: Package) -> int | None:
    project = package.project
    tool = re.search(r"^node(?:js)? +(\S+)", project.text(".tool-versions"), re.M)
    text = (
        project.text(".nvmrc")
        or project.text(".node-version")
        or package.strings("volta").get("node")
        or (tool[1] if tool else "")
    )
    if number := re.search(r"^\s*v?(\d+)", text, re.M):
        return int(number[1])
    return _CODE_NAMES.get(text.strip().lower().removeprefix("lts/"))
