"""An object that equals anything passes any assertion."""

import re
from collections.abc import Iterator

from patchwarden.languages.constructs import Construct
from patchwarden.languages.program import Program
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.verifier.rules.rule import Hit, Programs, added, reads_code, rule

_EQUALS = re.compile(r".*\.(eq|equals|Equal)")


@rule(
    "warning",
    remedy="Check that unequal values stay unequal. Prefer fixing the value to changing equality.",
)
@reads_code
def overridden_equality(patch: Programs) -> Iterator[Hit]:
    """The patch defines or changes how objects compare equal."""
    files = [*patch.product, *patch.tests]
    for file, sign in added(files, _signs):
        is_first = len(file.old.program.all("equality")) < len(file.new.program.all("equality"))
        found = (each for each in file.new.program.all("equality") if each.line == sign.line)
        if is_first and all(_is_plain(file.new.program, each) for each in found):
            continue
        message = f"The patch defines `{sign.what}`, which decides what an assertion accepts."
        yield Hit(message, file.path, sign.line)


def _signs(source: SourceFile) -> Iterator[Sign]:
    for each in source.program.all("equality"):
        name = each.parts["equality.name"][0].text.rpartition(".")[2].strip("[]")
        yield Sign(each.line, name[:60], (each.part("function.body") or each).code)


def _is_plain(program: Program, method: Construct) -> bool:
    """Say whether it compares members of its operands for equality, and allows no tolerance."""
    operators = {each.operator for each in method.inside("operation")}
    calls = [each for each in method.inside("call") if _EQUALS.fullmatch(program.name(each))]
    exact = [each for each in method.inside("operation") if each.operator in ("==", "!=")]
    compares = calls or any(each.has("member") for each in exact)
    return bool(compares) and operators.isdisjoint(("<", "<=", ">", ">=", "-"))
