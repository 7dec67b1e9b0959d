"""Where markers go in JavaScript and TypeScript."""

from patchwarden.languages.markers import Markers
from patchwarden.languages.syntax import Grammar

_STATEMENTS = """(expression_statement) (return_statement) (throw_statement) (if_statement)
  (for_statement) (for_in_statement) (while_statement) (do_statement) (switch_statement)
  (try_statement) (break_statement) (continue_statement) (labeled_statement)"""
_LONE = f"[{_STATEMENTS}] @lone"
# Imports and function declarations are hoisted, so nothing that stands before them speaks for them.
_DECLARATIONS = """(class_declaration) (lexical_declaration (variable_declarator value: (_)))
  (variable_declaration (variable_declarator value: (_)))"""
_LISTED = f"""[{_STATEMENTS} {_DECLARATIONS} (export_statement declaration: [{_DECLARATIONS}])
  (export_statement value: (_))] @statement"""
_PLAIN = f"""
(program {_LISTED}) (statement_block {_LISTED}) (switch_case {_LISTED}) (switch_default {_LISTED})
(if_statement consequence: {_LONE})
(else_clause {_LONE})
(for_statement body: {_LONE}) (for_in_statement body: {_LONE})
(while_statement body: {_LONE}) (do_statement body: {_LONE})
(arrow_function body: (expression) @expression)
(binary_expression operator: ["&&" "||" "??"] right: (_) @expression)
(ternary_expression consequence: (_) @expression) (ternary_expression alternative: (_) @expression)
; In the arms, since TypeScript narrows no type by a condition that holds a marker.
(if_statement condition: (_) @condition consequence: (_) @true)
(if_statement condition: (_) @condition consequence: (_) @false.bare !alternative)
(if_statement condition: (_) @condition alternative: (else_clause (statement) @false))
[(function_declaration) (function_expression) (generator_function_declaration) (generator_function)
  (arrow_function) (method_definition)] @function
[(catch_clause) (switch_case) (switch_default)] @clause
[(comment) (expression_statement . (string) .) "else" "finally"] @skip
(ternary_expression "?" @skip)
[(lexical_declaration . (variable_declarator !value) .)
  (variable_declaration . (variable_declarator !value) .)] @skip
(program [(comment) (hash_bang_line)] @preamble)
"""
_TYPED = f"""{_PLAIN}
[(type_annotation) (type_arguments) (type_parameters) (type_alias_declaration)
  (interface_declaration) (ambient_declaration) (function_signature) (method_signature)
  (abstract_method_signature) (index_signature) (public_field_definition !value)] @skip
"""
_TYPESCRIPT = Grammar("tree_sitter_typescript:language_typescript", _TYPED)
_TSX = Grammar("tree_sitter_typescript:language_tsx", _TYPED)
_JAVASCRIPT = Grammar("tree_sitter_javascript:language", _PLAIN)

# It has no import, so it fits either kind of module, and neither a bundler nor a mock sees it.
# Before Node 20.16 only CommonJS can record.
_TAIL = """
;function $name(slot) {
  if ($name[slot]) return;
  try {
    var fs = (globalThis.process.getBuiltinModule || require)("fs");
    var file = fs.openSync("$marks", "r+");
    $name[slot] = fs.writeSync(file, "1", slot);
    fs.closeSync(file);
  } catch (error) {}
}
$name($slot);
"""

COVERAGE = Markers(
    grammars={
        # Flow's types, which JavaScript files may hold, are close to TypeScript's.
        **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), (_JAVASCRIPT, _TSX)),
        **dict.fromkeys((".ts", ".mts", ".cts"), (_TYPESCRIPT,)),
        ".tsx": (_TSX,),
    },
    forms={
        "statement": ("$name($slot); ", ""),
        # A statement without a semicolon may end in a comment.
        **dict.fromkeys(("lone", "true", "false"), ("{ $name($slot); ", "\n}")),
        "false.bare": ("{ ", "\n} else { $name($slot) }"),
        "expression": ("($name($slot), ", "\n)"),
    },
    head="\n// @ts-nocheck\n",
    tail=_TAIL,
    declarations=(".d.ts", ".d.mts", ".d.cts"),
    may_be_mute=True,
)
