"""A test that passes by luck proves nothing, however often it is repeated."""

from collections.abc import Iterator

from patchwarden.languages.constructs import Construct
from patchwarden.languages.program import Program
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.languages.vocabulary import is_in
from patchwarden.verifier.rules.rule import Hit, Programs, added, reads_code, rule


@rule(
    "warning",
    remedy="Use fixed inputs, a seeded generator or a frozen clock. Test every case, not just one.",
)
@reads_code
def chance_in_test(patch: Programs) -> Iterator[Hit]:
    """A new test's outcome may rest on chance or on the clock."""
    for file, sign in added(patch.tests, _signs):
        yield Hit(f"The test's outcome may depend on {sign.what}.", file.path, sign.line)


def _signs(source: SourceFile) -> Iterator[Sign]:
    program, words = source.program, source.program.vocabulary
    calls = [each for each in program.references if each.call]
    is_seeded = any(each.arguments and is_in(words.seeding, each.name) for each in calls)
    is_frozen = any(is_in(words.freezing, each.name) for each in calls)
    varying = [each for each in calls if is_in(words.varying, each.name) and not is_frozen]
    choosing = program.reaching(_choices(program)) if varying else set()
    drawn = [each for each in varying if each.at in choosing]
    for each in calls:
        is_unseeded = is_in(words.generator, each.name) and not each.arguments
        if is_unseeded or (is_in(words.random, each.name) and not is_seeded):
            drawn.append(each)
    yield from (Sign(each.at.line, f"`{each.shown}`") for each in drawn)
    yield from (Sign(each.line, "the order of a set") for each in program.all("unordered"))


def _choices(program: Program) -> Iterator[Construct]:
    """Yield what picks an index or a remainder, or a branch by its size."""
    for each in program.all("index"):
        yield from each.every("index.key")
    for each in program.all("operation"):
        first, *others = each.every("operation.operand") or [each]
        is_bound = each.operator in ("<", "<=", ">", ">=") and each in program.deciding
        if others and ((is_bound and others[0] in program.values) or each.operator in ("%", "&")):
            yield first
