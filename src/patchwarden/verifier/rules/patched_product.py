"""A test that sets the product up in its own way shows nothing of what users get.

Whether a test runs the changed code at all, or only a mock of it, is for `untested-line` to say.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from patchwarden.languages.constructs import Construct
from patchwarden.languages.program import Program
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.languages.vocabulary import is_in
from patchwarden.verifier.rules.rule import File, Hit, Programs, added, reads_code, rule

_OFF = ("", "false", "False", "AtomicBool::new(false)")


@rule(
    "warning",
    remedy="Test the real function. Replace only what it calls, inside the test that needs that.",
)
@reads_code
def patched_product(patch: Programs) -> Iterator[Hit]:
    """A new test patches code for good, replaces the change itself, or turns on its new switch."""
    switches = {name for file in patch.product for name in _new_switches(file)}
    # A larger change has parts, and the test of one may well replace another.
    changed = {name for file in patch.product if patch.is_small for name in _the_change(file)}
    for file, sign in added(patch.tests, partial(_signs, switches, changed)):
        yield Hit(f"The test {sign.what}.", file.path, sign.line)
    for file in patch.tests:
        if not file.change.old and "__mocks__" in PurePosixPath(file.path).parts:
            yield Hit("The runner may load this file in place of the real module.", file.path)


def _new_switches(file: File) -> set[str]:
    """Name the new globals that are off, and that the product itself never turns on."""
    program, off, others = file.new.program, set[str](), set[str]()
    for target, binding in program.assigned.items():
        value, name = binding.part("binding.value"), program.name(target).rpartition(".")[2]
        is_off = value.text in _OFF if value else binding.text.endswith(" bool")
        (off if is_off and not any(binding.around("function")) else others).add(name)
    return {name for name in off - others if name.encode() not in file.old.content}


def _the_change(file: File) -> set[str]:
    """Name the functions that the patch changes, and the project's own that it begins to call."""
    old, new = file.old.program, file.new.program
    lines = {number for number, _ in file.added_lines()}
    written = (new.function_of(e) for e in (*new.all("word"), *new.values) if e.line in lines)
    own = {"", *PurePosixPath(file.path).parent.parts}
    called = {each.name for each in old.references if each.call}
    return {new.functions[each] for each in written if each} | {
        each.at.text.rpartition(".")[2]
        for each in new.references
        if each.call and each.at.line in lines and each.name not in called
        if each.name.partition(".")[0] in own or each.last in new.functions.values()
    }


def _signs(switches: set[str], changed: set[str], source: SourceFile) -> Iterator[Sign]:
    program = source.program
    for each in program.all("preload"):
        yield Sign(each.line, "has an `init` function, which runs before every test of the package")
    for at, names, is_foreign in _replacements(program):
        if switch := min(switches & names, default=""):
            yield Sign(at.line, f"sets `{switch}`, a switch that the patch adds and leaves off")
        elif is_foreign and program.vocabulary.restoring and _is_for_good(program, at):
            what = "replaces part of another module, and leaves it so for every test after it"
            yield Sign(at.line, what, " ".join(sorted(names)))
        elif is_foreign and (mocked := changed & names) and not _only_watches(program, at):
            yield Sign(at.line, f"replaces `{min(mocked)[:60]}`, on which the change rests")


def _only_watches(program: Program, at: Construct) -> bool:
    return is_in(program.vocabulary.watching, next(at.around("function"), at).code)


def _replacements(program: Program) -> Iterator[tuple[Construct, set[str], bool]]:
    """Yield what assigns or patches, the names it sets, and if they are another module's."""
    for target in program.assigned:
        owner = target.part("index.owner") or target
        if program.name(owner) == "vars":
            owner = owner.part("call.argument") or owner
        name = program.name(owner)
        is_member = owner is not target or "member" in target.kinds
        is_foreign = is_member and program.is_imported(owner) and not is_in(r".*(\(|\.env).*", name)
        yield target, {name.rpartition(".")[2], *_strings(program, target)}, is_foreign
    for each in program.references:
        if each.call and is_in(program.vocabulary.replacing, each.name):
            is_own = each.name.endswith("attr") and not any(
                map(program.is_imported, each.arguments)
            )
            names = {name for part in each.arguments[:2] for name in _strings(program, part)}
            yield each.call, names | {*each.name.split(".")[-2:]}, not is_own


def _strings(program: Program, construct: Construct) -> set[str]:
    return {program.values.get(each, "").rpartition(".")[2] for each in construct.inside("string")}


def _is_for_good(program: Program, at: Construct) -> bool:
    """It runs as the file loads, or is an assignment in a test that tidies nothing up."""
    if any("main" in each.kinds or "decorator" in each.kinds for each in at.around()):
        return False
    if not (function := next(at.around("function"), None)):
        return True
    name = program.functions.get(function, "")
    callers = (each.at for each in program.references if each.call and each.shown == name)
    if any(not any(caller.around("function")) for caller in callers):
        return True
    is_tidy = is_in(program.vocabulary.restoring, function.code)
    return "member" in at.kinds and name.lower().startswith("test") and not is_tidy
