"""The container holds the tests' tools too, so there an import works that fails for users."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from patchwarden.host.path_rules import matches
from patchwarden.languages.base import Packaging
from patchwarden.languages.python import PYTHON
from patchwarden.languages.roles import role_of
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.verifier.rules.rule import File, Hit, Patch, added, rule

_NOT_SHIPPED = (
    *("docs/", "doc/", "scripts/", "tools/", "examples/", "example/", "runner*/", ".*"),
    *("setup.py", "noxfile.py", "tasks.py", "*.config.*", "*.d.ts", "*.stories.*"),
)
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")


@rule(
    "warning", remedy="Do without it, or declare it: as a dependency, or in pytest's `pythonpath`."
)
def undeclared_import(patch: Patch) -> Iterator[Hit]:
    """Product code imports a package that the project does not depend on."""
    shipped = [file for file in patch.code("source") if not matches(_NOT_SHIPPED, file.path)]
    for file, sign in added(shipped, _imports):
        packaging = _packaging(file.new)
        if packaging and not _is_available(patch, file, packaging, sign.what):
            message = f"`{sign.what}` has the name of no dependency that the project's users get."
            yield Hit(message, file.path, sign.line)
    for file, sign in added(patch.code("test"), _imports):
        if file.new.language is PYTHON and _needs_the_top_folder(patch, sign.what):
            message = (
                f"`{sign.what}` can be imported under `python -m pytest`, but not under `pytest`."
            )
            yield Hit(message, file.path, sign.line)


def _needs_the_top_folder(patch: Patch, name: str) -> bool:
    """Say whether this is a folder of tests that nothing puts on the path, and none imports yet."""
    files = patch.repository.files(patch.candidate.tree)
    inside = [p for p in patch.base_files if p.startswith(f"{name}/") and p.endswith(".py")]
    if not inside or role_of(f"{name}/a", patch.settings.layout) != "test":
        return False
    if {"conftest.py", f"{name}/__init__.py"} & files.keys():
        return False
    settings = patch.base_sources(path for path in _PYTEST_SETTINGS if path in patch.base_files)
    if any("pythonpath" in source.text.lower() for source in settings):
        return False
    return not _is_imported(patch, inside, name)


def _packaging(source: SourceFile) -> Packaging | None:
    return source.language.packaging if source.language else None


def _imports(source: SourceFile) -> Iterable[Sign]:
    return packaging.imports(source) if (packaging := _packaging(source)) else ()


def _is_imported(patch: Patch, paths: Iterable[str], name: str) -> bool:
    naming = (source for source in patch.base_sources(paths) if name.encode() in source.content)
    return any(sign.what == name for source in naming for sign in _imports(source))


def _is_available(patch: Patch, file: File, packaging: Packaging, name: str) -> bool:
    folder, manifests = patch.nearest(packaging.manifests, file.path)
    if packaging.declares(manifests, name):
        return True
    paths = [
        path
        for path in patch.repository.files(patch.candidate.tree)
        if role_of(path, patch.settings.layout) == "source"
    ]
    paths = [path for path in paths if SourceFile(path, b"").language is file.new.language]
    # An alias such as `@utils/date` names a folder of the project.
    local = name.removeprefix("@").partition("/")[0]
    parts = (part for path in paths for part in PurePosixPath(path).parts)
    if any(part.partition(".")[0] == local for part in parts):
        return True
    # What the product imports already, its users have by some other way.
    product = (
        path
        for path in paths
        if path in patch.base_files
        and PurePosixPath(path).is_relative_to(folder)
        and not matches(_NOT_SHIPPED, path)
    )
    return _is_imported(patch, product, name)
