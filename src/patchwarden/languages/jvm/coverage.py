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
(program (class_declaration body: (class_body "}" @loaded)))
"""
# A class of its own, since not every kind of type can hold a private field.
_TAIL = """
final class $name {
    private static final boolean[] SEEN = new boolean[$count];

    private $name() {}

    static void hit(int slot) {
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
    }
}
"""

COVERAGE = Markers(
    grammars={".java": (Grammar(GRAMMAR, _QUERY),)},
    forms={
        "statement": ("$name.hit($slot); ", ""),
        "lone": ("{ $name.hit($slot); ", " }"),
        "loaded": ("static { $name.hit($slot); } ", ""),
    },
    tail=_TAIL,
    declarations=("package-info.java", "module-info.java"),
)
