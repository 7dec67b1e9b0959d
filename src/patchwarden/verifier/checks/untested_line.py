"""Which changed lines the tests run, from one more run of the suite on a copy with markers.

The answer is advice. It comes from the patch's own process, so nothing may be accepted on it.
"""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from itertools import groupby
from threading import TIMEOUT_MAX
from typing import Literal

from patchwarden.errors import Cancelled, OutOfTime, PatchwardenError
from patchwarden.host.repository import EXECUTABLE, FILE, Entry
from patchwarden.languages.markers import MarkedFile, mark
from patchwarden.languages.roles import inline_lines
from patchwarden.languages.table import edit_of, is_code, language_of
from patchwarden.records.finding import Finding
from patchwarden.records.suite import Selection, SuiteRun
from patchwarden.verifier.checks.completion import ENDINGS
from patchwarden.verifier.verification import Verification, listed

RULE = "untested-line"

_MOST_RANGES = 30
_SHARE_OF_TIME = 0.5
"""Of what is left of the budget. The rest must still deliver the patch."""
_NO_TIME = "too little time was left"

Reach = Literal["all", "part", "none"]
"""How much of a line ran. One line can hold several statements, as in `if (x) return`."""


@dataclass(frozen=True)
class LinesRun:
    """What the tests ran of the patch's source."""

    lines: Mapping[str, Mapping[int, Reach]] = field(default_factory=dict)
    """By path and line of the candidate. A changed line that cannot run is left out."""
    unmeasured: Mapping[str, str] = field(default_factory=dict)
    """For the changed code of which nothing is known, the reason."""


def note_untested_lines(verification: Verification, delivered: SuiteRun) -> None:
    """List the changed lines that no test runs. Call it last, so that it crowds no other run."""
    pending = changed_lines_run(verification, delivered)
    seconds = verification.scope.deadline.remaining() * _SHARE_OF_TIME
    if wait([pending], min(seconds, TIMEOUT_MAX)).done:
        verification.findings.extend(_findings(pending.result()))
    else:
        verification.findings.append(_not_measured("the patch", _NO_TIME))


def changed_lines_run(verification: Verification, delivered: SuiteRun) -> Future[LinesRun]:
    """Start measuring. `delivered` is the whole suite on the candidate, without canaries."""

    def measure() -> LinesRun:
        try:
            return _measure(verification, delivered)
        except Cancelled:
            raise
        except PatchwardenError as error:
            paths = (change.path for change in verification.part("source") if is_code(change.path))
            reason = _NO_TIME if isinstance(error, OutOfTime) else error.message.rstrip(".")
            return LinesRun(unmeasured=dict.fromkeys(paths, reason))

    return verification.start(measure)


def _measure(verification: Verification, delivered: SuiteRun) -> LinesRun:
    copy, unmeasured = _Copy(verification), {}
    for path, content, lines in _changed_code(verification):
        if not language_of(path).coverage:
            unmeasured[path] = "that language is not supported"
        elif not (file := copy.marked(path, content, lines)):
            unmeasured[path] = "the code could not be parsed"
        elif file.lines:
            copy.files[path] = file
    changed = dict(copy.files)
    languages = {language_of(path).name for path in changed}
    tested = {name for name in sorted(languages) if copy.add_control(name, delivered)}
    run = copy.run() if tested else delivered
    fault, marks = _fault(delivered, run), set(run.marks)
    heard = {language_of(p).name for p, file in copy.files.items() if marks & set(file.slots)}
    found: dict[str, dict[int, Reach]] = {}
    for path, file in changed.items():
        language = language_of(path).name
        if language not in tested:
            unmeasured[path] = "no passing test is known to be in that language"
        elif fault or language not in heard:
            unmeasured[path] = fault or "the markers could record nothing where these tests run"
        else:
            found[path] = {
                line: "all" if slots <= marks else "part" if slots & marks else "none"
                for line, slots in file.lines.items()
            }
    return LinesRun(found, unmeasured)


