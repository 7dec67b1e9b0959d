"""A Python project's manifests, read leniently: a value of the wrong type counts as absent."""

import configparser
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.tables import table

NATIVE = (".c", ".cc", ".cpp", ".cxx", ".pyx", ".rs", ".f90", ".zig")


_CLAUSE = re.compile(r"(\^|~=|~|[<>=!]=|[<>=])?\s*(\d[\w.*+!]*)")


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


def poetry_specifier(constraint: str) -> str:
    """Translate a constraint such as `^1.2`. Of alternatives, the last is taken."""
    clauses = _CLAUSE.findall(constraint.split("|")[-1])
    return ",".join(_clause(operator, version) for operator, version in clauses)


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    version = version.removesuffix(".*")
    parts = [int(part) for part in re.split(r"[^\d.]", version)[0].split(".") if part]
    if operator == "^":
        place = next((index for index, part in enumerate(parts) if part), len(parts) - 1)
    else:
        place = min(1, len(parts) - 1)
    return f">={version},<{'.'.join(map(str, [*parts[:place], parts[place] + 1]))}"


def poetry_requirements(dependencies: dict[str, Any]) -> Iterator[str]:
    """Translate Poetry's or Pipenv's dependencies, but for Python and the optional ones."""
    for name, value in dependencies.items():
        for variant in value if isinstance(value, list) else [value]:
            details = table(variant) or {"version": variant}
            if name != "python" and not details.get("optional"):
                yield _poetry_requirement(name, details)


def _poetry_requirement(name: str, details: dict[str, Any]) -> str:
    if path := details.get("path"):
        return str(path) if str(path).endswith((".whl", ".tar.gz")) else f"-e {path}"
    if extras := strings(details.get("extras")):
        name += f"[{','.join(extras)}]"
    if url := details.get("git"):
        ref = next((details[key] for key in ("rev", "tag", "branch", "ref") if key in details), "")
        return f"{name} @ git+{url}{f'@{ref}' if ref else ''}"
    if url := details.get("url"):
        return f"{name} @ {url}"
    pythons = _CLAUSE.findall(poetry_specifier(str(details.get("python", ""))))
    markers = [f"python_full_version {operator} '{version}'" for operator, version in pythons]
    markers += [f"({details['markers']})"] if "markers" in details else []
    condition = f" ; {' and '.join(markers)}" if markers else ""
    return f"{name}{poetry_specifier(str(details.get('version', '')))}{condition}"
