"""Which Python a project needs, and which version it would give itself."""

import re
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from patchwarden.host.git import GitFailed, git
from patchwarden.languages.python.manifests import PythonManifests, poetry_specifier
from patchwarden.languages.recipe import Releases, Toolchain
from patchwarden.languages.tables import table

# Best first: the most widely supported, then newer, then older.
_USUAL = ("3.12", "3.11", "3.13", "3.14", "3.10", "3.9", "3.8")
_PYTHON = Releases(
    name="python",
    title="Python",
    public="python:{version}",
    ask="python3 -I --version",
    oldest="3.8",
    usual=_USUAL,
    on_bookworm=_USUAL,
)
_FROM_GIT = re.compile(
    r"setuptools[-_]scm|use_scm_version|hatch[-_]vcs|versioneer|versioningit|dynamic[-_]versioning"
    r"|git[-_]versioning|flit[-_]scm|\bpbr\b|source\s*=\s*[\"']scm"
)
# High, so that a dependency which needs some release of the project accepts it.
_UNKNOWN_VERSION = "999.0.0"


def toolchain(manifests: PythonManifests) -> Toolchain:
    """Choose the Python releases that the project allows, best first."""
    allowed, project = _requires_python(manifests), manifests.project
    asked = re.match(r"\s*(?:c?python[-@]?)?(3\.\d\d?)", project.text(".python-version"))
    found = _PYTHON.toolchain(
        " or ".join(map(str, allowed)),
        lambda exact: any(".".join(map(str, exact)) in specifiers for specifiers in allowed),
        asked[1] if asked else None,
    )
    text = project.text("pyproject.toml") + project.text("setup.cfg") + manifests.setup_py
    tested = re.findall(r"Python :: (3\.\d+)", text)
    versions = sorted(found.versions, key=lambda v: (v != found.preferred, v not in tested))
    return found.model_copy(update={"versions": tuple(versions)})


def _requires_python(manifests: PythonManifests) -> list[SpecifierSet]:
    """Return alternatives, of which one must hold."""
    in_setup_py = re.search(r"python_requires\s*=\s*[\"']([^\"']+)", manifests.setup_py)
    standard = (
        table(manifests.pyproject, "project").get("requires-python")
        or table(manifests.setup_cfg, "options").get("python_requires")
        or (in_setup_py and in_setup_py[1])
    )
    in_poetry = str(manifests.tool("poetry", "dependencies").get("python", "")).split("||")
    texts = [str(standard)] if standard else [poetry_specifier(text) for text in in_poetry]
    try:
        return [SpecifierSet(text) for text in texts]
    except InvalidSpecifier:
        return [SpecifierSet()]


def version_from_git(manifests: PythonManifests) -> str | None:
    """Return the version to claim, if the build would ask Git, which no container has."""
    project = manifests.project
    text = project.text("pyproject.toml") + project.text("setup.cfg") + manifests.setup_py
    if not _FROM_GIT.search(text):
        return None
    candidates = []
    with suppress(GitFailed):
        options = ("--tags", "--abbrev=0", "--match=*[0-9].[0-9]*")
        tag = git(project.repository.checkout, "describe", *options, project.base.commit)
        candidates += re.findall(r"\d+\.\d+[\w.]*", tag.decode(errors="replace"))
    candidates += re.findall(r"^Version: (\S+)", project.text("PKG-INFO"), re.M)
    for candidate in candidates:
        with suppress(InvalidVersion):
            return Version(candidate).public
    return _UNKNOWN_VERSION
