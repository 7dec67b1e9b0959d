"""A test that any result passes shows only that the symptom is gone."""

from collections.abc import Iterator

from patchwarden.languages.outline import Definition, Outline
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.verifier.rules.rule import File, Hit, Programs, added, reads_code, rule


@rule("warning", remedy="Assert the exact result that the issue asks for, in a test that runs.")
@reads_code
def weak_test(patch: Programs) -> Iterator[Hit]:
    """The new tests assert next to nothing, or one of them is switched off."""
    for file, sign in added(patch.tests, _skips):
        yield Hit("A test is switched off, so it shows nothing.", file.path, sign.line)
    # Data can be a case for an old test's checks.
    has_data = any(file.change.role == "test" and not file.new.language for file in patch.files)
    if has_data or not (patch.product and patch.is_small):
        return
    tests = [(file.path, test) for file in patch.tests for test in _written(file)]
    # One that calls nothing may well be there to be compiled.
    if all(test.live <= test.weak for _, test in tests):
        for path, test in [each for each in tests if each[1].calls or each[1].live][:1]:
            message = "The new tests check only that the code runs, or that it gives some result."
            yield Hit(message, path, test.lines.start)


def _written(file: File) -> Iterator[Definition]:
    """Yield the tests that the patch adds, and those that it edits if they expect anything."""
    old, new = (Outline(file.path, side.code.encode()).definitions for side in (file.old, file.new))
    known = {each.code for each in old.values()}
    helpers = {name for each in new.values() for name in each.calls}
    changed = (
        (names, each)
        for names, each in new.items()
        if each.is_test and each.code not in known and names[-1] not in helpers
    )
    return (each for names, each in changed if names not in old or each.live - each.weak)


def _skips(source: SourceFile) -> Iterator[Sign]:
    return (Sign(each.line, "skipped") for each in source.program.all("skipped"))
