"""Reading, from a failed collection, which distributions are missing."""

from __future__ import annotations

import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

# Modules whose distribution has another name.
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "factory": "factory-boy",
    "git": "GitPython",
    "jwt": "PyJWT",
    "OpenSSL": "pyOpenSSL",
    "PIL": "pillow",
    "pkg_resources": "setuptools<81",
    "sklearn": "scikit-learn",
    "xdist": "pytest-xdist",
    "yaml": "PyYAML",
}
# How pytest complains of an option, a mark or a fixture whose plugin is missing.
_PLUGINS = {
    "asyncio": "pytest-asyncio",
    "benchmark": "pytest-benchmark",
    "django": "pytest-django",
    "env": "pytest-env",
    "httpserver": "pytest-httpserver",
    "mocker": "pytest-mock",
    "requests_mock": "requests-mock",
    "timeout": "pytest-timeout",
}
_COMPLAINT = re.compile(
    r"(?:unrecognized arguments: --|Unknown config option: |Unknown pytest\.mark\.)([A-Za-z]+)"
    r"|'(\w+)' not found in `markers`|^unknown fixture: (\w+)",
    re.M,
)
_NO_MODULE = re.compile(r"No module named '([A-Za-z]\w*)'")


def pytest_collection_finish(session: Any) -> None:
    """As a plugin, name the missing fixtures, of which pytest says nothing until a test runs."""
    infos = [item._fixtureinfo for item in session.items if hasattr(item, "_fixtureinfo")]
    for name in {n for i in infos for n in i.names_closure if n not in i.name2fixturedefs}:
        print(f"\nunknown fixture: {name}")


def needs(problems: list[str], output: str, request: dict[str, Any]) -> set[str]:
    """Return requirements, as the project spells them if it declares them anywhere."""
    modules = set(_NO_MODULE.findall("\n".join(problems)))
    names = {
        _DISTRIBUTIONS.get(module, module) for module in modules if _is_foreign(module, request)
    }
    words = {"".join(groups).lower() for groups in _COMPLAINT.findall(output)}
    names |= {_PLUGINS[word] for word in words if word in _PLUGINS}
    installed = {_normal(found.metadata["Name"] or "") for found in metadata.distributions()}
    declared = request["declared"]
    return {declared.get(_normal(name), name) for name in names if _normal(name) not in installed}


def _is_foreign(module: str, request: dict[str, Any]) -> bool:
    """The project's own modules must come from the tree, never from a namesake in a registry."""
    if module in getattr(sys, "stdlib_module_names", ()) or _normal(module) == request["name"]:
        return False
    tree = Path(request["tree"])
    return not any(tree.rglob(f"{module}.py")) and not any(tree.rglob(f"{module}/__init__.py"))


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
