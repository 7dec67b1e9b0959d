"""Where the configuration or the budget narrows the suite, no claim is made for the rest of it."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from patchwarden.host.path_rules import matches
from patchwarden.languages.project import is_within
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.roles import role_of
from patchwarden.languages.table import any_of, language_of, runners
from patchwarden.records.finding import Finding
from patchwarden.sandbox.suite_runner import Extent
from patchwarden.verifier.verification import Verification, listed

RULE = "partial-suite"

_REMEDY = "Run the rest yourself, or wait for your own CI."
_CHOOSES = re.compile(rf"(?<!\S)({any_of(each.filters for each in runners())})", re.IGNORECASE)
_RUNNER = re.compile(rf"\b(?:{any_of(each.programs for each in runners())})(\s[^&;|]*)")
_OPTION_VARIABLES = [name for each in runners() for name in each.variables]
_TEST_FILES = ("test_*", "*_test.*", "*_tests.*", "*_spec.*", "*.test.*", "*.spec.*")
_NOT_TESTS = ("testdata/", "fixtures/", "__fixtures__/", "node_modules/", "vendor/")
_DEFINITIONS = any_of(each.test_definition for each in runners())
_DEFINES_A_TEST = re.compile(rf"(?m)^[ \t]*({_DEFINITIONS})".encode())


def warn_if_partial(verification: Verification) -> bool:
    """Say whether the settings leave tests out, and warn if they do."""
    settings, roots = verification.settings, {p.recipe.root or "." for p in verification.parts}
    tables = [("project", each) for each in settings.project if each.root in roots]
    given: dict[str, str] = {}
    for table, each in [("environment", settings.environment), *tables]:
        variables = (each.env[name] for name in _OPTION_VARIABLES if name in each.env)
        texts = {"args": each.args, "command": [each.command or ""], "env": variables}
        for key, words in texts.items():
            name = f"{table}.{key}"
            given[name] = " ".join([given.get(name, ""), *words]).strip()
    given = {name: text for name, text in given.items() if text}
    choosing = [name for name, text in given.items() if chooses(text, name.endswith("command"))]
    left_out = _left_out(verification) if given else []
    if not choosing and not left_out:
        return False
    ran = len(verification.baseline().cases)
    message = f"With {listed(choosing or given)} as it is, only part of the suite ran: {ran} of "
    message += f"its tests, and none in {listed(left_out)}." if left_out else "its tests."
    verification.warn(RULE, message, _REMEDY)
    return True


def beyond_the_budget(extents: Sequence[Extent]) -> list[Finding]:
    """Warn where only the tests nearest to the change stood for a suite."""
    if not (files := {file for extent in extents for file in extent.files}):
        return []
    message = (
        "The whole suite takes too long, so only the tests nearest to the change ran. They were "
        f"looked for in {listed(files, 10)}."
    )
    remedy = f"{_REMEDY} To run all, raise limits.test_seconds and limits.budget_seconds."
    return [Finding(rule=RULE, severity="warning", message=message, remedy=remedy)]


def too_many(dependants: Sequence[Recipe]) -> list[Finding]:
    """Warn of projects that depend on the change, and were too many to run."""
    names = listed(recipe.label for recipe in dependants)
    message = f"Too many projects depend on the change. These did not run: {names}."
    warning = Finding(rule=RULE, severity="warning", message=message, remedy=_REMEDY)
    return [warning] if dependants else []


def chooses(words: str, is_command: bool = False) -> bool:
    """Say whether a runner's arguments, or a whole command's, pick tests by name or mark."""
    return any(map(_CHOOSES.search, _RUNNER.findall(words) if is_command else [words]))


def _left_out(verification: Verification) -> list[str]:
    """Return the test files that the runner never met, of a kind that it does run."""
    baseline, settings = verification.baseline(), verification.settings
    files = verification.repository.files(verification.candidate.base.tree)
    tests = [
        PurePosixPath(path)
        for path in files
        if role_of(path, settings.layout) == "test" and not matches(_NOT_TESTS, path)
    ]
    unloaded = (*baseline.load_failures, *baseline.skipped_files)
    named = {case.file for case in baseline.cases} | {failure.file for failure in unloaded}
    # JUnit may name no file, but its class names hold the file's.
    words = {word for c in baseline.cases if not c.file for word in re.findall(r"\w+", c.id)}
    met = {file for file in tests if str(file) in named or file.stem in words}
    kinds, folders = {file.suffix for file in met}, {file.parent for file in met}
    running = [m.folder for part in verification.parts for m in part.recipe.under_test]
    others = [
        str(file)
        for file in tests
        if file.suffix in kinds
        and file not in met
        and any(is_within(str(file), folder) for folder in running)
        and (
            matches(_TEST_FILES, file.name)
            or (file.parent in folders and language_of(file.name).runners.runs_whole_folders)
        )
    ]
    contents = verification.repository.blobs([files[path].blob for path in others])
    return [p for p, text in zip(others, contents, strict=True) if _DEFINES_A_TEST.search(text)]
