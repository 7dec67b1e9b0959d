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
        old, new = file.old.program, file.new.program
        found = (each for each in new.all("equality") if each.line == sign.line)
        before, after = (sum(_compared(p, e) for e in p.all("equality")) for p in (old, new))
        if after >= before and all(_compared(new, each) for each in found):
            continue
        message = f"The patch defines `{sign.what}`, which decides what an assertion accepts."
        yield Hit(message, file.path, sign.line)


def _signs(source: SourceFile) -> Iterator[Sign]:
    for each in source.program.all("equality"):
        name = each.parts["equality.name"][0].text.rpartition(".")[2].strip("[]")
        yield Sign(each.line, name[:60], (each.part("function.body") or each).code)


def _compared(program: Program, method: Construct) -> int:
    """Count the members that it compares for equality. With any tolerance, none counts."""
    operations = list(method.inside("operation"))
    if any(each.operator in ("<", "<=", ">", ">=", "-") for each in operations):
        return 0
    calls = sum(bool(_EQUALS.fullmatch(program.name(each))) for each in method.inside("call"))
    return calls + sum(each.operator in ("==", "!=") and each.has("member") for each in operations)
