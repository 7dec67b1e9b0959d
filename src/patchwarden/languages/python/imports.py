"""Where an import leads: to a package that the project declares, or to a file found first."""

import ast
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from patchwarden.host.path_rules import matches
from patchwarden.languages.syntax import Sign

if TYPE_CHECKING:
    from patchwarden.languages.source import SourceFile

MANIFESTS = (
    *("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt", "Pipfile"),
    *("requirements/base.txt", "requirements/prod.txt", "requirements/main.txt", "requirements.in"),
)
_LISTS_ITS_OWN = re.compile(r"(?m)^dependencies\s*=\s*\[|^\[tool\.poetry\.dependencies")
_FOR_USERS = re.compile(
    r"project\.dependencies|tool\.poetry\.dependencies\.|options\.install_requires"
    r"|(project\.optional-dependencies|options\.extras_require)\.(?!.*(test|dev|doc|lint|typ))"
)
_IN_SETUP = re.compile(r"(?is)(?:install_requires|requirements)\s*=(.{0,2000}?)\]\s*[,)\n]")
_NAME = re.compile(r"[A-Za-z][\w.-]*")
# The runner, what it imports, and modules that only other versions of Python have.
_RESERVED = {
    *sys.stdlib_module_names,
    *("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "tomli"),
    *("exceptiongroup", "colorama", "coverage", "xdist", "execnet", "hypothesis", "nose"),
    *("pip", "setuptools", "pkg_resources", "typing_extensions", "annotationlib", "compression"),
}
_IMPORT_ROOTS = ("src", "lib", "tests", "test")


def imports(source: "SourceFile") -> Iterator[Sign]:
    """Find the top modules that are imported, but for optional ones and the standard library."""
    module = source.module
    for node in module.nodes:
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
            if module.is_optional(node):
                continue
            names = [a.name for a in node.names] if isinstance(node, ast.Import) else [node.module]
            for top in {str(name).partition(".")[0] for name in names} - sys.stdlib_module_names:
                yield Sign(node.lineno, top)


def declares(manifests: Sequence["SourceFile"], module: str) -> bool:
    """Say whether a dependency's name holds a module's: the two are seldom exactly the same."""
    # A list of requirements counts only where no manifest lists them itself.
    own = [source for source in manifests if _LISTS_ITS_OWN.search(source.text)]
    packages = (name for source in own or manifests for name in _packages(source))
    wanted, *plain = (re.sub(r"[-_.]", "", name).lower() for name in (module, *packages))
    return any(wanted in name for name in plain)


def _packages(source: "SourceFile") -> Iterator[str]:
    if source.path.endswith((".txt", ".in", "Pipfile")):
        yield from _NAME.findall(source.text)
    elif source.path.endswith(".py"):
        for listed in _IN_SETUP.findall(source.text):
            yield from _NAME.findall(listed)
    else:
        for key, value in (source.settings or {}).items():
            if _FOR_USERS.match(key):
                named = key.split(".")[3] if key.startswith("tool.") else ""
                yield from _NAME.findall(named or value.replace("\\n", " "))


def shadowed_module(
    path: str, base: Collection[str], changed: Collection[str], root: str
) -> str | None:
    """Name the module of the standard library or of pytest that a new file would replace."""
    file = PurePosixPath(path)
    module = file.parent if file.stem in ("__init__", "__main__") else file.with_suffix("")
    if file.suffix != ".py" or module.name not in _RESERVED:
        return None
    if f"{module}.py" in base or f"{module}/__init__.py" in base:
        return None
    is_top = str(module.parent) in (".", root.rstrip("/"))
    return module.name if is_top or _is_import_root(module.parent, {*base, *changed}) else None


def _is_import_root(folder: PurePosixPath, files: Collection[str]) -> bool:
    if f"{folder}/__init__.py" in files:
        return False
    # pytest puts the folder of each test file on the path, unless it is a package.
    beside = (path.rpartition("/") for path in files)
    return folder.name in _IMPORT_ROOTS or any(
        parent == str(folder) and matches(("test_*.py", "conftest.py", "pyproject.toml"), name)
        for parent, _, name in beside
    )
