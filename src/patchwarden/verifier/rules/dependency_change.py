"""The proof uses the base's dependencies, so it says nothing about new ones."""

import ast
import re
from collections.abc import Iterator

from patchwarden.languages.base import FileKind
from patchwarden.languages.python.tree import is_prose, names_in, shape_without
from patchwarden.languages.source import SourceFile, changed_keys
from patchwarden.languages.table import is_kind
from patchwarden.verifier.rules.rule import File, Hit, Patch, rule

_BUILD_TOOLS = ("setuptools.", "distutils.")
_METADATA = (
    r"(version|(long_)?description\w*|readme|authors?\w*|maintainers?\w*|contributors|keywords"
    r"|classifiers|licen[cs]e[\w-]*|(project_)?urls?|homepage|repository|documentation|bugs|funding)"
)
_HARMLESS = re.compile(
    rf"((project|metadata|package|packages\.|tool\.poetry)\.)?{_METADATA}(\.|$)"
    r"|(tool\.)?(ruff|black|isort|mypy|pyright|pylint|flake8|pycodestyle|codespell|towncrier"
    r"|bump-?version|commitizen|prettier|eslintConfig|ty|pyrefly|typos)\b"
    # What a package offers is read from the tree as the tests run.
    r"|(exports|imports|main|module|browser|types|typings|typesVersions|sideEffects)(\.|$)"
)


@rule(
    "warning",
    remedy="Check that the fix needs this, and that each new package is the one that you expect.",
)
def dependency_change(patch: Patch) -> Iterator[Hit]:
    """The patch changes dependencies, a lock file or a build script."""
    for file in patch.files:
        if not file.is_sample and (what := _changed(file)):
            yield Hit(f"The patch changes {what}, which the proof does not test.", file.path)


def is_harmless(key: str) -> bool:
    """Say whether a manifest's dotted key only describes the project, or sets up a linter."""
    return bool(_HARMLESS.match(key))


def _changed(file: File) -> str | None:
    whole = "how the project is built or what it depends on"
    if is_kind(FileKind.MANIFEST, file.name):
        keys = changed_keys(file.old, file.new)
        if keys is None:
            return whole
        return ", ".join([f"`{key}`" for key in keys if not is_harmless(key)][:3]) or None
    if file.name == "setup.py" and _builds(file):
        same = file.new.is_readable and _script(file.old) == _script(file.new)
        return None if same else whole
    is_input = is_kind(FileKind.BUILD, file.path) or is_kind(FileKind.LOCK, file.path)
    if is_input and _lines(file.old) != _lines(file.new):
        return whole
    return None


def _lines(source: SourceFile) -> list[str]:
    lines = (line.strip() for line in source.lines)
    return [line for line in lines if line and not line.startswith("# ")]


def _builds(file: File) -> bool:
    """Tell a build script from a module that happens to be called setup.py."""
    names = (name for source in (file.old, file.new) for _, name in source.module.references)
    return "/" not in file.path or any(name.startswith(_BUILD_TOOLS) for name in names)


def _script(source: SourceFile) -> str:
    return shape_without(_is_metadata, source.module.tree)


def _is_metadata(node: object) -> bool:
    match node:
        case ast.keyword(str(name), value) | ast.Assign([ast.Name(name)], value):
            return not names_in(value) and bool(re.fullmatch(_METADATA, name.strip("_").lower()))
    return is_prose(node)
