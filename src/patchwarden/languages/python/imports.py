"""Where Python looks for modules, and so which new file would be found before another."""

import sys
from collections.abc import Collection
from pathlib import PurePosixPath

from patchwarden.host.path_rules import matches

# The runner, what it imports, and modules that only other versions of Python have.
_RESERVED = {
    *sys.stdlib_module_names,
    *("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "tomli"),
    *("exceptiongroup", "colorama", "coverage", "xdist", "execnet", "hypothesis", "nose"),
    *("pip", "setuptools", "pkg_resources", "typing_extensions", "annotationlib", "compression"),
}
_IMPORT_ROOTS = ("src", "lib", "tests", "test")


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