def _changed_code(verification: Verification) -> Iterator[tuple[str, bytes, set[int]]]:
    """Yield each source file with the lines that the patch adds, other than for layout."""
    repository, budget = verification.repository, verification.scope.deadline
    deadline = budget.child(budget.remaining() * _SHARE_OF_TIME)
    changes = [change for change in verification.part("source") if is_code(change.path)]
    # A file that moved is compared with what it was.
    gone = {posixpath.basename(c.path): c.old for c in changes if c.old and not c.new}
    origins = {
        key: old for path, old in gone.items() for key in (posixpath.basename(path), old.blob)
    }
    for change in changes:
        deadline.check()
        path, markers = change.path, language_of(change.path).coverage
        new = repository.files(verification.candidate.tree).get(path)
        if not new or new.mode not in (FILE, EXECUTABLE):
            continue
        if markers and path.endswith(markers.declarations):
            continue
        old = change.old or origins.get(new.blob) or origins.get(posixpath.basename(path))
        blobs = (old.blob if old else repository.store(b""), new.blob)
        (before, after), hunks = repository.blobs(blobs), repository.hunks(*blobs)
        inert = edit_of(path, before, after).inert(hunks)
        added = (span for (_, span), idle in zip(hunks, inert, strict=True) if not idle)
        lines = {line + 1 for span in added for line in range(span.start, span.stop)}
        if lines := lines - inline_lines(path, after):
            yield path, after, lines


@dataclass
class _Copy:
    """The candidate, with markers in some of its files."""

    verification: Verification
    files: dict[str, MarkedFile] = field(default_factory=dict)

    @property
    def slots(self) -> int:
        return sum(len(file.slots) for file in self.files.values())

    def marked(self, path: str, content: bytes, lines: set[int]) -> MarkedFile | None:
        markers, suffix = language_of(path).coverage, posixpath.splitext(path)[1]
        return mark(markers, suffix, content, lines, self.slots) if markers else None

    def add_control(self, language: str, delivered: SuiteRun) -> bool:
        """Mark a test file that is known to load, to tell "nothing ran" from "nothing records"."""
        repository = self.verification.repository
        entries = repository.files(self.verification.candidate.tree)
        passing = {case.file for case in delivered.cases if case.status == "passed"}
        paths = [path for path in passing & entries.keys() if language_of(path).name == language]
        for path in sorted(paths, key=lambda path: (entries[path].size, path))[:3]:
            content = repository.blob(entries[path].blob)
            if file := self.files.get(path) or self.marked(path, content, set()):
                self.files[path] = file
                return True
        return False

    def run(self) -> SuiteRun:
        repository, tree = self.verification.repository, self.verification.candidate.tree
        self.verification.scope.report("Finding the changed lines that no test runs")
        edits = {
            path: Entry(repository.files(tree)[path].mode, repository.store(file.content))
            for path, file in self.files.items()
        }
        selection = Selection(canaries=False, marks=self.slots)
        return self.verification.runner.test(repository.edit(tree, edits), [selection])[0]


def _fault(delivered: SuiteRun, run: SuiteRun) -> str:
    """Say why a run cannot speak for the suite: a test that stops early leaves lines unrun."""
    if run.ending != "finished":
        return f"on a copy with markers, the suite {ENDINGS[run.ending][1]}"
    before, after = (
        Counter(case.group for case in each.cases if case.status == "passed")
        for each in (delivered, run)
    )
    lost = before - after
    return f"on a copy with markers, these do not pass: {listed(lost, 3)}" if lost else ""


def _findings(found: LinesRun) -> Iterator[Finding]:
    for path, lines in found.lines.items():
        missed = [line for line, reach in lines.items() if reach != "all"]
        sentences = [
            f"{words} {path}:{ranges}."
            for reach, words in (("none", "No test runs"), ("part", "Tests run only part of"))
            if (ranges := _ranges(lines, reach))
        ]
        if missed:
            remedy = "Read these lines with care, or add a test that runs them."
            message = " ".join(sentences)
            yield Finding(
                rule=RULE,
                severity="note",
                message=message,
                path=path,
                line=missed[0],
                remedy=remedy,
            )
    for reason in dict.fromkeys(found.unmeasured.values()):
        paths = (path for path, why in found.unmeasured.items() if why == reason)
        yield _not_measured(listed(paths), reason)


def _not_measured(what: str, reason: str) -> Finding:
    message = f"Which changed lines the tests run was not measured for {what}: {reason}."
    return Finding(rule=RULE, severity="note", message=message)


def _ranges(lines: Mapping[int, Reach], reach: str) -> str:
    """Write lines as in "3-5, 9". A range holds no line but those meant."""
    chosen = (line for line in lines if lines[line] == reach)
    runs = [[n for _, n in run] for _, run in groupby(enumerate(chosen), lambda p: p[1] - p[0])]
    shown = [f"{run[0]}-{run[-1]}" if run[1:] else f"{run[0]}" for run in runs[:_MOST_RANGES]]
    rest = sum(map(len, runs[_MOST_RANGES:]))
    return ", ".join(shown) + (f" and {rest} more lines" if rest else "")
