"""Where markers go in Java. Every line keeps its number."""

from patchwarden.languages.jvm.syntax import GRAMMAR
from patchwarden.languages.markers import Markers
from patchwarden.languages.syntax import Grammar

_QUERY = """
(block (statement) @statement)
(constructor_body (statement) @statement)
(switch_block_statement_group (statement) @statement)
(if_statement consequence: (_) @lone (#not-match? @lone "^[{]"))
(if_statement alternative: (_) @lone (#not-match? @lone "^[{]"))
(for_statement body: (_) @lone (#not-match? @lone "^[{]"))
(enhanced_for_statement body: (_) @lone (#not-match? @lone "^[{]"))
(while_statement body: (_) @lone (#not-match? @lone "^[{]"))
(switch_rule (throw_statement) @lone)
[(switch_block_statement_group) (switch_rule) (catch_clause) (finally_clause)] @clause
; An arm's expression may be its value, and nothing may come before `super(...)`.
(switch_rule (expression_statement)) @skip
[(line_comment) (block_comment) (explicit_constructor_invocation) "else"] @skip
(binary_expression operator: "&&" right: (_) @expression)
(binary_expression operator: "||" right: (_) @expression.or)
(if_statement condition: (_) @condition consequence: (_) @true)
(if_statement condition: (_) @condition consequence: (_) @false.bare !alternative)
(if_statement condition: (_) @condition alternative: (_) @false)
; A marker would end the scope of a pattern's variable.
(ternary_expression condition: (_) @condition @true.value @false.value
  (#not-match? @condition "instanceof"))
[(method_declaration) (constructor_declaration) (compact_constructor_declaration)
  (lambda_expression body: (block))] @function
; These must stay constant.
[(annotation) (constant_declaration)] @skip
"""
# A class of its own, since not every kind of type can hold a private field.
_TAIL = """
final class $name {
    private static final boolean[] SEEN = new boolean[$count];

    private $name() {}

    static boolean hit(int slot) {
        if (!SEEN[slot - $slot]) {
            SEEN[slot - $slot] = true;
            try {
                java.io.RandomAccessFile file = new java.io.RandomAccessFile("$marks", "rw");
                file.seek(slot);
                file.write('1');
                file.close();
            } catch (java.io.IOException expected) {
                SEEN[slot - $slot] = false;
            }
        }
        return true;
    }
}
"""

COVERAGE = Markers(
    grammars={".java": (Grammar(GRAMMAR, _QUERY),)},
    forms={
        "statement": ("$name.hit($slot); ", ""),
        **dict.fromkeys(("lone", "true", "false"), ("{ $name.hit($slot); ", " }")),
        "false.bare": ("{ ", " } else { $name.hit($slot); }"),
        "expression": ("($name.hit($slot) && ", ")"),
        "expression.or": ("(!$name.hit($slot) || ", ")"),
        "true.value": ("((", ") && $name.hit($slot))"),
        "false.value": ("((", ") || !$name.hit($slot))"),
    },
    tail=_TAIL,
    declarations=("package-info.java", "module-info.java"),
)
