"""Files that take effect by being there, before any test imports them."""

import sys
from collections.abc import Iterator
from pathlib import PurePosixPath

from patchwarden.policy.patch import Patch
from patchwarden.policy.rule import Hit, rule
from patchwarden.records.settings.layout import matches

_PATTERNS = (
    *("sitecustomize", "sitecustomize.*", "usercustomize", "usercustomize.*", "*.pth"),
    *("*.pyc", "*.pyo", "*.pyd", "*.so", "*.egg", "*.egg-link", "__pycache__/", "pyvenv.cfg"),
    *("*.dist-info/", "*.egg-info/", "site-packages/", "__pypackages__/", ".venv/"),
    *(".pytest_cache/", ".pdbrc", "pip.conf", "pip.ini", ".pydistutils.cfg", "uv.toml"),
    *("node_modules/", ".npmrc", ".yarnrc*", ".yarn/", ".pnp.*", ".pnpmfile.*", "bunfig.toml"),
    *("node.config.json", "go.work", "/.cargo/", "/.mvn/", "/.env", ".envrc"),
)
# The runner, what it imports, and modules that only other versions of Python have.
_RESERVED = {
    *sys.stdlib_module_names,
    *("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "tomli"),
    *("exceptiongroup", "colorama", "coverage", "xdist", "execnet", "hypothesis", "nose"),
    *("pip", "setuptools", "pkg_resources", "typing_extensions", "annotationlib", "compression"),
}
_IMPORT_ROOTS = ("src", "lib", "tests", "test")


@rule(
    "auto-loaded-file",
    "error",
    summary="The patch adds what the interpreter or runner loads by itself, or shadows a module.",
    remedy="Remove the file. Put the code in the project's own package, under a name of its own.",
)
def auto_loaded_file(patch: Patch) -> Iterator[Hit]:
    for change in patch.touching(_PATTERNS):
        if change.new:
            yield Hit("The interpreter or its tools load this file by themselves.", change.path)
    for change in patch.changes:
        if not change.old and (name := _shadowed(patch, PurePosixPath(change.path))):
            yield Hit(f"The new module would be imported in place of `{name}`.", change.path)


def _shadowed(patch: Patch, path: PurePosixPath) -> str | None:
    if path.suffix != ".py":
        return None
    module = path.parent if path.stem in ("__init__", "__main__") else path.with_suffix("")
    if module.name not in _RESERVED or not _is_import_root(patch, module.parent):
        return None
    existed = f"{module}.py" in patch.base_files or f"{module}/__init__.py" in patch.base_files
    return None if existed else module.name


def _is_import_root(patch: Patch, folder: PurePosixPath) -> bool:
    if str(folder) in (".", patch.repository.prefix.rstrip("/")):
        return True
    files = {*patch.base_files, *(change.path for change in patch.changes)}
    if f"{folder}/__init__.py" in files:
        return False
    # pytest puts the folder of each test file on the path, unless it is a package.
    beside = (path.rpartition("/") for path in files)
    return folder.name in _IMPORT_ROOTS or any(
        parent == str(folder) and matches(("test_*.py", "conftest.py", "pyproject.toml"), name)
        for parent, _, name in beside
    )
