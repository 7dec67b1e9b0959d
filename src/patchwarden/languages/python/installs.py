"""The commands that install a project and its tests' dependencies, best first."""

import re
import shlex

from patchwarden.languages.python.manifests import PythonManifests, requirement, table
from patchwarden.languages.python.sources import RequirementSet, declared

_INSTALL = "uv pip install"
_OPTION = re.compile(r"(-[rce]|--requirement|--constraint|--editable)[\s=]*([^\s#]+)")


def installs(
    manifests: PythonManifests, chosen: list[RequirementSet], constraints: list[str]
) -> dict[str, bool]:
    """Return a command that honours every pin, then others that ask for less and less.

    With each comes whether it keeps the versions that the project locks or pins.
    """
    known_groups = table(manifests.pyproject, "dependency-groups")
    extras = sorted({extra for source in chosen for extra in source.extras})
    groups = sorted(
        {group for source in chosen for group in source.groups if group in known_groups}
    )
    lists = [_arguments(line) for source in chosen for line in source.lines]
    lists += [("--group", group) for group in groups]
    pins = [part for path in constraints for part in ("-c", path)]
    exact = [part for arguments in dict.fromkeys(lists) for part in arguments]
    requirements = sorted(declared(chosen, manifests.project).items())
    loose = [_unpinned(text) for name, text in requirements if name != manifests.name]

    editable = ["-e", f".[{','.join(extras)}]" if extras else "."]
    only_dependencies = []
    if "project" in manifests.pyproject:
        only_dependencies = ["-r", "pyproject.toml", *(f"--extra={extra}" for extra in extras)]
    from_the_tree = [[*only_dependencies, *rest] for rest in ([*exact, *pins], exact, loose)]
    if manifests.is_package:
        attempts = [[*editable, *exact, *pins], [*editable, *exact], ["-e", ".", *loose]]
        # Without a build system it may be an application that was never meant to be installed.
        if "build-system" not in manifests.pyproject and not manifests.setup_py:
            attempts.insert(1, from_the_tree[0])
        attempts.append(["-e", ".", *pins])
        # A newer backend may refuse an old project, whose plain Python runs well without it.
        if not (manifests.setup_py or manifests.is_native):
            attempts += from_the_tree
    else:
        attempts = from_the_tree
    needed = {*pins, *(exact if pinned(chosen, manifests) else ())}
    return {
        f"{_INSTALL} {shlex.join(words)}": needed <= set(words)
        for words in attempts
        if words and words != pins
    }


def pinned(chosen: list[RequirementSet], manifests: PythonManifests) -> list[str]:
    """Return those of the requirements that name one version."""
    parsed = filter(None, map(requirement, declared(chosen, manifests.project).values()))
    return [str(r) for r in parsed if any(s.operator in ("==", "===") for s in r.specifier)]


def _arguments(line: str) -> tuple[str, ...]:
    if option := _OPTION.match(line):
        return option[1], option[2]
    if line.startswith("."):
        return "-e", line
    parsed = requirement(line)
    return (str(parsed),) if parsed else ()


def _unpinned(text: str) -> str:
    parsed = requirement(text)
    return text.replace(str(parsed.specifier), "", 1) if parsed else text
