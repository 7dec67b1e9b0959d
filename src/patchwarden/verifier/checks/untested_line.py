"""Which changed lines and branches the tests run, by the markers in runs that the proof makes.

The answer is advice. It comes from the patch's own process, so nothing may be accepted on it.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import wait
from itertools import groupby
from threading import TIMEOUT_MAX
from typing import NamedTuple

from patchwarden.errors import Cancelled, PatchwardenError
from patchwarden.host.path_rules import matches
from patchwarden.records.finding import Finding
from patchwarden.records.suite import Selection, SuiteRun
from patchwarden.verifier.checks.marked_suite import OldTests
from patchwarden.verifier.checks.related import SHOWCASE
from patchwarden.verifier.coverage import LinesRun, Point
from patchwarden.verifier.verification import Verification, listed

RULE = "untested-line"

_MOST_PLACES = 6
"""GitHub shows ten notices for a step, and other notes need some."""
_NEXT_TO_NONE = 0.2
_WORTH_A_TEST = 3
"""So many lines, in a patch that claims to have no test of its own."""
_SHARE_OF_TIME = 0.5
"""Of what is left of the budget. The rest must still deliver the patch."""
_MUTE = "no test loads that code, or only where markers cannot record"
_DISTURBED = "the patch's tests could not be run on a copy with markers"
_REMEDY = "Read this with care, or add a test that runs it."


class _Gap(NamedTuple):
    """Changed lines in a row, and what the tests leave out of them."""

    path: str
    first: int
    last: int
    what: str
    """Completes "No test ...", with `{}` for the place."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


def report_untested(
    verification: Verification, new: LinesRun | None, old: OldTests, delivered: SuiteRun
) -> LinesRun:
    """Show the changed code that no test runs. `new` is from the repeats, if the proof made any."""
    marking, has_red = verification.marking, new is not None
    by_old = old.copy.ran([old.run]) if old.copy else None
    if new is None and by_old is not None and not marking.points <= by_old:
        new = _run_own_tests(verification, old.run, delivered)
    by_new = new.new if new else None
    paths = {point.path for point in marking.points}
    mute = paths & old.copy.mute([old.run]) if old.copy else paths
    mute &= new.mute if new and by_new is not None else paths
    unmeasured = marking.unmeasured | dict.fromkeys(sorted(mute), _MUTE)
    if by_new is None and (new or by_old is None):
        unmeasured |= dict.fromkeys(sorted(paths), old.fault or _DISTURBED)
    points = frozenset(point for point in marking.points if point.path not in unmeasured)
    passed = old.run.ids("passed") if old.copy else set()
    lines = LinesRun(
        points, by_new, by_old, unmeasured, frozenset(passed).union(new.tests if new else ())
    )
    is_all = not _unheard(verification.baseline(), delivered, lines.tests)
    verification.findings.extend(findings_of(lines, has_red, is_all))
    return lines


def _unheard(baseline: SuiteRun, delivered: SuiteRun, heard: Collection[str]) -> set[str]:
    """Return the old tests that pass with the patch, but did not where markers listened."""
    return (baseline.ids("passed") & delivered.ids("passed")).difference(heard)


def _run_own_tests(
    verification: Verification, old: SuiteRun, delivered: SuiteRun
) -> LinesRun | None:
    """With no red test there are no repeats, so the patch's tests get a run for their markers."""
    changed = {change.path for change in verification.part("test")}
    before = Counter(case.group for case in old.cases if case.status == "passed")
    passing = [case for case in delivered.cases if case.status == "passed"]
    gained = Counter(case.group for case in passing) - before
    files = {case.file for case in passing if case.file in changed or case.group in gained}
    if not (changed and files):
        return None

    def run() -> LinesRun:
        copy = verification.marking.copy_of(verification.candidate.tree, files)
        selection = Selection(files=() if "" in files else tuple(sorted(files)), canaries=False)
        (done,) = verification.runner.test(copy.tree, [copy.recording(selection)])
        lost = Counter(case.group for case in passing if case.file in files)
        lost -= Counter(case.group for case in done.cases if case.status == "passed")
        tests, mute = frozenset(done.ids("passed")), copy.mute([done])
        return LinesRun() if lost else LinesRun(new=copy.ran([done]), tests=tests, mute=mute)

    pending = verification.start(run)
    seconds = verification.scope.deadline.remaining() * _SHARE_OF_TIME
    try:
        return pending.result() if wait([pending], min(seconds, TIMEOUT_MAX)).done else LinesRun()
    except Cancelled:
        raise
    except PatchwardenError:
        # The patch has met every obligation, and advice must not undo that.
        return LinesRun()


