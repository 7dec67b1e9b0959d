"""Telling a test runner's command from others, and keeping only the flags that suit a proof."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal

from patchwarden.languages.javascript.package import Step, program_of
from patchwarden.languages.shell import ShellWords, unquoted
from patchwarden.records.base import Record

RunnerName = Literal["vitest", "jest", "mocha", "tape", "node:test"]

_FAMILIES: dict[str, RunnerName] = {
    "vitest": "vitest",
    "jest": "jest",
    "mocha": "mocha",
    "ts-mocha": "mocha",
}
_AROUND_JEST = ("react-scripts", "craco", "react-app-rewired")

# Coverage, watching, stopping early, rewriting snapshots, choosing by Git, and reporters.
_DROPPED = {
    "jest": r"--(no-)?(coverage|collect-?[cC]overage|watch|watchAll|json|ci|forceExit|runInBand"
    r"|updateSnapshot|onlyChanged|passWithNoTests)|-[uoi]",
    "vitest": r"run|watch|dev|--(no-)?(coverage[\w.]*|watch|run|ui|update|changed|typecheck[\w.]*"
    r"|passWithNoTests)|-[uw]",
    "mocha": r"--|--(watch|bail|parallel)|-[wbp]",
}
_DROPPED_WITH_VALUE = {
    "jest": r"--(bail|reporters|outputFile|coverage\w+|collectCoverageFrom|changedSince)|-b",
    "vitest": r"--(bail|reporter|outputFile[\w.]*|coverage\.\w+)",
    "mocha": r"--(watch-\w+|jobs|reporter|reporter-options?)|-[jRO]",
}
_NODE_VALUED = re.compile(
    r"-[rC]|--(require|import|(experimental-)?loader|conditions|env-file(-if-exists)?"
    r"|disable-warning|test-(timeout|concurrency|(name|skip)-pattern|reporter(-destination)?"
    r"|coverage-\w+|shard))"
)
_NODE_DROPPED = re.compile(
    r"--(test|watch.*|experimental-test-coverage|(experimental-)?test-(reporter.*|coverage-.*"
    r"|update-snapshots|shard|isolation.*))"
)
_OTHERS_VALUED = re.compile(r"-[rpiRtjc]|--(require|pattern|ignore|reporter|timeout|concurrency)")
_TEST_PATH = re.compile(r"(^|[/._-])(tests?|specs?)([/._-]|$)")

_SCRIPT = "{js,cjs,mjs}"
_NODE_PATTERNS = (
    f"'**/{{*.test,*-test,*_test,test-*,test}}.{_SCRIPT}'",
    f"'**/test/**/*.{_SCRIPT}'",
)


class RunnerCall(Record):
    """One call of a runner.

    For tape and node:test, which run a process for each file, the words are Node's flags, `--`,
    and the files' patterns.
    """

    runner: RunnerName
    step: Step
    one_process: bool = False
    """The project loads all these files into one process, where they can disturb each other."""
    forces_exit: bool = False
    """The project ends its runner right after the last test."""


def suite_of(step: Step, dependencies: Collection[str]) -> RunnerCall | None:
    """Return the suite that a command runs, if it calls a test runner."""
    words, program = step.words, step.program
    if program in _AROUND_JEST and words[1:2] == ("test",):
        return _whole("jest", step, 2)
    # The runner may come after another program that starts it: `node --flag path/to/jest.js`.
    starts_another = program in ("node", "tsx", "ts-node", "babel-node", "dotenv")
    for index, word in enumerate(words if starts_another else words[:1]):
        if runner := _FAMILIES.get(program_of(word)):
            return None if "runner" in words else _whole(runner, step, index + 1)
    if program in ("node", "tsx") and "--test" in words:
        return _node(step, "node:test")
    if program in ("tape", "tap", "borp"):
        return _by_file(
            step, "tape" if program != "borp" and "tape" in dependencies else "node:test"
        )
    return None


def script_suite(step: Step, dependencies: Collection[str]) -> RunnerCall | None:
    """Return the suite for a command that only runs a test file: `node test/index.js`."""
    if _FAMILIES.keys() & dependencies:
        # Then such a file most likely starts that runner.
        return None
    files = [word for flag, word in _parsed(step.words[1:], _NODE_VALUED) if not flag]
    if step.program in ("node", "tsx") and files and _TEST_PATH.search(unquoted(files[0])):
        return _node(step, "tape" if "tape" in dependencies else "node:test")
    return None


def _whole(runner: RunnerName, step: Step, start: int) -> RunnerCall:
    kept, rest = list(step.words[:start]), list(step.words[start:])
    while rest:
        word = rest.pop(0)
        flag, equals, _ = word.partition("=")
        if re.fullmatch(_DROPPED_WITH_VALUE[runner], flag):
            # Only a number can be the value of --bail, which may also stand alone.
            value = r"\d+" if flag in ("--bail", "-b") else r"[^-].*"
            if not equals and rest and re.fullmatch(value, rest[0]):
                rest.pop(0)
        elif re.fullmatch(_DROPPED[runner], flag):
            if not equals and rest and rest[0] in ("true", "false"):
                rest.pop(0)
        else:
            kept.append(word)
    forced = "--forceExit" in step.words
    return RunnerCall(runner=runner, step=replace(step, words=tuple(kept)), forces_exit=forced)


def _node(step: Step, runner: RunnerName) -> RunnerCall:
    parsed = list(_parsed(step.words[1:], _NODE_VALUED))
    flags = [text for flag, text in parsed if flag and not _NODE_DROPPED.fullmatch(flag)]
    if step.program == "tsx":
        flags.insert(0, "--import=tsx")
    patterns = [text for flag, text in parsed if not flag] or [
        pattern.replace(_SCRIPT, "{js,cjs,mjs,ts,cts,mts}") for pattern in _NODE_PATTERNS
    ]
    return RunnerCall(runner=runner, step=replace(step, words=(*flags, "--", *patterns)))


def _by_file(step: Step, runner: RunnerName) -> RunnerCall:
    """For front ends whose test files each run under plain Node.js as well."""
    flags, patterns = [], []
    for flag, text in _parsed(step.words[1:], _OTHERS_VALUED):
        if flag in ("-r", "--require", "--import") and step.program == "tape":
            flags.append(text)
        elif flag in ("", "-p", "--pattern") and text != "run":
            patterns.append(text.partition("=")[2] if flag else text)
    usual = [f"'**/*.test.{_SCRIPT}'"] if step.program == "borp" else _NODE_PATTERNS
    words = (*flags, "--", *(patterns or usual))
    return RunnerCall(
        runner=runner, step=replace(step, words=words), one_process=step.program == "tape"
    )


def _parsed(words: ShellWords, valued: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """Yield each flag's name with `flag=value`, and "" with each other word."""
    rest = (word for word in words if word != "--")
    for word in rest:
        if valued.fullmatch(word):
            name = {"-r": "--require", "-C": "--conditions"}.get(word, word)
            yield word, f"{name}={next(rest, '')}"
        else:
            yield word.partition("=")[0] if word.startswith("-") else "", word
