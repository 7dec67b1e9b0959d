"""An edit to a test is let through if both versions pass with the patch. It is only listed."""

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
    names = {
        "::".join((path, *old.names))
        for path, old, new in files.rewritten()
        if path in tests and old not in known and not old.is_emptied_in(new)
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
