(call_expression function: (_) @callee
  arguments: (arguments . (_) @name [(arrow_function) (function_expression)])
  (#match? @callee "^([fx]?it|x?test|specify|t[.]test)\\b")) @definition
(call_expression function: (_) @callee arguments: (arguments . (_) @name)
  (#match? @callee "^([fx]?describe|context|suite)($|[.](only|skip|each|concurrent))")) @suite
(function_declaration name: (_) @name) @definition
(method_definition name: (_) @name) @definition
(assignment_expression left: (member_expression property: (_) @name)
  right: [(arrow_function) (function_expression)]) @definition
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @definition
(call_expression arguments: (_) @arguments) @call
(new_expression arguments: (_) @arguments) @call
(throw_statement) @check
(expression_statement (member_expression) @check (#match? @check "[.]should[.]"))
(call_expression function: (_) @callee (#match? @callee "^s?t[.]\\w+$")
  (#not-match? @callee "[.](log|comment|diagnostic|plan|end|pass|skip|todo|teardown)$")) @check
[(string) (template_string) (number) (regex) (true) (false) (null) (undefined)] @literal
(comment) @comment
(variable_declarator name: (identifier) @variable value: (array) @table)

[(function_declaration) (function_expression) (arrow_function) (method_definition)] @function
[(for_statement) (for_in_statement) (while_statement) (do_statement) (switch_statement)] @loop
[(continue_statement) (break_statement)] @jump
((return_statement) @return
  (#match? @return "^return( true| undefined| (done|t[.]end|Promise[.]resolve)[(][)])?;?$"))

(if_statement condition: (_) @never consequence: (_) @muted (#match? @never "^[(](false|0)( &&|[)])"))
((expression_statement) @muted
  (#match? @muted "^(expect|assert[.\\w]*|t[.]\\w+)[(](true|1)(, (true|1))?[)]"))
; With no matcher, or with one that compares a value with itself.
(expression_statement (call_expression function: (_) @callee arguments: (arguments . (_) .))
  (#eq? @callee "expect")) @muted
((call_expression function: (member_expression object: (call_expression arguments: (arguments (_) @one)))
  arguments: (arguments (_) @other)) @muted
  (#match? @muted "^expect[(]") (#eq? @one @other) (#not-match? @one "[(]"))
((call_expression function: (_) @callee arguments: (arguments . (_) @one . (_) @other .)) @muted
  (#match? @callee "[eE]qual$") (#eq? @one @other) (#not-match? @one "[(]"))
; A stand-in that always throws checks nothing.
(_ parameters: (_) body: (statement_block . (throw_statement) @muted))
(try_statement body: (_) @guarded handler: (_) @handler)

; Almost any result passes these.
((call_expression function: (_) @callee) @weak
  (#match? @callee "[.](not[.](toThrow\\w*|toBeNull|toBeUndefined)|not[.]throw|toBeDefined|toBeTypeOf|doesNot(Throw|Reject)|notThrows\\w*|ifError)$"))
((expression_statement (call_expression) @weak)
  (#match? @weak "^[\\w.]+[(](typeof |Array[.]isArray[(]|[\\w.]+ !==? (undefined|null)[,)]|[\\w.]+[.]length >=? 0[,)])"))
((call_expression function: (_) @callee arguments: (arguments . (identifier) @value)) @weak
  (#match? @callee "(^assert|[.]ok|[.]truthy)$") (#match? @value "^(result|res|out|output|value)$"))
((call_expression) @weak
  (#match? @weak "^expect[(](\\w+[)][.]toBeTruthy[(]|[\\w.]+[.]length[)][.]toBeGreaterThan[(]0[)])"))
