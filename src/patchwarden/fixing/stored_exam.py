"""The examiner's part in a replay, read from the record."""

from patchwarden.fixing.examiner import EXAM_FILE, record_exam
from patchwarden.records.exam import Marks
from patchwarden.records.incident import Incident
from patchwarden.records.patch import VerifiedPatch
from patchwarden.runs.chain import StoredRun
from patchwarden.runs.context import RunContext
from patchwarden.verifier.checks.exam import Unusable
from patchwarden.verifier.verifier import Verifier


def examine_again(
    run: RunContext,
    verifier: Verifier,
    stored: StoredRun,
    verified: VerifiedPatch,
    incident: Incident | None,
) -> VerifiedPatch:
    """Grade a replayed patch by the recorded examiner's tests, and by what it foresaw."""
    if EXAM_FILE not in stored.files or not incident:
        return verified
    project = verifier.project
    tree = project.repository.apply(project.base.tree, stored.read(EXAM_FILE))
    given = next((link.data.get("marks") for link in stored.links if link.kind == "exam"), None)
    lists = (link.data.get("foreseen") for link in stored.links if link.kind == "foresight")
    ids = tuple(str(test) for each in lists if isinstance(each, list) for test in each)
    marks = Marks.model_validate(given or {}).model_copy(update={"overturns": ids})
    exam = verifier.admit_exam(tree, incident, run.options.kind, marks)
    if isinstance(exam, Unusable):
        return verified
    record_exam(run, exam)
    return verifier.cross_check(verified, exam)[0]
