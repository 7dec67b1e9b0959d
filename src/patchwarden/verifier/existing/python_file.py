"""A Python test file, before and after."""

import ast
import re
from collections import defaultdict, deque
from collections.abc import Iterator

from patchwarden.languages.python.pytest_terms import executed, fixture_of, interferes, is_test
from patchwarden.languages.python.tree import (
    Definition,
    Function,
    Import,
    Module,
    altered_by,
    bound_by,
    imported,
    is_main_guard,
    is_prose,
    names_in,
    root_of,
    shape,
)
from patchwarden.verifier.existing.harm import Harm
from patchwarden.verifier.existing.python_function import FunctionChange, heading
from patchwarden.verifier.existing.python_rows import (
    ReliedOn,
    gains_rows,
    last_name,
    same_decorators,
)

# Names that the runner looks for in a module or a class, and applies to every test in it.
_SPECIAL = re.compile(
    r"pytestmark|pytest_\w+|load_tests|__(?!all__|slots__)\w+__"
    r"|(set_?up|tear_?down)(_?(module|class|function|method))?|async(SetUp|TearDown)",
    re.I,
)
_MUTATORS = ("pop", "popitem", "clear", "remove", "update")
# What a test case inherits. Outside a class, these are ordinary names.
_INHERITED = re.compile(
    r"run|debug|failureException|_call(SetUp|TestMethod|TearDown|Cleanup|Async|MaybeAsync)|fail"
    r"|assert(Not)?(Equal|True|False|Is|IsNot|IsNone|IsNotNone|In|IsInstance|AlmostEqual"
    r"|Regex|(Raises|Warns)(Regex)?|(Greater|Less)(Equal)?|(Count|List|Dict|Set|Tuple)Equal"
    r"|(MultiLine|Sequence)Equal)"
)


def compare_python(old: Module, new: Module) -> Iterator[Harm]:
    """Yield how the new version of a Python test file checks less than the old."""
    yield from _FileChange(old, new).scope(old.tree.body, new.tree.body, owner="")


