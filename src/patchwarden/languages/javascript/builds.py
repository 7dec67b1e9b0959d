"""What must be built before the tests. It is built for each tree, and never kept in an image."""

import re
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from patchwarden.languages.javascript.package import Package, Step, steps
from patchwarden.languages.suite import STEP_FAILED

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
_RUNNER_CONFIG = re.compile(r"(vitest|jest)\.config\.\w+")
_MOST_READ = 100


def needed(before_tests: Iterable[Step]) -> list[str]:
    """Return commands for the steps that are not mere checks.

    Only a compiler's failure counts. Any other step may want what no container has.
    """
    return [
        step.shell() if _COMPILERS.fullmatch(step.program) else _tried(step)
        for step in before_tests
        if _builds(step)
    ]


def implied(package: Package, tested: list[Package], asked: list[Step]) -> dict[str, list[str]]:
    """Return, by folder, the builds that no test script asks for, though tests need them.

    If one fails, so do the tests that need it.
    """
    everything = {each.project.root: each for each in (package.top, *package.top.members)}
    used = {name for each in everything.values() for name in each.dependencies}
    under_test = {each.project.root for each in tested}
    done = {(step.folder, step.words) for step in asked}
    commands = {}
    for each in dependencies_first(list(everything.values())):
        scripts = ["postinstall", "prepare"]
        outputs = _outputs(each)
        is_tested = each.project.root in under_test
        if outputs and (each.name in used or (is_tested and _tests_load(each, outputs))):
            scripts.append("build")
        elif outputs or not is_tested:
            # Then `prepare` most likely makes what is published, which no test loads.
            scripts.remove("prepare")
        found = [s.within(each.folder_from(package)) for name in scripts for s in steps(each, name)]
        due = (_tried(s) for s in found if _builds(s) and (s.folder, s.words) not in done)
        commands[each.project.root] = list(dict.fromkeys(due))
    return commands


def scripts_with_tests(package: Package) -> Iterator[str]:
    """Yield the text of some test files."""
    return map(package.project.text, files_of_tests(package)[:_MOST_READ])


def files_of_tests(package: Package) -> list[str]:
    """Return the scripts that are tests by their name or their place."""
    return [p for p in package.project.files if _SCRIPT_FILE.search(p) and _TEST_FILE.search(p)]


def _builds(step: Step) -> bool:
    return not (
        _CHECKERS.fullmatch(step.program)
        or any(map(_CHECKING_SCRIPT.search, step.scripts))
        or "--noEmit" in step.words
        or step.spans_workspaces
    )


def _tried(step: Step) -> str:
    return f"{{ {step.shell()} || echo {STEP_FAILED}; }}"


def _outputs(package: Package) -> set[str]:
    """Return how the paths of the package's entry points begin, where Git does not have them."""
    fields = str([package.data.get(field) for field in ("main", "module", "exports", "bin")])
    names = set(re.findall(r"'(?:\./)?([\w-]+)[^']*'(?!:)", fields))
    return names - {re.split("[./]", path)[0] for path in package.project.files}


def _tests_load(package: Package, outputs: set[str]) -> bool:
    built = "|".join(outputs)
    own = re.escape(package.name if package.name and not _is_aliased(package, built) else "..")
    mention = re.compile(rf"""["'`]((\.\./)*\.\./?["'`]|{own}["'`/]|[./]*({built})["'`./])""")
    return any(map(mention.search, scripts_with_tests(package)))


def _is_aliased(package: Package, built: str) -> bool:
    """Say whether the runner takes the package's own name to mean its sources."""
    configs = filter(_RUNNER_CONFIG.fullmatch, package.project.files)
    lines = [line for path in configs for line in package.project.text(path).splitlines()]
    named = [line for line in lines if re.search(rf"(?<![\w-]){re.escape(package.name)}\b", line)]
    return any(re.search(r"\bsrc\b", line) for line in named) and not any(
        re.search(rf"\b({built})\b", line) for line in named
    )


def dependencies_first(packages: list[Package]) -> list[Package]:
    """Put packages in an order in which they can be built."""
    by_name = {package.name: package for package in packages}
    graph = {
        package: [by_name[n] for n in package.dependencies if by_name.get(n, package) != package]
        for package in packages
    }
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError:
        return packages
