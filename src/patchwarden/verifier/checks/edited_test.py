"""An edit to a test is let through if both versions pass with the patch. It is only listed."""

from patchwarden.languages.roles import may_hold_tests
from patchwarden.languages.table import is_code
from patchwarden.verifier.edits.table import Edits
from patchwarden.verifier.verification import Verification, listed

RULE = "edited-test"

_MOST_LISTED = 10


def note_edits(verification: Verification, edits: Edits) -> None:
    """List the tests, helpers and data that were rewritten or renamed, and are not warned of."""
    files = verification.edited
    told = (*edits.overturned, *edits.dropped, *edits.hidden)
    known = {files.old(each.old.file).find(each.old) for each in told}
    tests = {change.path for change in verification.candidate.changes if change.role == "test"}
    shown = {(f.path, f.line) for f in verification.findings if f.rule == "changed-expectation"}
    warned_of = {each.names for each in known if each}
    names = {
        "::".join((path, *old.names))
        for path, old, new in files.rewritten()
        if may_hold_tests(path, files.layout)
        and not any(old.names[: end + 1] in warned_of for end in range(len(old.names)))
        and not any((path, line) in shown for line in new.lines)
        and not files.is_emptied(old, new)
    }
    names |= {case.id for case, _ in edits.renamed}
    warned = (f.path for f in verification.findings if f.rule.startswith("changed-"))
    named = {*(name.partition("::")[0] for name in names), *warned}
    for path in (files.existing & tests) - named:
        lost = set(files.old(path).literals) - set(files.new(path).literals)
        is_read = is_code(path) and files.old(path).literals
        if lost if is_read else any(edit.removed for edit in files.edits(path)):
            names.add(path)
    if names:
        what = listed(names, _MOST_LISTED)
        verification.note(RULE, f"Edited, and the old versions pass with the patch too: {what}.")
