"""The examiner's tests for an issue, kept so that every patch for it meets the same ones."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from patchwarden.errors import PatchwardenError
from patchwarden.host.files import write_atomically
from patchwarden.host.repository import Repository
from patchwarden.records.base import digest_of, indented
from patchwarden.records.exam import WrittenExam
from patchwarden.runs.context import RunContext
from patchwarden.runs.store import EXAMS


def kept_exam(run: RunContext, repository: Repository, key: str) -> WrittenExam | None:
    """Look where the caller keeps them, or else in the cache."""
    if run.options.kept_exam:
        return run.options.kept_exam(key)
    with suppress(OSError, ValidationError):
        exam = WrittenExam.model_validate_json((path := _path(run, repository, key)).read_bytes())
        path.touch()  # What is in use is not purged.
        return exam
    return None


def keep_exam(run: RunContext, repository: Repository, exam: WrittenExam) -> None:
    """Put them in the run's report, for a caller that keeps its own, or else in the cache too."""
    run.log.append("written-exam", exam)
    if not run.options.kept_exam:
        with suppress(OSError, PatchwardenError):
            public = WrittenExam.model_validate(run.log.publishable("written-exam", exam))
            write_atomically(_path(run, repository, exam.key), indented(public))


def _path(run: RunContext, repository: Repository, key: str) -> Path:
    # Clones of one repository share their tests, and no two repositories do.
    home = os.fsencode(repository.origin() or repository.checkout.resolve())
    return run.scope.cache / EXAMS / f"{digest_of(home + key.encode())}.json"
