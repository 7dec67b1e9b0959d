"""Name the installed packages that are not at a version which the project locks: drift FILE.

It runs in the container, on Python 3.8 or later, where pytest has brought `packaging`.
"""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

_SHOWN = 8


def drifted(lines: list[str]) -> list[str]:
    """Describe each installed package that none of these pins or commits allows."""
    wanted: dict[str, list[Requirement]] = {}
    for line in lines:
        with suppress(InvalidRequirement):
            pin = Requirement(line)
            if not pin.marker or pin.marker.evaluate({"extra": ""}):
                wanted.setdefault(canonicalize_name(pin.name), []).append(pin)
    found = []
    for name, pins in sorted(wanted.items()):
        with suppress(metadata.PackageNotFoundError):
            installed = metadata.distribution(name)
            version = installed.version
            origin = json.loads(installed.read_text("direct_url.json") or "{}")
            if "dir_info" in origin:  # Part of the tree.
                continue
            commit = origin.get("vcs_info", {}).get("commit_id")
            if commit and commit not in lines:
                found.append(f"{name} at commit {commit[:12]}")
            elif not any(pin.specifier.contains(version, True) for pin in pins):
                found.append(f"{name} {version} (not {str(pins[0].specifier).lstrip('=')})")
    return found


if __name__ == "__main__":
    if names := drifted(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()):
        more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
        print(
            "patchwarden warning: The tests ran on other versions than the project locks or pins: "
            f"{', '.join(names[:_SHOWN])}{more}."
        )
