"""Judging the report of run.sh."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from patchwarden.languages.places import TREE
from patchwarden.languages.rust.libtest import Result, results
from patchwarden.languages.rust.manifests import MANIFEST, join
from patchwarden.languages.rust.plan import WHOLE_PROGRAM, Plan, Step
from patchwarden.languages.suite import MESSAGE_CHARACTERS, Canaries, Unfinished, conclude
from patchwarden.records.suite import CaseResult, ExitFailure, LoadFailure, SuiteRun

MISSING_NAME = (
    r"error(?:\[E\d+\])?: (?:failed to resolve: )?(?:cannot find [a-z ,]+|could not find"
    r"|use of (?:undeclared|unresolved) [a-z ]+|unresolved imports?|no [a-z ,]+ named|no field"
    r"|(?:struct|variant) `[^`]+` has no field named|file not found for module"
    r"|(?:method|type|const)(?= `\w+` is not a member)) `(?:[\w#]+::)*(\w+)`"
)

_PLACED = re.compile(r"(?m)^(.+?\.rs):\d+:\d+: error.*")
_OVERFLOW = re.compile(r"(?m)^thread '(\S+)' .*has overflowed its stack$")
_EXAMPLE = re.compile(r"(.+?) - (.*?) ?\(line (\d{1,9})\)")
_GENERICS = re.compile(r"<[^<>]*>")
_GATED = re.compile(r"(?m)^error: target .* requires the features.*")
_WORST_FIRST = ("failed", "passed", "skipped")


class _Entry(NamedTuple):
    status: int
    started: bool
    output: str
    log: str


@dataclass
class _Tally:
    plan: Plan
    cases: list[CaseResult] = field(default_factory=list)
    unloaded: dict[str, str] = field(default_factory=dict)
    gated: dict[str, str] = field(default_factory=dict)
    exits: list[ExitFailure] = field(default_factory=list)
    broken: set[str] = field(default_factory=set)
    """The packages in which a target does not compile."""

    def take(self, step: Step, entries: Sequence[_Entry]) -> list[CaseResult]:
        """Return the tests of one target. It has an entry more for each stack overflow."""
        last, target = entries[-1], step.target
        found = results(last.output, target.kind == "doc") if target.harness else None
        if gate := None if last.started else _GATED.search(last.log):
            self.gated |= dict.fromkeys(step.holders, gate[0])
            return []
        if not last.started or (target.kind == "doc" and last.status and not last.output.strip()):
            self.broken.add(step.package.folder)
            for file in step.holders:
                self.unloaded.setdefault(file, _errors(last.log))
            return []
        if not target.harness:
            said = f"{last.output}\n{_from_program(last.log)}".strip()[-MESSAGE_CHARACTERS:]
            whole = Result(WHOLE_PROGRAM, "failed", said) if last.status else None
            return [_case(step, whole or Result(WHOLE_PROGRAM, "passed"))]
        if found is None:
            cause = _from_program(last.log)[-200:] or last.log.strip()[-200:]
            raise Unfinished(f"The tests of {target.root} ended before their summary. {cause}")
        failed = any(each.status == "failed" for each in found)
        if failed and not last.status:
            raise Unfinished(f"The tests of {target.root} exited with 0, but some failed.")
        if last.status and not failed:
            self.exits.append(ExitFailure(place=target.root, message=last.log.strip()[-300:]))
        if target.kind == "doc":
            return list(_examples(self.plan, step, found))
        overflows = (name for each in entries[:-1] for name in _OVERFLOW.findall(each.log)[:1])
        found += [Result(name, "failed", "It has overflowed its stack.") for name in overflows]
        return [_case(step, each) for each in found]

    def leave_unvouched_out(self) -> None:
        """If no target with canaries compiles, the doctests alone do not stand for the suite."""
        harnessed = (s for s in self.plan.steps if s.target.harness and s.target.kind != "doc")
        causes = (self.unloaded.get(file) for step in harnessed for file in step.holders)
        if cause := next(filter(None, causes), None):
            self.unloaded = dict.fromkeys((case.file for case in self.cases), cause) | self.unloaded
            self.cases = []

    def take_build(self, step: Step, entry: _Entry) -> None:
        """An example, or a program with no tests, can fail `cargo test` too."""
        if entry.status and self.plan.is_whole and step.package.folder not in self.broken:
            files = {_in_tree(self.plan.workspace, path) for path in _PLACED.findall(entry.log)}
            known = files & step.sources.top.files.keys() or {join(step.package.folder, MANIFEST)}
            self.unloaded |= dict.fromkeys(sorted(known), _errors(entry.log))


def read(plan: Plan, canaries: Canaries, report: bytes, exit_code: int) -> SuiteRun:
    """Judge each target's entry. Those of a package's build have negative numbers."""
    *fields, last = report.decode(errors="replace").split("\0")
    if last != "end" or exit_code:
        raise Unfinished(f"cargo test exited with {exit_code} before the run was over.")
    entries: dict[int, list[_Entry]] = defaultdict(list)
    for index, status, started, output, log in zip(*[iter(fields)] * 5, strict=True):
        entries[int(index)].append(_Entry(int(status), bool(started), output, log))
    tally, planted = _Tally(plan), False
    for index, step in enumerate(plan.steps):
        if not entries[index]:
            raise Unfinished(f"The report says nothing of {step.target.root}.")
        found = tally.take(step, entries[index])
        if found and step.target.harness and step.target.kind != "doc":
            planted = True
            if not all(any(nonce in case.id for case in found) for nonce in canaries):
                detail = f"A canary test is missing from {step.target.root}."
                return SuiteRun(ending="forged", detail=detail)
        tally.cases += found
    for index, step in enumerate(plan.steps):
        for entry in entries.get(-index - 1, ()):
            tally.take_build(step, entry)
    if canaries and plan.is_whole and not planted:
        tally.leave_unvouched_out()
    failures = [LoadFailure(file=file, message=text) for file, text in tally.unloaded.items()]
    failures += plan.undeclared()
    cases = _merged(tally.cases, canaries)
    status = int(any(case.status == "failed" for case in cases))
    run = conclude(cases, failures, status, canaries if planted else {}, not canaries, tally.exits)
    ids, files = set(plan.selection.ids), set(plan.selection.files)
    chosen = (c for c in run.cases if (c.id in ids if ids else not files or c.file in files))
    ran = {case.file for case in run.cases}
    gated = (LoadFailure(file=f, message=m[:200]) for f, m in tally.gated.items() if f not in ran)
    return run.model_copy(update={"cases": tuple(chosen), "skipped_files": tuple(gated)})


def _case(step: Step, result: Result) -> CaseResult:
    file, path = step.locate(result.name)
    return CaseResult(
        id="::".join((file, *path)),
        file=file,
        group="::".join((file, *step.group(file, path))),
        status=result.status,
        message=result.message,
        deliberate=result.status == "skipped",
    )


def _examples(plan: Plan, step: Step, found: Sequence[Result]) -> Iterator[CaseResult]:
    """Number each item's examples, since the lines by which rustdoc knows them shift."""
    by_item: dict[tuple[str, str], list[tuple[int, Result]]] = defaultdict(list)
    for result in found:
        if not (parts := _EXAMPLE.fullmatch(result.name)):
            raise ValueError("not the name of an example")
        item = parts[2].replace("->", "")
        for _ in range(item.count("<")):
            item = _GENERICS.sub("", item)
        # An older Cargo starts from the package.
        choices = [_in_tree(folder, parts[1]) for folder in (plan.workspace, step.package.folder)]
        file = next((path for path in choices if path in step.sources.top.files), choices[0])
        # A module's own documentation is named after the module.
        place, path = step.locate(f"{item}::" if item else "")
        item = "::".join(path[:-1]) if place == file else item
        by_item[file, item].append((int(parts[3]), result))
    for (file, item), examples in by_item.items():
        for number, (_, result) in enumerate(sorted(examples), 1):
            yield CaseResult(
                id=f"{file}::{f'{item} (doctest {number})'.strip()}",
                file=file,
                group=f"{file}::{f'{item} (doctest)'.strip()}",
                status=result.status,
                message=result.message,
                missing_name="Couldn't compile the test" in result.message,
                deliberate=result.status == "skipped",
            )


def _merged(cases: Sequence[CaseResult], canaries: Canaries) -> list[CaseResult]:
    """A file that is a module of two targets has its tests run twice. The worse result counts."""
    planted = [case for case in cases if any(nonce in case.id for nonce in canaries)]
    found: dict[str, CaseResult] = {}
    for case in cases:
        both = (found.get(case.id, case), case)
        found[case.id] = min(both, key=lambda each: _WORST_FIRST.index(each.status))
    return [*found.values(), *planted]


def _in_tree(folder: str, path: str) -> str:
    return join(folder, path).removeprefix(f"{TREE}/")


def _errors(log: str) -> str:
    """Return the compiler's errors, or else Cargo's, with the end of what a build script said."""
    if placed := [found[0] for found in _PLACED.finditer(log)]:
        return "\n".join(placed)
    text = " ".join(log[max(log.find("error"), 0) :].split())
    half = MESSAGE_CHARACTERS // 2 - 3
    return text if len(text) <= MESSAGE_CHARACTERS else f"{text[:half]} ... {text[-half:]}"


def _from_program(log: str) -> str:
    after = re.split(r"(?m)^ +Running .*\n", log, maxsplit=1)[-1]
    return after.partition("error: test failed")[0].strip()
