"""What must be built before the tests. It is built for each tree, and never kept in an image."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from patchwarden.environment.node.package import Package
from patchwarden.environment.node.scripts import Step, steps

_CHECKERS = re.compile(
    r".*lint.*|standard|semistandard|ts-standard|xo|prettier|biome|dprint|jshint|jscs|tsd|attw|flow"
    r"|tstyche|knip|depcheck|cspell|size-limit|report|check-coverage|codecov|coveralls|echo|exit"
    r"|husky|lefthook|simple-git-hooks|patch-package|is-ci|playwright|cypress|karma"
)
_CHECKING_SCRIPT = re.compile(r"lint|format|prettier|style|type-?check|check-?types|audit|docs")
_COMPILERS = re.compile(
    r"tsc|tsup|tsdown|tshy|babel|swc|rollup|webpack|esbuild|vite|unbuild|coffee|microbundle"
)
_SCRIPT_FILE = re.compile(r"\.[cm]?[jt]sx?$")
_TEST_FILE = re.compile(r"(^|[/._-])(tests?|specs?)(__)?[/._-]")
_MOST_READ = 100


def needed(before_tests: Iterable[Step]) -> list[str]:
    """Return commands for the steps that are not mere checks.

    Only a compiler's failure counts. Any other step may want what no container has.
    """
    return [
        step.shell() if _COMPILERS.fullmatch(step.program) else f"{{ {step.shell()} || true; }}"
        for step in before_tests
        if not _CHECKERS.fullmatch(step.program)
        and not any(map(_CHECKING_SCRIPT.search, step.scripts))
        and "--noEmit" not in step.words
        and not step.spans_workspaces
    ]


def implied(package: Package, tested: list[Package]) -> list[str]:
    """Return the builds that no test script asks for, though the tests load what they make."""
    everything = {each.project.root: each for each in (package.top, *package.top.members)}
    used = {name for each in everything.values() for name in each.dependencies}
    under_test = {each.project.root for each in tested}
    commands = []
    for each in _dependencies_first(list(everything.values())):
        scripts = ["postinstall", "prepare"]
        folders = _output_folders(each)
        is_tested = each.project.root in under_test
        if folders and (each.name in used or (is_tested and _tests_load(each, folders))):
            scripts.append("build")
        elif folders or not is_tested:
            # Then `prepare` most likely makes what is published, which no test loads.
            scripts.remove("prepare")
        found = [step for script in scripts for step in steps(each, script)]
        where = each.folder_from(package)
        commands += needed(replace(s, folder=posixpath.join(where, s.folder)) for s in found)
    return commands


def scripts_with_tests(package: Package) -> Iterator[str]:
    """Yield the text of some test files."""
    paths = [p for p in package.project.files if _SCRIPT_FILE.search(p) and _TEST_FILE.search(p)]
    return map(package.project.text, paths[:_MOST_READ])


def _output_folders(package: Package) -> set[str]:
    """Return the top folders of the package's entry points, where Git does not have them."""
    fields = str([package.data.get(field) for field in ("main", "module", "exports", "bin")])
    folders = set(re.findall(r"'(?:\./)?([\w-]+)/[^']*'(?!:)", fields))
    return folders - {path.partition("/")[0] for path in package.project.files}


def _tests_load(package: Package, folders: set[str]) -> bool:
    outputs = "|".join(map(re.escape, folders))
    own = re.escape(package.name or "..")
    mention = re.compile(rf"""["'`]((\.\./)*\.\./?["'`]|{own}["'`/]|[./]*({outputs})["'`/])""")
    return any(map(mention.search, scripts_with_tests(package)))


def _dependencies_first(packages: list[Package]) -> list[Package]:
    by_name = {package.name: package for package in packages}
    graph = {
        package: [by_name[n] for n in package.dependencies if by_name.get(n, package) != package]
        for package in packages
    }
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError:
        return packages