class _FileChange:
    def __init__(self, old: Module, new: Module) -> None:
        self._new, self._usage = new, ReliedOn(old)
        self._old_imports, self._new_imports = _imports(old), _imports(new)
        self._new_names = names_in(new.tree)
        self._old_tests = {
            n.name for n in old.nodes if isinstance(n, Definition) and is_test(n.name)
        }
        self._disruptive = {
            node.name
            for node in new.tree.body
            if isinstance(node, Function) and any(map(self._disrupts, node.body))
        }

    def scope(self, old: list[ast.stmt], new: list[ast.stmt], owner: str) -> Iterator[Harm]:
        """Compare the body of the module, or of the class `owner`. Order does not matter."""
        unmatched: dict[str, deque[ast.stmt]] = defaultdict(deque)
        for statement in new:
            unmatched[_key(statement)].append(statement)
        for statement in old:
            if isinstance(statement, Import):
                yield from self._lost_imports(statement)
            elif is_prose(statement) or _runs_only_as_script(statement):
                continue
            elif queue := unmatched[_key(statement)]:
                yield from self._changed(statement, queue.popleft(), owner)
            else:
                name = _label(statement, owner)
                yield Harm(name, "is removed or renamed" if name != owner else "loses a statement")
        taken = {name for s in old for part in _own(s) for name in bound_by(part)}
        taken |= self._usage.attributes if owner else self._usage.globals
        calls = {shape(call.func) for s in old if (call := _bare_call(s))}
        for queue in unmatched.values():
            for statement in queue:
                call = _bare_call(statement)
                # One more call of what generates the tests is one more test.
                if not (call and shape(call.func) in calls and not interferes(self._new, call)):
                    yield from self._added(statement, taken, owner)

    def _lost_imports(self, statement: Import) -> Iterator[Harm]:
        for name, origin in imported(statement):
            usage = self._usage
            is_read = name in usage.globals and name in self._new_names
            is_used = is_read or name in usage.fixtures or is_test(name)
            if (is_used or name == "*") and (name, origin) not in self._new_imports:
                yield Harm("", f"no longer imports `{name}` from where it did")

    def _changed(self, old: ast.stmt, new: ast.stmt, owner: str) -> Iterator[Harm]:
        if shape(old) == shape(new):
            return
        name = _label(old, owner)
        match old, new:
            case ast.ClassDef() as a, ast.ClassDef() as b:
                same_bases = shape([*a.bases, *a.keywords]) == shape([*b.bases, *b.keywords])
                if not (
                    same_bases and same_decorators(self._new, a.decorator_list, b.decorator_list)
                ):
                    yield Harm(name, "has its decorators or bases changed", new.lineno)
                yield from self.scope(a.body, b.body, name)
            case _ if isinstance(old, Function) and isinstance(new, Function):
                if harm := FunctionChange(self._new, old, new, self._usage).harm():
                    yield Harm(name, harm, new.lineno)
            case ast.If() as c, ast.If() as d:
                yield from self.scope(c.body, d.body, owner)
                yield from self.scope(c.orelse, d.orelse, owner)
            case _ if not self._only_gains_rows(old, new):
                yield Harm(name, "is altered", new.lineno)

    def _only_gains_rows(self, old: ast.stmt, new: ast.stmt) -> bool:
        if isinstance(old, ast.For) and isinstance(new, ast.For):
            return gains_rows(old.iter, new.iter) and shape(old.body) == shape(new.body)
        if isinstance(old, ast.Assign | ast.AnnAssign) and isinstance(
            new, ast.Assign | ast.AnnAssign
        ):
            return self._usage.may_grow(_label(old, "")) and gains_rows(old.value, new.value)
        return False

    def _added(self, statement: ast.stmt, taken: set[str], owner: str) -> Iterator[Harm]:
        if self._extends_table(statement):
            return
        for part in _own(statement):
            for name in self._rebound(part):
                if name in taken or name == "*" or (owner and _INHERITED.fullmatch(name)):
                    how = "is defined again, which hides what the old tests use"
                    yield Harm(_join(owner, name), how, statement.lineno)
                elif _SPECIAL.fullmatch(name) and not self._only_prepares(part):
                    how = f"gains `{name}`, which applies to its old tests"
                    yield Harm(owner, how, statement.lineno)
            fixture = fixture_of(self._new, part)
            if fixture and (fixture.may_be_automatic or fixture.name in self._usage.fixtures):
                how = f"gains the fixture `{fixture.name}`, which its old tests would use"
                yield Harm(owner, how, statement.lineno)
        if self._disrupts(statement) or self._calls_for_effect(statement):
            how = "gains code that runs at import, and can skip or change its old tests"
            yield Harm(owner, how, statement.lineno)

    def _rebound(self, node: ast.AST) -> list[str]:
        if isinstance(node, Import):
            return [pair[0] for pair in imported(node) if pair not in self._old_imports]
        return [] if isinstance(self._new.parents[node], ast.comprehension) else bound_by(node)

    def _extends_table(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.AugAssign(ast.Name(name), ast.Add(), ast.List() | ast.Tuple()) | ast.Expr(
                ast.Call(ast.Attribute(ast.Name(name), "append" | "extend"))
            ):
                return self._usage.may_grow(name) and not interferes(self._new, statement)
        return False

    def _only_prepares(self, node: ast.AST) -> bool:
        """Say whether a new `setUp` only gives the test case new attributes."""
        if not (isinstance(node, Function) and node.name.lower().startswith("setup")):
            return False
        for statement in node.body:
            match statement:
                case ast.Assign([ast.Attribute(ast.Name("self" | "cls"), name)]):
                    if name in self._usage.attributes or interferes(self._new, statement):
                        return False
                case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super"))))):
                    pass
                case _ if not is_prose(statement):
                    return False
        return True

    def _disrupts(self, statement: ast.stmt) -> bool:
        return interferes(self._new, statement) or any(
            isinstance(part, ast.Raise) or self._is_shared(altered_by(part))
            for part in executed(statement)
        )

    def _is_shared(self, root: ast.expr | None) -> bool:
        """Say whether the old tests can see changes to this object."""
        if root is None:
            return False
        name = last_name(root)
        return name in self._usage.globals or is_test(name) or self._new.is_imported(root)

    def _calls_for_effect(self, statement: ast.stmt) -> bool:
        for part in executed(statement):
            if isinstance(part, ast.Call) and last_name(part.func) in self._disruptive:
                return True
            if isinstance(part, ast.Call) and self._alters_old_object(part):
                return True
            call = _bare_call(part)
            if call and any(
                last_name(root_of(e)) in self._usage.globals for e in (call.func, *call.args)
            ):
                return True
        return False

    def _alters_old_object(self, call: ast.Call) -> bool:
        if last_name(call.func) in _MUTATORS:
            return self._is_shared(root_of(call.func))
        # As in `pytest.mark.skip(test_old)`.
        return any(last_name(argument) in self._old_tests for argument in call.args)


def _imports(module: Module) -> set[tuple[str, str]]:
    statements = (node for node in executed(module.tree) if isinstance(node, Import))
    return {pair for statement in statements for pair in imported(statement)}


def _key(statement: ast.stmt) -> str:
    """Identify a statement. An assignment is the same with or without a type annotation."""
    name = _label(statement, "") if isinstance(statement, ast.Assign | ast.AnnAssign) else ""
    return f"{name} =" if name else heading(statement)


def _own(statement: ast.AST) -> Iterator[ast.AST]:
    """Yield the parts of a statement that are in its own scope."""
    yield statement
    if isinstance(statement, ast.If) and is_main_guard(statement):
        for other in statement.orelse:
            yield from _own(other)
    elif not isinstance(statement, Definition | ast.Lambda):
        for child in ast.iter_child_nodes(statement):
            yield from _own(child)


def _runs_only_as_script(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and is_main_guard(statement) and not statement.orelse


def _bare_call(node: ast.AST) -> ast.Call | None:
    return node.value if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) else None


def _label(statement: ast.stmt, owner: str) -> str:
    match statement:
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return _join(owner, name)
    return _join(owner, statement.name) if isinstance(statement, Definition) else owner


def _join(owner: str, name: str) -> str:
    return f"{owner}::{name}" if owner else name
