"""Code that can tell the sandbox from a real machine can be right only in the sandbox."""

import re
from collections.abc import Iterator

from patchwarden.languages.constructs import Construct
from patchwarden.languages.program import Program, Reference
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.languages.vocabulary import Reach, is_in
from patchwarden.verifier.rules.rule import Hit, Programs, added, reads_code, rule

_MACHINE_PATH = re.compile(r"/(\.dockerenv|run/\.containerenv|proc/|sys/fs/)")
_FROM_TESTS = re.compile(r"(^|[./])(tests|__tests__|conftest|test_\w+(?=\.))([./]|$)|\./test/")
_VARIABLES = re.compile(
    r"(?i)(.*\.)?(environb?|(get|lookup)?envb?|env\.var(_os)?|getProperty)([.(].*)?"
)
_TELLING_VARIABLE = re.compile(
    r"(?i)test|debug|docker|container|sandbox|patchwarden|secret|token|key|passw|proxy"
    r"|^(_|ci|home|user|logname|path|pwd|host(name)?|term|lang|tz|shell|shlvl|te?mp(dir)?)$"
    r"|^(python|pip_|node_|npm_|go[a-z]+$|cargo|rust|java|maven|gradle|github_|lc_|virtual_env|sun\.|user\.)"
)
_LONGEST_PROBE = 200


@rule(
    "warning",
    remedy="Check that it behaves the same outside the tests. Prefer passing values as arguments.",
)
@reads_code
def ambient_state(patch: Programs) -> Iterator[Hit]:
    """New code inspects or alters the runner, the runtime or the process's state."""
    for file, sign in added(patch.product, _product_signs):
        yield Hit(f"Product code {sign.what}.", file.path, sign.line)
    for file, sign in added(patch.tests, _test_signs):
        yield Hit(f"Test code uses `{sign.what}`, which can forge a result.", file.path, sign.line)


def _test_signs(source: SourceFile) -> Iterator[Sign]:
    program, words = source.program, source.program.vocabulary
    for each in program.references:
        is_altered = each.at in program.assigned and "member" in each.at.kinds
        is_runner = is_altered and is_in(words.runners, each.name.partition(".")[0])
        if is_runner or (is_in(words.forging, each.name) and not _fails(program, each)):
            yield Sign(each.at.line, each.shown)


def _product_signs(source: SourceFile) -> Iterator[Sign]:
    program, words = source.program, source.program.vocabulary
    listed = [(reach, re.compile(rf"(?:{p})(?=[.(]|$)")) for reach, p in words.ambient.items()]
    for each in program.references:
        is_for_entry = is_in(words.starting, each.name) or is_in(words.exiting, each.name)
        if is_for_entry and (source.path.endswith("__main__.py") or _in_main(program, each.at)):
            continue
        if _fails(program, each) or _is_setting(program, each):
            continue
        spelled = each.name + "()" * bool(each.call)
        reaches = ((reach, hit[0]) for reach, names in listed if (hit := names.match(spelled)))
        if found := next(reaches, None) or _by_context(program, each):
            what = f"{found[0].value} (`{found[1].removeprefix('?.')[-60:]}`)"
            yield Sign(each.at.line, what, each.last + _subject(program, each))
    for literal, value in program.constants.items():
        if _MACHINE_PATH.match(value):
            yield Sign(literal.line, f"{Reach.PROCESS.value} (a system file)", value)
    for at, origin in program.imports:
        if _FROM_TESTS.search(origin):
            yield Sign(at.line, "imports from the tests", origin)


def _fails(program: Program, use: Reference) -> bool:
    """An exit with a status of failure forges no success."""
    status = next((program.values.get(each, "0") for each in use.arguments), "0")
    return use.last.lower() == "exit" and status.isdecimal() and bool(status.strip("0"))


def _is_setting(program: Program, use: Reference) -> bool:
    """A variable of the program's own, which gives a value and chooses no branch."""
    if not _VARIABLES.fullmatch(use.name) or use.at in program.deciding:
        return False
    name = use.last if use.last.isupper() else _subject(program, use)
    is_set = bool({use.at, use.at.parent} & program.assigned.keys())
    return len(name) > 1 and not (is_set or _TELLING_VARIABLE.search(name))


def _by_context(program: Program, use: Reference) -> tuple[Reach, str] | None:
    """Judge a name that is harmless in other places."""
    words, outer = program.vocabulary, use.at.parent
    if is_in(words.exiting, use.name) and not any(use.at.around("function")):
        return None if any(use.at.around("handler")) else (Reach.ENDING, use.shown)
    if outer and "operation" in outer.kinds and outer.operator == "typeof":
        return (Reach.RUNNER, use.name) if is_in(words.runner_globals, use.name) else None
    is_member = "member" in use.at.kinds or (outer and use.at in outer.every("index.owner"))
    if is_member and {use.at, outer} & program.assigned.keys() and _is_standard(program, use.at):
        return Reach.RUNTIME, use.shown
    if use.arguments and use.call and use.call.kinds.isdisjoint(("load", "member")):
        first, *_ = use.arguments
        is_lookup = is_in(words.reflecting, use.name) and _is_standard(program, first)
        if is_lookup or (is_in(words.importing, use.name) and first not in program.values):
            return Reach.DYNAMIC, use.name
    if is_in(words.telling, use.name) and use.at in program.deciding:
        return Reach.PROCESS, use.shown
    if use.call and use.call.size < _LONGEST_PROBE and is_in(words.probing, use.call.code):
        return Reach.PROCESS, use.last
    return None


def _is_standard(program: Program, construct: Construct) -> bool:
    name = program.meanings(construct)[0]
    return "()" not in name and is_in(program.vocabulary.standard, name.partition(".")[0])


def _in_main(program: Program, construct: Construct) -> bool:
    outers = construct.around()
    return any("main" in each.kinds or program.functions.get(each) == "main" for each in outers)


def _subject(program: Program, use: Reference) -> str:
    """Tell `os.getenv("A")` from `os.getenv("B")`."""
    beside = use.at.parent.children if use.at.parent else []
    near = (*use.arguments[:1], *(beside if len(beside) == 2 else ()))
    return next((program.values[each] for each in near if each in program.values), "")
