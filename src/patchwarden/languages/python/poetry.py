"""Poetry's and Pipenv's ways of writing a dependency, as standard requirements."""

import re
from collections.abc import Iterator
from typing import Any

from patchwarden.languages.python.manifests import strings, table

_CLAUSE = re.compile(r"(\^|~=|~|[<>=!]=|[<>=])?\s*(\d[\w.*+!]*)")


def specifier(constraint: str) -> str:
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


def requirements(dependencies: dict[str, Any]) -> Iterator[str]:
    """Translate a table of dependencies, but for Python itself and the optional ones."""
    for name, value in dependencies.items():
        for variant in value if isinstance(value, list) else [value]:
            details = table(variant) or {"version": variant}
            if name != "python" and not details.get("optional"):
                yield _requirement(name, details)


def _requirement(name: str, details: dict[str, Any]) -> str:
    if path := details.get("path"):
        return str(path) if str(path).endswith((".whl", ".tar.gz")) else f"-e {path}"
    if extras := strings(details.get("extras")):
        name += f"[{','.join(extras)}]"
    if url := details.get("git"):
        ref = next((details[key] for key in ("rev", "tag", "branch", "ref") if key in details), "")
        return f"{name} @ git+{url}{f'@{ref}' if ref else ''}"
    if url := details.get("url"):
        return f"{name} @ {url}"
    pythons = _CLAUSE.findall(specifier(str(details.get("python", ""))))
    markers = [f"python_full_version {operator} '{version}'" for operator, version in pythons]
    markers += [f"({details['markers']})"] if "markers" in details else []
    condition = f" ; {' and '.join(markers)}" if markers else ""
    return f"{name}{specifier(str(details.get('version', '')))}{condition}"
