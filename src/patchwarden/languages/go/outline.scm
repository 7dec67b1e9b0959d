(function_declaration name: (_) @name) @definition
(method_declaration name: (_) @name) @definition
(call_expression function: (_) @callee
  arguments: (argument_list . (interpreted_string_literal) @name . (func_literal))
  (#match? @callee "^\\w+[.]Run$")) @definition
(call_expression arguments: (_) @arguments) @call
(call_expression function: (_) @callee arguments: (argument_list (_))
  (#match? @callee "^([a-z]\\w?[.](Error|Fatal)f?|panic)$")) @check
; The methods of a suite, or of an object that asserts.
(expression_statement (call_expression function: (selector_expression field: (_) @method)) @check
  (#match? @method "^(Not?)?(Equal|Err|Nil|True|False|Len|Contains|Empty|Zero|Panics|Greater|Less)"))
; Whatever is handed the test can fail it.
(call_expression arguments: (argument_list (identifier) @test) (#any-of? @test "t" "tb")) @handed
[(interpreted_string_literal) (raw_string_literal) (rune_literal) (int_literal) (float_literal)
 (true) (false)] @literal
(comment) @comment
(source_file (var_declaration (var_spec name: (_) @variable value: (_) @table)))

[(function_declaration) (method_declaration) (func_literal)] @function
[(for_statement) (expression_switch_statement) (type_switch_statement) (select_statement)] @loop
[(continue_statement) (break_statement)] @jump
((return_statement) @return (#eq? @return "return"))

(if_statement condition: (_) @never consequence: (_) @muted
  (#match? @never "^false( &&|$)|&& false$"))
(if_statement condition: (binary_expression left: (_) @one "!=" right: (_) @other)
  consequence: (_) @muted (#eq? @one @other) (#not-match? @one "[(]"))
; A stand-in that always panics checks nothing.
(_ parameters: (_) body: (block) @muted (#match? @muted "^[{]\\s*panic[(]"))
((expression_statement) @muted (#match? @muted "^\\w+[.]True[(]t, true[)]"))

; Almost any result passes these.
((if_statement condition: (_) @claim consequence: (_) @weak)
  (#match? @claim "^((\\w*[eE]rr|r|recover[(][)]) != nil|(?!\\w*[eE]rr\\b)\\w+ == (nil|\"\")|len[(]\\w+[)] == 0)$"))
((call_expression function: (_) @callee) @weak
  (#match? @callee "(NoErr\\w*|NotNil|NotPanics|NotEmpty|IsType)f?$"))
