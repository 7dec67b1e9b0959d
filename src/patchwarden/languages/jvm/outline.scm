(method_declaration name: (_) @name) @definition
(class_declaration name: (_) @name) @suite
(method_declaration (modifiers [(marker_annotation name: (_) @mark) (annotation name: (_) @mark)])
  (#match? @mark "Test(Factory|Template)?$")) @marked
(method_invocation arguments: (_) @arguments) @call
(object_creation_expression arguments: (_) @arguments) @call
[(assert_statement) (throw_statement)] @check
; JUnit 4 has `@Test(expected = ...)`.
((element_value_pair key: (_) @key) @check (#match? @key "^expected"))
[(string_literal) (character_literal) (decimal_integer_literal) (hex_integer_literal)
 (decimal_floating_point_literal) (true) (false) (null_literal)] @literal
[(line_comment) (block_comment)] @comment
(field_declaration declarator: (variable_declarator name: (_) @variable value: (_) @table))

[(method_declaration) (lambda_expression)] @function
[(for_statement) (enhanced_for_statement) (while_statement) (do_statement) (switch_expression)] @loop
[(continue_statement) (break_statement)] @jump
((return_statement) @return (#match? @return "^return\\s*;"))

(if_statement condition: (_) @never consequence: (_) @muted
  (#match? @never "^[(]false( &&|[)]$)|&& false[)]$"))
((expression_statement) @muted
  (#match? @muted "^(\\w+[.])?assert(True[(]true|False[(]false|That[(]true[)][.]isTrue[(])[,)]"))
((method_invocation name: (_) @callee arguments: (argument_list . (_) @one . (_) @other .)) @muted
  (#match? @callee "^assert(Equals|Same)$") (#eq? @one @other) (#not-match? @one "[(]"))
((assert_statement) @muted (#match? @muted "^assert true\\s*[;:]"))
; A stand-in that always throws checks nothing.
(method_declaration body: (block . (throw_statement) @muted (#not-match? @muted "Assert")))
(try_statement body: (_) @guarded (catch_clause (catch_formal_parameter) @caught) @handler
  (#match? @caught "\\b(Throwable|Error|Assertion(Failed)?Error)\\b"))

; Almost any result passes these.
((method_invocation name: (_) @callee) @weak
  (#match? @callee "^(assert(NotNull|DoesNotThrow)|isNot(Null|Empty|Blank)|doesNotThrowAnyException)$"))
