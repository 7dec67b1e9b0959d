"""What every step of the proof works with."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, get_args

from patchwarden.config.settings import Probe, Settings
from patchwarden.host.repository import Repository
from patchwarden.host.scope import Scope
from patchwarden.languages.roles import base_with, part_of
from patchwarden.project import Project
from patchwarden.records.finding import Finding, Severity
from patchwarden.records.patch import AllowedPatch, Candidate, Change, Role, Version
from patchwarden.records.suite import CaseResult, Selection, SuiteRun
from patchwarden.sandbox.joint_runner import joined
from patchwarden.sandbox.suite_runner import Part, Runner
from patchwarden.verifier.coverage import Marking
from patchwarden.verifier.edits.versions import EditedFiles

T = TypeVar("T")

_CONTAINERS_AT_ONCE = 5


class PatchRefused(Exception):
    """An obligation does not hold. Raised, so that no step can overlook it."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(findings[0].message)
        self.findings = findings


@dataclass(frozen=True)
class Verification:
    """The proof of one patch, under way."""

    repository: Repository
    settings: Settings
    probes: tuple[Probe, ...]
    """Those that must pass, beside the configuration's standing ones."""
    allowed: AllowedPatch
    parts: tuple[Part, ...]
    baseline: Callable[[], SuiteRun]
    """Waits for the base's own run, which may still be under way."""
    scope: Scope
    pool: ThreadPoolExecutor
    manifests: frozenset[str] = frozenset()
    """The changed manifests and locks that the runner follows, in any tree that holds them all."""
    is_calm: bool = False
    """One container runs at a time."""
    findings: list[Finding] = field(default_factory=list)
    """Warnings and notes."""

    @property
    def candidate(self) -> Candidate:
        return self.allowed.candidate

    @cached_property
    def runner(self) -> Runner:
        return joined(self.parts)

    def part(self, *roles: Role) -> tuple[Change, ...]:
        """Return the patch's changes of these roles, split by hunk where a file holds two."""
        return tuple(change for change in self._parts if change.role in roles)

    @cached_property
    def _parts(self) -> tuple[Change, ...]:
        return part_of(self.repository, self.candidate, *get_args(Role))

    @cached_property
    def old_tests_tree(self) -> str:
        """The base's tests on the patched source."""
        return self.base_with(self.part("source", "docs"))

    @cached_property
    def new_tests_tree(self) -> str:
        """The patch's tests on the base's source."""
        return self.base_with(self.part("test"))

    @cached_property
    def marking(self) -> Marking:
        return Marking(
            self.repository, self.candidate.tree, self.part("source"), self.scope.deadline
        )

    @cached_property
    def edited(self) -> EditedFiles:
        return EditedFiles(self.repository, self.candidate, self.part("test"), self.settings.layout)

    def base_with(self, changes: Iterable[Change]) -> str:
        return base_with(self.repository, self.candidate.base.tree, changes)

    def contents(self, versions: Iterable[Version | None]) -> list[bytes]:
        return list(self.repository.blobs([each.blob for each in versions if each]))

    def warn(self, rule: str, message: str, remedy: str = "", path: str = "") -> None:
        """Ask the reviewer to look at something. The proof goes on."""
        self.findings.append(_finding("warning", rule, message, remedy, path))

    def note(self, rule: str, message: str) -> None:
        """Give the reviewer some background."""
        self.findings.append(_finding("note", rule, message, "", ""))

    def start(self, work: Callable[[], T]) -> Future[T]:
        return self.pool.submit(work)

    def test(self, tree: str, *selections: Selection) -> Future[Sequence[SuiteRun]]:
        return self.start(lambda: self.runner.test(tree, selections))


@contextmanager
def open_verification(
    project: Project,
    allowed: AllowedPatch,
    parts: Iterable[Part],
    baseline: Future[SuiteRun],
    scope: Scope,
    manifests: frozenset[str] = frozenset(),
    calm: bool = False,
) -> Iterator[Verification]:
    """Yield a verification whose containers are all stopped when it ends, early or not."""
    own = tuple(Part(recipe, runner.branch()) for recipe, runner in parts)
    pool = ThreadPoolExecutor(1 if calm else _CONTAINERS_AT_ONCE)
    trusted = (project.repository, project.settings, project.configuration.probes)
    try:
        yield Verification(*trusted, allowed, own, baseline.result, scope, pool, manifests, calm)
    finally:
        for part in own:
            part.runner.cancel()
        pool.shutdown(cancel_futures=True)


def error(rule: str, message: str, remedy: str, path: str = "") -> Finding:
    """Make a finding for `PatchRefused` to carry."""
    return _finding("error", rule, message, remedy, path)


def _finding(severity: Severity, rule: str, message: str, remedy: str, path: str) -> Finding:
    return Finding(rule=rule, severity=severity, message=message, path=path or None, remedy=remedy)


def only(cases: Iterable[CaseResult], canaries: bool = True) -> Selection:
    """Select exactly these tests, with the files that hold them."""
    chosen = list(cases)
    files = sorted({case.file for case in chosen if case.file})
    return Selection(files=tuple(files), ids=tuple(case.id for case in chosen), canaries=canaries)


def innermost(ids: Iterable[str]) -> set[str]:
    """Leave out the tests that are named only because one of their subtests is."""
    names = set(ids)
    cuts = ((name, cut) for name in names for cut in re.finditer(" ?/", name))
    return names - {name[: cut.start()] for name, cut in cuts}


def listed(names: Iterable[str], most: int = 5) -> str:
    """Join some names for a message, and count the rest."""
    ordered = sorted(names)
    rest = f" and {len(ordered) - most} more" if len(ordered) > most else ""
    return ", ".join(name[:200] for name in ordered[:most]) + rest
