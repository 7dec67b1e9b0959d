"""A Python project's manifests, read leniently: a value of the wrong type counts as absent."""

import configparser
import re
from contextlib import suppress
from functools import cached_property
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from patchwarden.languages.project import ProjectFolder

NATIVE = (".c", ".cc", ".cpp", ".cxx", ".pyx", ".rs", ".f90", ".zig")


def table(value: Any, *keys: str) -> dict[str, Any]:
    """Follow keys down nested tables. Anything missing or of another type is empty."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: Any) -> list[str]:
    """Return the strings of a list, or the lines of a string."""
    items = value.splitlines() if isinstance(value, str) else value
    found = (item.strip() for item in items if isinstance(item, str)) if type(items) is list else ()
    return [item for item in found if item and not item.startswith("#")]


def requirement(text: str) -> Requirement | None:
    """Parse a line of a list of requirements, without its remark or its options."""
    try:
        return Requirement(re.split(r"\s+(#|--|\\$)", text)[0].strip())
    except InvalidRequirement:
        return None


class PythonManifests:
    """pyproject.toml, setup.py, setup.cfg and tox.ini of one folder, each read once."""

    def __init__(self, project: ProjectFolder) -> None:
        self.project = project
        self.pyproject = project.toml("pyproject.toml")
        self.setup_py = project.text("setup.py")
        self.setup_cfg = self.parse_ini(project.text("setup.cfg"))
        self.tox_ini = self.parse_ini(project.text("tox.ini"))

    def tool(self, *keys: str) -> dict[str, Any]:
        return table(self.pyproject, "tool", *keys)

    @cached_property
    def name(self) -> str:
        in_setup_py = re.search(r"\bname\s*=\s*[\"']([\w.-]+)[\"']", self.setup_py)
        return canonicalize_name(
            str(
                table(self.pyproject, "project").get("name")
                or self.tool("poetry").get("name")
                or table(self.setup_cfg, "metadata").get("name")
                or (in_setup_py[1] if in_setup_py else "")
            )
        )

    @property
    def is_package(self) -> bool:
        if self.tool("uv").get("package") is False:
            return False
        if self.tool("poetry").get("package-mode") is False:
            return False
        declared = self.pyproject.keys() & {"project", "build-system"}
        return bool(declared or self.setup_py or self.tool("poetry"))

    @property
    def is_native(self) -> bool:
        return any(path.endswith(NATIVE) for path in self.project.files) or "cffi" in self.setup_py

    @staticmethod
    def parse_ini(text: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        with suppress(configparser.Error):
            parser.read_string(text)
            return {name: dict(parser[name]) for name in parser.sections()}
        return {}
