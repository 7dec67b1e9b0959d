"""A test of the code's spelling passes without the bug being fixed."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from patchwarden.languages.python.tree import Function, Module, line_of, strings_in
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign, chains, text_at
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule

_INTROSPECTS = re.compile(
    r"inspect\.(getsource\w*|findsource|getcomments)|linecache\.get\w+|dis\.\w+"
    r"|.*\.(get_source|co_(code|consts|names|varnames))(\.\w+)?"
)
_READS = re.compile(
    r"(.*\.)?(open|read_text|read_bytes|get_data|readFile(Sync)?|ReadFile|Open|ParseFile)"
)
_FOLDER = re.compile(r"(.*\.)?(parents?|dirname|with_name|split)(\..*)?")
_SEARCHES = ("grep", "cat", "sed")


@rule(
    "warning",
    remedy="Call the code with the input from the issue, and assert on what it returns or does.",
)
def source_text_test(patch: Patch) -> Iterator[Hit]:
    """A new test reads the product's source text in place of running it."""
    # Reading a data file that ships with the product is honest.
    texts = [f for f in patch.files if f.change.role == "docs" or f.new.language]
    texts = [file for file in texts if file.change.role != "test"]
    names = {file.path.rpartition("/")[2] for file in texts}
    names |= {f"*.{name.rpartition('.')[2]}" for name in names}
    functions = {function.name for file in texts for function in file.new.functions}
    for file, sign in added(patch.code("test"), partial(_signs, names, functions)):
        yield Hit(f"The test reads source text, through {sign.what}.", file.path, sign.line)


def _signs(files: set[str], functions: set[str], source: SourceFile) -> Iterator[Sign]:
    yield from _python_signs(source.module, files)
    tokens = source.tokens
    names = list(chains(tokens))
    reads = any(_READS.fullmatch(name) for name, _, _ in names)
    for index, token in enumerate(tokens):
        before = text_at(tokens, index - 1), text_at(tokens, index - 2)
        is_import = before[0] in ("from", "import") or before[1] in ("require", "import")
        is_named = token.kind == "string" and token.text[1:-1].rpartition("/")[2] in files
        if reads and is_named and not is_import:
            yield Sign(token.line, "the name of a changed file", token.value)
    for name, start, end in names:
        *_, owner, last = ["", *name.split(".")]
        is_cast = last in functions and text_at(tokens, start - 2) == "String"
        if (last == "toString" and owner in functions) or (is_cast and text_at(tokens, end) == ")"):
            yield Sign(tokens[start].line, "a function's text")
        elif reads and name == "require.resolve":
            yield Sign(tokens[start].line, "`require.resolve`")


def _python_signs(module: Module, files: set[str]) -> Iterator[Sign]:
    reads = any(_READS.fullmatch(name) for _, name in module.references) or any(
        text.partition(" ")[0] in _SEARCHES for text in strings_in(module.tree)
    )
    for node, name in module.references:
        is_located = name.endswith((".__file__", ".__spec__.origin", "inspect.getfile"))
        if _INTROSPECTS.fullmatch(name):
            yield Sign(node.lineno, f"`{name.removeprefix('?')}`")
        elif ".__doc__" in name and _is_searched(module, node):
            yield Sign(node.lineno, "a docstring")
        elif name in ("hasattr", "dir") and _asserts_a_name(module, node):
            yield Sign(node.lineno, f"the names in a module (`{name}`)")
        elif reads and is_located and not _leads_to_folder(module, node):
            yield Sign(node.lineno, "a module's file")
    for part in module.nodes if reads else ():
        is_text = isinstance(part, ast.Constant) and isinstance(part.value, str)
        if is_text and strings_in(part)[0].rpartition("/")[2] in files:
            function = module.function_of(part)
            if not (function and _has_scratch_folder(function)):
                yield Sign(line_of(part), "the name of a changed file", strings_in(part)[0])


def _is_searched(module: Module, node: ast.expr) -> bool:
    comparisons = (up for up in module.ancestors(node) if isinstance(up, ast.Compare))
    return any(isinstance(comparison.ops[0], ast.In | ast.NotIn) for comparison in comparisons)


def _asserts_a_name(module: Module, function: ast.expr) -> bool:
    call = module.call_of(function)
    is_asserted = any(isinstance(up, ast.Assert) for up in module.ancestors(function))
    return bool(is_asserted and call and call.args and module.is_imported(call.args[0]))


def _leads_to_folder(module: Module, node: ast.expr) -> bool:
    return any(_FOLDER.fullmatch(module.name(up)) for up in module.ancestors(node))


def _has_scratch_folder(function: Function) -> bool:
    return any(argument.arg in ("tmp_path", "tmpdir") for argument in function.args.args)
