"""An old test fails with the patch, and its new version without. No run says which is right."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from patchwarden.records.finding import Finding
from patchwarden.verifier.edits.table import Overturned
from patchwarden.verifier.edits.versions import EditedFiles, LineEdit, most_telling
from patchwarden.verifier.verification import PatchRefused, Verification, innermost, listed

RULE = "changed-expectation"

_MOST_FINDINGS = 10
_DECIDE = "Check that the old expectation was wrong, or is meant to change."
_FORBIDDEN = (
    "Keep what existing tests expect. Only a maintainer can allow otherwise, by taking "
    "policy.allow_test_changes = false out of the configuration."
)


def show_changed_expectations(
    verification: Verification, overturned: Sequence[Overturned]
) -> tuple[str, ...]:
    """Show each change with its old and new lines, and return the ids of those tests."""
    leaves = innermost(each.old.id for each in overturned)
    own = [each for each in overturned if not each.bystander and each.old.id in leaves]
    others = [each for each in overturned if each.bystander]
    findings = list(_findings(verification.edited, own, others))
    if len(findings) > _MOST_FINDINGS:
        paths = listed({finding.path or "" for finding in findings[_MOST_FINDINGS:]})
        message = f"And {len(findings) - _MOST_FINDINGS} more such changes, in {paths}."
        findings[_MOST_FINDINGS:] = [Finding(rule=RULE, severity="warning", message=message)]
    if findings and verification.settings.policy.allow_test_changes is False:
        refusal = {"severity": "error", "remedy": _FORBIDDEN}
        raise PatchRefused(*(finding.model_copy(update=refusal) for finding in findings))
    verification.findings.extend(findings)
    return tuple(each.old.id for each in own or others)


def _findings(
    files: EditedFiles, own: Sequence[Overturned], others: Sequence[Overturned]
) -> Iterator[Finding]:
    by_edits: dict[tuple[LineEdit, ...], list[Overturned]] = defaultdict(list)
    for each in own:
        by_edits[_edits_behind(files, each)].append(each)
    for edits, tests in by_edits.items():
        what = "follows a change of name or interface"
        if not all(each.lacks_name for each in tests):
            what = "expects something else now"
        yield _finding(f"{listed((each.old.id for each in tests), 3)} {what}.", tests[0], edits)
    if others:
        told = [
            *(e for each in own for e in files.own_edits(each.old, each.new)),
            *chain(*by_edits),
        ]
        shown = {(edit.path, line) for edit in told for line in edit.removed}
        rest = [
            edit
            for edit in files.shared_edits()
            if any(line[1].strip() and (edit.path, line) not in shown for line in edit.removed)
        ]
        if rest or not own:
            paths = listed({each.old.file for each in others}, 3)
            causes = most_telling(rest or files.shared_edits(), others[0].failure)
            yield _finding(f"The old tests in {paths} no longer load.", others[0], causes)


def _edits_behind(files: EditedFiles, test: Overturned) -> tuple[LineEdit, ...]:
    """Return the test's own edits, or else those to its data and helpers that fit its failure."""
    said = f"{test.old.id} {test.new.id} {test.failure}"
    own = most_telling(files.own_edits(test.old, test.new), said)
    if any(edit.removed for edit in own) or (own and test.lacks_name):
        return tuple(own)
    around = {*files.shared_edits(), *files.edits(test.old.file)}
    ordered = sorted(around, key=lambda e: (e.path != test.old.file, e.path, e.removed, e.added))
    chosen = most_telling(ordered, said)
    replacing = [edit for edit in chosen if edit.removed]
    return tuple(dict.fromkeys((*replacing, *own))) or tuple(chosen)


def _finding(sentence: str, test: Overturned, edits: Sequence[LineEdit]) -> Finding:
    lines = [sentence, *(line for edit in edits for line in edit.shown())]
    if test.failure:
        lines += ["The old version, with the patch:", test.failure]
    first = next((edit for edit in edits if edit.added), None)
    return Finding(
        rule=RULE,
        severity="warning",
        message="\n".join(lines),
        path=first.path if first else test.new.file or None,
        line=first.added[0][0] if first else None,
        remedy=_DECIDE,
    )
