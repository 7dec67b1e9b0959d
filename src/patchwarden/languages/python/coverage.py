"""Where markers go in Python."""

from patchwarden.languages.markers import Markers
from patchwarden.languages.syntax import Grammar

_SIMPLE = """[(expression_statement) (return_statement) (raise_statement) (assert_statement)
  (import_statement) (import_from_statement) (delete_statement) (pass_statement) (break_statement)
  (continue_statement)]"""
_COMPOUND = """[(if_statement) (for_statement) (while_statement) (try_statement) (with_statement)
  (match_statement) (function_definition) (class_definition) (decorated_definition)]"""
_TEXT = "(expression_statement . [(string) (concatenated_string)] .)"
_QUERY = f"""
{_SIMPLE} @simple
(module {_COMPOUND} @compound)
(block {_COMPOUND} @compound)
(elif_clause condition: (_) @expression)
(lambda body: (_) @expression)
(boolean_operator right: (_) @expression)
(conditional_expression . (_) @expression "if")
(conditional_expression "else" (expression) @expression)
(if_statement condition: (_) @condition @true @false)
(elif_clause condition: (_) @condition @true @false)
[(function_definition) (lambda)] @function
[(except_clause) (case_clause)] @clause
[(comment) (global_statement) (nonlocal_statement) (type_alias_statement) {_TEXT}] @skip
(expression_statement . [(ellipsis) (assignment !right)] .) @skip
["elif" "else" "finally"] @skip
(if_statement condition: (_) @_if consequence: (_) @skip
  (#match? @_if "^([a-z_]+[.])?TYPE_CHECKING$"))
(module [(comment) (future_import_statement) {_TEXT}] @preamble)
"""
# Tests mock the functions of `os`, which leaves those of `posix` alone.
_HEAD = """
def $name(slot, seen={}, posix=__import__("posix")):
    if slot not in seen:
        try:
            file = posix.open("$marks", posix.O_WRONLY)
            seen[slot] = posix.pwrite(file, b"1", slot)
            posix.close(file)
        except OSError:
            pass
"""

COVERAGE = Markers(
    grammars=dict.fromkeys((".py", ".pyw"), (Grammar("tree_sitter_python:language", _QUERY),)),
    forms={
        "simple": ("$name($slot); ", ""),
        "compound": ("$name($slot)\n$indent", ""),
        "expression": ("($name($slot) or (", "))"),
        "true": ("(", ") and not $name($slot)"),
        "false": ("(", ") or $name($slot)"),
    },
    head=_HEAD,
    declarations=(".pyi",),
)
