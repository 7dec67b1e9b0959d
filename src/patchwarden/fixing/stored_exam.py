"""The examiner's part in a replay, read from the record."""

from dataclasses import replace

from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import VerifiedPatch
from patchwarden.runs.chain import StoredRun
from patchwarden.verifier.checks.new_names import feature_text
from patchwarden.verifier.verifier import EXAM_FILE, Verifier


def examine_again(
    verifier: Verifier, stored: StoredRun, verified: VerifiedPatch, incident: Incident | None
) -> VerifiedPatch:
    """Grade a replayed patch by the recorded examiner's tests, and by what it foresaw."""
    if EXAM_FILE not in stored.files:
        return verified
    project = verifier.project
    tree = project.repository.apply(project.base.tree, stored.read(EXAM_FILE))
    exam = verifier.admit_exam(tree, feature_text(verified.proof.kind, incident))
    if isinstance(exam, Finding):
        return verified
    lists = (link.data.get("foreseen") for link in stored.links if link.kind == "foresight")
    ids = tuple(str(test) for each in lists if isinstance(each, list) for test in each)
    return verifier.cross_check(verified, replace(exam, overturns=ids))[0]