def findings_of(lines: LinesRun, has_red: bool, is_all: bool) -> Iterator[Finding]:
    """Warn if the tests miss the change as a whole, and note each place that none runs.

    Unless `is_all`, some of the base's tests may run more than is known.
    """
    ran = (lines.new or frozenset()) | (lines.old or frozenset())
    if warning := _warning(lines, ran, has_red):
        yield warning
    who = "No test" if is_all else "No new test"
    gaps = list(_gaps(lines.points, ran))
    # Whole lines say more than a side of a condition, and many more than one.
    by_weight = sorted(gaps, key=lambda gap: (gap.what != "runs {}", gap.first - gap.last))
    shown, rest = sorted(by_weight[:_MOST_PLACES]), sorted(by_weight[_MOST_PLACES:])
    for gap in shown:
        yield _note(f"{who} {gap.what.format(gap.place)}.", gap)
    if rest:
        places = listed((gap.place for gap in rest), 20)
        yield _note(f"Tests also miss some or all of {places}.", rest[0])
    for reason in dict.fromkeys(lines.unmeasured.values()):
        paths = listed(path for path, why in lines.unmeasured.items() if why == reason)
        message = f"Which changed lines the tests run was not measured for {paths}: {reason}."
        yield Finding(rule=RULE, severity="note", message=message)


def _warning(lines: LinesRun, ran: Collection[Point], has_red: bool) -> Finding | None:
    """What only runs as a file is loaded does not count: any import would do that."""
    paths = {path for path in {p.path for p in lines.points} if not matches(SHOWCASE, path)}
    inside = {point for point in lines.points if point.kind == "body" and point.path in paths}
    total, by_any = _lines(inside), _lines(inside.intersection(ran))
    by_new = _lines(inside.intersection(lines.new or ()))
    if has_red and total and not by_new:
        what = "The new tests run none of the changed lines"
    elif has_red and total and by_new <= total * _NEXT_TO_NONE and by_any < total / 2:
        what = f"The new tests run only {by_new} of the {total} changed lines"
    elif total >= _WORTH_A_TEST and not by_any:
        what = f"No test runs any of the {total} changed lines"
    else:
        return None
    first = min(inside.difference(lines.new or ()))
    return Finding(
        rule=RULE,
        severity="warning",
        message=f"{what} in the functions of {listed({point.path for point in inside})}.",
        path=first.path,
        line=first.line,
        remedy="Check that a test calls the changed code, and no mock or copy of it.",
    )


def _lines(points: Iterable[Point]) -> int:
    return len({(point.path, point.line) for point in points})


def _gaps(points: Iterable[Point], ran: Collection[Point]) -> Iterator[_Gap]:
    gap = None
    for (path, line), here in groupby(sorted(points), lambda point: (point.path, point.line)):
        what = _left_out(list(here), ran)
        # A bracket or a remark between two lines does not part them.
        if (
            gap
            and (gap.path, gap.what) == (path, what)
            and what == "runs {}"
            and line - gap.last <= 3
        ):
            gap = gap._replace(last=line)
            continue
        if gap:
            yield gap
        gap = _Gap(path, line, line, what) if what else None
    if gap:
        yield gap


def _left_out(points: Sequence[Point], ran: Collection[Point]) -> str:
    missed = [point.kind for point in points if point not in ran]
    if len(missed) == len(points):
        return "runs {}"
    if {"top", "body"}.intersection(missed):
        return "runs all of {}"
    return f"makes the condition at {{}} {' or '.join(dict.fromkeys(missed))}" if missed else ""


def _note(message: str, gap: _Gap) -> Finding:
    return Finding(
        rule=RULE, severity="note", message=message, path=gap.path, line=gap.first, remedy=_REMEDY
    )
