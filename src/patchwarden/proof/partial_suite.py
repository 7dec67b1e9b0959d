"""Where the configuration narrows the suite, no claim is made for the rest of it."""

import re
from pathlib import PurePosixPath

from patchwarden.proof.trial import Trial, listed
from patchwarden.records.finding import Finding
from patchwarden.records.settings.layout import matches

RULE = "partial-suite"

_CHOOSES = re.compile(
    # pytest
    r"(?<!\S)(-[km]|--(deselect|ignore|ignore-glob)\b|[^\s:]+\.py::"
    # Go
    r"|--?(test\.)?(run|skip)[= ](?!-)|--?(test\.)?short\b"
    # Jest, Vitest, Mocha and node:test
    r"|-[tgf][= ]|--(f?grep|exclude|shard|project|selectProjects|ignoreProjects|filter|test-only)\b"
    r"|--test-?(name|skip|path-?(ignore)?)-?patterns?\b)",
    re.IGNORECASE,
)
_TEST_FILES = ("test_*", "*_test.*", "*_tests.*", "*_spec.*", "*.test.*", "*.spec.*")
_NOT_TESTS = ("testdata/", "fixtures/", "__fixtures__/", "node_modules/", "vendor/")


def warn_if_partial(trial: Trial) -> bool:
    environment = trial.grounds.settings.environment
    given = {
        "environment.args": " ".join(environment.args),
        "environment.command": environment.command or "",
        "environment.env": " ".join(
            value
            for name, value in environment.env.items()
            if name in ("PYTEST_ADDOPTS", "GOFLAGS")
        ),
    }
    given = {name: text for name, text in given.items() if text}
    choosing = [name for name, text in given.items() if chooses(text)]
    left_out = _left_out(trial) if given else []
    if not choosing and not left_out:
        return False
    ran = len(trial.grounds.baseline().cases)
    message = (
        f"With {listed(choosing or given)} as it is, only part of the suite ran: {ran} of its "
    )
    message += f"tests, and none in {listed(left_out)}." if left_out else "tests."
    remedy = "Run the rest yourself, or wait for your own CI."
    trial.findings.append(Finding(rule=RULE, severity="warning", message=message, remedy=remedy))
    return True


def chooses(words: str) -> bool:
    """Say whether a runner's arguments pick tests by name, mark or pattern."""
    return bool(
        _CHOOSES.search(re.sub(r"(python[\d.]*|coverage run) -m|(rm|make|mvn) -f", "", words))
    )


def _left_out(trial: Trial) -> list[str]:
    """Return the test files that the runner never met, of a kind that it does run."""
    baseline, settings = trial.grounds.baseline(), trial.grounds.settings
    unloaded = (*baseline.load_failures, *baseline.skipped_files)
    met = {case.file for case in baseline.cases} | {failure.file for failure in unloaded}
    if "" in met:
        return []
    kinds = {PurePosixPath(file).suffix for file in met}
    ran = [PurePosixPath(file).parent for file in met]
    return [
        path
        for path in trial.grounds.repository.files(trial.candidate.base.tree)
        if (file := PurePosixPath(path)).suffix in kinds
        and path not in met
        and file.is_relative_to(settings.environment.root or ".")
        and settings.layout.role(path) == "test"
        and not matches(_NOT_TESTS, path)
        # Mocha and tape go by the folder, and not by the name.
        and (matches(_TEST_FILES, file.name) or (file.parent in ran and _has_tests(trial, path)))
    ]


def _has_tests(trial: Trial, path: str) -> bool:
    content = trial.grounds.repository.read(trial.candidate.base.tree, path) or b""
    return bool(re.search(rb"(?m)^(describe|it|test)\(", content))
