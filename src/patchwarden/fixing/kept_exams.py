"""The examiner's tests for an issue, kept so that every patch for it meets the same ones."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from patchwarden.errors import PatchwardenError
from patchwarden.host.files import write_atomically
from patchwarden.host.repository import Repository
from patchwarden.records.base import digest_of, indented
from patchwarden.records.exam import WrittenExam, exam_key
from patchwarden.records.incident import Incident
from patchwarden.runs.context import RunContext
from patchwarden.runs.store import EXAMS
from patchwarden.verifier.checks.exam import Exam


def kept_exam(run: RunContext, repository: Repository, incident: Incident) -> WrittenExam | None:
    """Look where the caller keeps them, or else in the cache."""
    key = exam_key(incident)
    if run.options.kept_exam:
        return run.options.kept_exam(key)
    with suppress(OSError, ValidationError):
        exam = WrittenExam.model_validate_json((path := _path(run, repository, key)).read_bytes())
        path.touch()  # What is in use is not purged.
        return exam
    return None


def keep_exam(run: RunContext, repository: Repository, incident: Incident, exam: Exam) -> None:
    """Put them in the run's report, for a caller that keeps its own, or else in the cache too."""
    diff = exam.candidate.diff.decode(errors="replace")
    written = WrittenExam(key=exam_key(incident), diff=diff, marks=exam.marks)
    run.log.append("written-exam", written)
    if not run.options.kept_exam:
        with suppress(OSError, PatchwardenError):
            public = WrittenExam.model_validate(run.log.publishable("written-exam", written))
            write_atomically(_path(run, repository, written.key), indented(public))


def _path(run: RunContext, repository: Repository, key: str) -> Path:
    # Clones of one repository share their tests, and no two repositories do.
    home = os.fsencode(repository.origin() or repository.checkout.resolve())
    return run.scope.cache / EXAMS / f"{digest_of(home + key.encode())}.json"
