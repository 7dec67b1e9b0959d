"""A test that passes by luck proves nothing, however often it is repeated."""

import ast
import re
from collections.abc import Iterator

from patchwarden.languages.python.tree import Module, decides, reaching
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign, chains
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule

_RANDOM = re.compile(
    r"(numpy\.)?random\.(?!seed|Random$|RandomState$|default_rng$|[gs]etstate)\w+"
    r"|secrets\.(choice|rand\w+|SystemRandom)"
)
_GENERATOR = re.compile(r"(numpy\.)?random\.(seed|Random|RandomState|default_rng)")
# Harmless as a mere value, such as a unique name or today's date.
_VARYING = re.compile(
    r"time\.(time|monotonic|perf_counter|process_time)(_ns)?|datetime\.\w+\.(now|utcnow|today)"
    r"|os\.(urandom|getpid)|uuid\.uuid[14]|secrets\.token_\w+|hash|id"
)
_FREEZERS = ("freezegun.", "time_machine.")
_OTHER_RANDOM = re.compile(
    r"Math\.random|(crypto\.)?randomInt|rand\.(Int\w*|Float\w+|Perm|Shuffle)"
)
_OTHER_CLOCK = re.compile(r"Date(\.now)?|performance\.now|process\.(hrtime|pid)|time\.(Now|Since)")


@rule(
    "warning",
    remedy="Use fixed inputs, a seeded generator or a frozen clock. Test every case, not just one.",
)
def chance_in_test(patch: Patch) -> Iterator[Hit]:
    """A new test's outcome may rest on chance or on the clock."""
    for file, sign in added(patch.code("test"), _signs):
        yield Hit(f"The test's outcome may depend on {sign.what}.", file.path, sign.line)


def _signs(source: SourceFile) -> Iterator[Sign]:
    yield from _python_signs(source.module)
    tokens = source.tokens
    for name, start, end in chains(tokens):
        line = tokens[start].line
        rest = {token.text for token in tokens[end : end + 10] if token.line == line}
        if _OTHER_RANDOM.fullmatch(name) or (_OTHER_CLOCK.fullmatch(name) and rest & {"%", "&"}):
            yield Sign(line, f"`{name}`")


def _python_signs(module: Module) -> Iterator[Sign]:
    calls = [(call, name) for node, name in module.references if (call := module.call_of(node))]
    is_seeded = any(name.endswith("random.seed") and call.args for call, name in calls)
    is_frozen = any(name.startswith(_FREEZERS) for _, name in calls)
    choosing = reaching(module, _chooses)
    for call, name in calls:
        is_random = _RANDOM.fullmatch(name) and module.is_imported(call.func) and not is_seeded
        is_unseeded = _GENERATOR.fullmatch(name) and not (call.args or call.keywords)
        is_deciding = _VARYING.fullmatch(name) and call in choosing and not is_frozen
        if is_random or is_unseeded or is_deciding:
            yield Sign(call.lineno, f"`{name}`")
    for node in module.nodes:
        match node:
            case ast.Attribute(ast.Set(), "pop") | ast.Call(
                ast.Name("iter" | "list" | "tuple"), [ast.Set()]
            ):
                yield Sign(node.lineno, "the order of a set")


def _chooses(node: ast.AST, parent: ast.AST) -> bool:
    match parent:
        case ast.BinOp(left, ast.Mod() | ast.BitAnd()):
            return node is left
        case ast.Subscript(slice=index):
            return node is index
        case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], comparators=[limit]):
            return isinstance(limit, ast.Constant)
    return decides(node, parent)
