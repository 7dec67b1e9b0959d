"""Test runs: what the proof asks of an environment, and what it gets back."""

from typing import Literal

from patchwarden.records.base import Record

Ending = Literal["finished", "timed_out", "out_of_memory", "output_limit", "unfinished", "forged"]
"""How a run ended.

"unfinished": it crashed or left early, so that the report is missing, cut short or at odds with the
exit status. "forged": a canary came back wrong. Only a "finished" run shows that anything passed.
"""


class Environment(Record):
    """A prepared image, and how it came about."""

    ecosystem: str
    runner: str
    base_image: str
    """The name that was asked for."""
    base_digest: str
    """Its registry digest if it has one, or else the engine's image id."""
    image: str
    """The id of the prepared image."""
    key: str
    """A digest of all that a run's results depend on, apart from the tree and the limits."""
    command: str
    """How a person would run the suite."""


class Selection(Record):
    """What to run, in one fresh process. With no files and no ids, the whole suite."""

    files: tuple[str, ...] = ()
    """Paths from the top of the repository. Those that hold no tests are passed over."""
    ids: tuple[str, ...] = ()
    """If given, only these tests run; `files` then holds their files. Unknown ids are ignored."""
    subtests: bool = False
    """Whether a test that is chosen by id also reports the subtests that it starts."""
    canaries: bool = True
    """A canary that must fail masks the runner's exit status. Without any, that status counts."""
    marks: int = 0
    """How many slots the markers in the tree have (see languages/markers.py)."""


class CaseResult(Record):
    """How one test came out."""

    id: str
    """Unique in its run, and the same however the test was selected."""
    file: str
    """From the top of the repository; empty if the runner does not say."""
    group: str
    """The id without its parameters, shared by the rows of one test."""
    status: Literal["passed", "failed", "skipped"]
    """An error in set-up or tear-down is "failed"; an expected failure is "skipped"."""
    missing_name: bool = False
    """It failed only because a module, or a name in one, does not exist."""
    message: str = ""
    """The failure, or the reason for a skip, in at most a few hundred characters."""
    deliberate: bool = False
    """It is skipped, or expected to fail, wherever it runs; or it passed, but was free to fail.

    Few runners say so.
    """


class LoadFailure(Record):
    """A test file that could not be imported or compiled."""

    file: str
    message: str

    def covers(self, path: str) -> bool:
        """A build that fails goes by its project's folder."""
        return self.file == "." or f"{path}/".startswith(f"{self.file}/")


class ExitFailure(Record):
    """The runner failed, though no test did: in a global teardown, say."""

    place: str
    """A package or a test file, or "." for the whole run."""
    message: str


class SuiteRun(Record):
    """One process's results, without the canaries."""

    ending: Ending
    detail: str = ""
    """Why it did not finish, or found no test, in a sentence."""
    cases: tuple[CaseResult, ...] = ()
    load_failures: tuple[LoadFailure, ...] = ()
    """These do not keep a run from being "finished", even when they stop the runner."""
    skipped_files: tuple[LoadFailure, ...] = ()
    """Those that skipped themselves while loading, so that their tests are not known."""
    exit_failures: tuple[ExitFailure, ...] = ()
    """Looked for only in a run without canaries."""
    canaries: bool = False
    """Whether canaries ran and came back right."""
    marks: tuple[int, ...] = ()
    """The slots of the markers that ran. The tests can write these as they like."""
    output: str = ""
    """The end of what it printed."""
    seconds: float = 0.0

    def ids(self, status: str) -> set[str]:
        return {case.id for case in self.cases if case.status == status}


class Command(Record):
    """A program to run in a tree. This is all that a container learns of a probe."""

    argv: tuple[str, ...]
    files: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    """They appear under /probe."""
    stdin: str = ""


class CommandRun(Record):
    """How a `Command` ended, and what it printed."""

    ending: Ending
    exit_code: int | None
    stdout: str
    stderr: str
