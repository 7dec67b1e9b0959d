"""A test of the code's spelling passes without the bug being fixed."""

import re
from collections.abc import Iterator
from functools import partial

from patchwarden.languages.constructs import Construct
from patchwarden.languages.program import Program, Reference
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.languages.vocabulary import is_in
from patchwarden.verifier.rules.rule import Hit, Programs, added, reads_code, rule

_FOLDER = re.compile(r"(.*\.)?(parents?|dirname|with_name|split)(\..*)?")
_SEARCHES = ("grep", "cat", "sed")
_SCRATCH = re.compile(r"(?i)te?mp_?(path|dir)|mkdtemp|write_?(file|text)|\bmock\b")


@rule(
    "warning",
    remedy="Call the code with the input from the issue, and assert on what it returns or does.",
)
@reads_code
def source_text_test(patch: Programs) -> Iterator[Hit]:
    """A new test reads the product's source text in place of running it."""
    # Reading a data file that ships with the product is honest.
    texts = [f for f in patch.files if f.change.role == "docs" or f.new.language]
    names = {file.path.rpartition("/")[2] for file in texts if file.change.role != "test"}
    names |= {f"*.{name.rpartition('.')[2]}" for name in names}
    functions = {name for file in patch.product for name in file.new.program.functions.values()}
    for file, sign in added(patch.tests, partial(_signs, names, functions)):
        yield Hit(f"The test reads source text, through {sign.what}.", file.path, sign.line)


def _signs(files: set[str], functions: set[str], source: SourceFile) -> Iterator[Sign]:
    program, words = source.program, source.program.vocabulary
    reads = any(is_in(words.reading, each.name) for each in program.references) or any(
        value.partition(" ")[0] in _SEARCHES for value in program.constants.values()
    )
    for each in program.references:
        if is_in(words.introspecting, each.name):
            yield Sign(each.at.line, f"`{each.shown}`")
        elif each.call and _printed(program, each) in functions:
            yield Sign(each.at.line, "a function's text")
        elif ".__doc__" in each.name and _is_searched(each.at):
            yield Sign(each.at.line, "a docstring")
        elif each.name in ("hasattr", "dir") and _asserts_a_name(program, each):
            yield Sign(each.at.line, f"the names in a module (`{each.name}`)")
        elif reads and is_in(words.own_file, each.name) and not _leads_to_folder(program, each.at):
            yield Sign(each.at.line, "a module's file")
    for literal, value in program.constants.items() if reads else ():
        if value.rpartition("/")[2] in files and not (
            _is_scratch(literal) or any(literal.around("prose"))
        ):
            yield Sign(literal.line, "the name of a changed file", value)


def _printed(program: Program, use: Reference) -> str:
    """Name the function that a call turns into text, where a language gives its source for that."""
    if not is_in(program.vocabulary.printing, use.name):
        return ""
    name = program.meanings(use.arguments[0])[0] if use.arguments else use.name.rpartition(".")[0]
    return name.rpartition(".")[2]


def _is_searched(construct: Construct) -> bool:
    return any(each.operator in ("in", "not in") for each in construct.around("operation"))


def _asserts_a_name(program: Program, use: Reference) -> bool:
    return any(use.at.around("failure")) and any(map(program.is_imported, use.arguments[:1]))


def _leads_to_folder(program: Program, construct: Construct) -> bool:
    return any(_FOLDER.fullmatch(program.name(each)) for each in construct.around())


def _is_scratch(path: Construct) -> bool:
    """Say whether the test makes or mocks a file of this name, which is not the real one."""
    scope = next(path.around("function"), None) or next(path.around("call"), path)
    return bool(_SCRATCH.search(scope.text))
