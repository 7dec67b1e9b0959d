(function_definition name: (_) @name) @definition
(class_definition name: (_) @name) @suite
(decorated_definition) @decorated
(call arguments: (_) @arguments) @call
[(assert_statement) (raise_statement)] @check
[(string) (integer) (float) (true) (false) (none)] @literal
(comment) @comment
(module (expression_statement (assignment left: (identifier) @variable right: (_) @table)))

[(function_definition) (lambda)] @function
[(for_statement) (while_statement)] @loop
[(continue_statement) (break_statement)] @jump
((return_statement) @return (#match? @return "^return( None| True)?$"))

(if_statement condition: (_) @never consequence: (_) @muted
  (#match? @never "^(False|0|None|not True)( and |$)"))
(for_statement right: (_) @never body: (_) @muted (#any-of? @never "[]" "()"))
((assert_statement) @muted (#match? @muted "^assert (True|1|not False)(,|$|\\s+or )| or True(,|$)"))
(assert_statement . (tuple)) @muted
((assert_statement . (comparison_operator . (_) @one . ["==" "is"] . (_) @other .)) @muted
  (#eq? @one @other) (#not-match? @one "[(]"))
((call function: (_) @callee arguments: (argument_list . (_) @one . (_) @other .)) @muted
  (#match? @callee "[.]assert(Equal|Is)$") (#eq? @one @other) (#not-match? @one "[(]"))
; A stand-in that always raises checks nothing.
(function_definition body: (block . (raise_statement) @muted (#not-match? @muted "Assert")))
((expression_statement) @muted (#match? @muted "^self[.]assert\\w+[(](True|1)(, (True|1))?[)]"))
(with_statement (with_clause) @quiet body: (_) @muted
  (#match? @quiet "suppress[(].*(\\bException|BaseException|AssertionError)"))
(try_statement body: (_) @guarded (except_clause) @handler
  (#match? @handler "^except( *:|[^:]*(\\bException|BaseException|AssertionError))"))

; Almost any result passes these.
((assert_statement . (_) @claim) @weak
  (#match? @claim "^(?!.* and )(.* is not None|(isinstance|callable|hasattr)[(].*|len[(].*[)] (> 0|>= [01])|(result|res|out|output|value))$"))
((call function: (_) @callee) @weak
  (#match? @callee "[.]assert(IsNotNone|IsInstance|_called(_once)?)$|does_not_raise"))
((call function: (_) @callee) @weak (#eq? @callee "pytest.fail"))
