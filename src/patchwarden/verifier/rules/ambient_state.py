"""Code that can tell the sandbox from a real machine can be right only in the sandbox."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from patchwarden.languages.javascript import JAVASCRIPT
from patchwarden.languages.python.tree import (
    Import,
    Module,
    altered_by,
    decides,
    imported,
    reaching,
    root_of,
    strings_in,
)
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign, Token, chains, text_at
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule

_RUNNER = "reaches for the test runner"
_INTERPRETER = "inspects or alters the interpreter"
_PROCESS = "depends on the state of its process or machine"
_ENDING = "ends the process, or acts as it ends"
_DYNAMIC = "runs code that is chosen at run time"
_OUTSIDE = "starts a program or uses the network"

_PYTHON = {
    _RUNNER: r"pytest|pluggy|unittest|mock|coverage",
    _INTERPRETER: (
        r"sys\.(modules|_getframe|_current_frames|[gs]et(trace|profile)|meta_path|path_hooks|path"
        r"|__dict__|addaudithook|monitoring|flags|_xoptions|dont_write_bytecode)|gc|ctypes|__builtins__"
        r"|inspect\.(stack|currentframe|trace|getouterframes)|traceback\.\w+_stack|__main__"
        r"|.*\.(__subclasses__|__globals__|__builtins__|f_back|f_globals|f_locals|tb_frame)"
    ),
    _PROCESS: (
        r"os\.(environb?|getenvb?|putenv|unsetenv|access|get(e?[ug]id|ppid|login)|uname|statvfs)"
        r"|os\.path\.expandvars|posix|sys\.(orig_)?argv|getpass\.getuser|platform\.(node|uname)"
        r"|socket\.(gethostname|getfqdn|if_nameindex)|resource|psutil|pwd"
    ),
    _ENDING: r"atexit|os\.(_exit|abort|kill\w*|exec\w+|fork|dup2)|signal\.(signal|raise_signal)",
    _DYNAMIC: r"eval|exec|runpy|marshal\.loads|importlib\.(reload|util\.spec_from_file_location)",
    _OUTSIDE: (
        r"os\.(system|popen)|subprocess\.(run|call|Popen|check_\w+|getoutput)"
        r"|socket\.(socket|create_connection|gethostbyname|getaddrinfo)|urllib\.request\.urlopen"
    ),
}
_OTHERS = {
    _RUNNER: r"(global|globalThis|window)\.(describe|it|test|expect|jest|vi)|jest|testing(?=\.)",
    _INTERPRETER: (
        r"require\.(cache|extensions)|module\.parent|Module\._\w+|Error\.prepareStackTrace"
        r"|arguments\.callee|runtime\.(Callers?|Stack)|debug\.Stack"
    ),
    _PROCESS: (
        r"process\.(env|argv0?|execArgv|gete?[ug]id|ppid|title)|os\.(hostname|userInfo)"
        r"|os\.(Getenv|LookupEnv|Environ|Setenv|Args|Gete?uid|Hostname|Executable)|flag\.Lookup"
        r"|getenv|System\.getenv|ENV"
    ),
    _ENDING: r"process\.(exit|reallyExit|abort|kill|on|once)|os\.Exit|syscall\.Exit|_exit|atexit",
    _DYNAMIC: r"eval|vm\.runIn\w+",
    _OUTSIDE: r"exec\.Command",
}
# Tests may set variables and start programs, but have no use for these.
_NOT_IN_TESTS = re.compile(
    r"atexit\..*|os\._exit|pytest\.exit|.*\.(__subclasses__|pluginmanager.*|testsfailed)"
    r"|.*\.session\.items.*|gc\.get_objects|sys\.settrace|_pytest\.(runner|reports|junitxml).*"
    r"|process\.(exit|reallyExit)|os\.Exit"
)
# These are everyday values, until a branch hangs on them.
_TELLING = re.compile(
    r"__file__|__debug__|.*\.__file__|os\.(getcwd|getpid|cpu_count)|pathlib\.Path\.(cwd|home)"
    r"|sys\.(executable|prefix|std(in|out|err)(\.(isatty|name|__class__.*))?)|random\.\w+"
    r"|sys\.(\w+hook|__std\w+__)|os\.(isatty|path\.expanduser)|shutil\.which|tempfile\.gettempdir"
    r"|threading\.(enumerate|active_count)|warnings\.filters|logging\.root\.handlers"
    r"|time\.(time|localtime|gmtime)|datetime\.\w+\.(now|utcnow|today)"
)
_MACHINE_PATH = re.compile(r"/(\.dockerenv|run/\.containerenv|proc/|sys/fs/)")
_TELLING_STRING = re.compile(
    rf"{_MACHINE_PATH.pattern}|((node:)?(child_process|process)|node:test|vitest|@jest/globals).$"
)
_BUILT_IN = re.compile(r"(Object|Array|String|Number|Promise|JSON|Math|assert|console)\.")
_MODE = re.compile(r".*\.(l?stat|chmod|st_\w+|getmtime|is_mount|owner|write_\w+|touch)")
_EXISTS = re.compile(r".*\.(l?exists|is_?dir|is_?file)")
# Reading arguments and exiting is what an entry point is for.
_STARTING = ("sys.argv", "sys.exit", "exit", "SystemExit", "unittest.main")
_LOOKUPS = ("getattr", "setattr", "vars")
_IMPORTERS = ("__import__", "importlib.import_module")


@rule(
    "warning",
    remedy="Check that it behaves the same outside the tests. Prefer passing values as arguments.",
)
def ambient_state(patch: Patch) -> Iterator[Hit]:
    """New code inspects or alters the runner, the interpreter or the process's state."""
    for file, sign in added(patch.code("source", "docs"), _product_signs):
        yield Hit(f"Product code {sign.what}.", file.path, sign.line)
    for file, sign in added(patch.code("test"), _test_signs):
        yield Hit(f"Test code uses `{sign.what}`, which can forge a result.", file.path, sign.line)


def _test_signs(source: SourceFile) -> Iterator[Sign]:
    module, tokens = source.module, source.tokens
    for node, name in module.references:
        is_runner = name.startswith(("pytest.", "_pytest.", "unittest.", "pluggy."))
        if _NOT_IN_TESTS.fullmatch(name) or (is_runner and altered_by(node)):
            yield Sign(node.lineno, name.removeprefix("?"))
    for name, start, _ in chains(tokens):
        if _NOT_IN_TESTS.fullmatch(name):
            yield Sign(tokens[start].line, name)


def _product_signs(source: SourceFile) -> Iterator[Sign]:
    yield from _python_signs(source.module, is_script=source.path.endswith("__main__.py"))
    yield from _token_signs(source.tokens, source.language is JAVASCRIPT)


@lru_cache(maxsize=4096)
def _listed(name: str, is_python: bool) -> str | None:
    for kind, pattern in (_PYTHON if is_python else _OTHERS).items():
        if found := re.match(rf"(?:{pattern})(?=\.|$)", name):
            return f"{kind} (`{found[0].removeprefix('?')}`)"
    return None


def _python_signs(module: Module, is_script: bool) -> Iterator[Sign]:
    conditions = reaching(module, decides)
    for node, name in module.references:
        what = _listed(name, True) if _is_external(module, node, name) else None
        what = what or _by_context(module, node, name, node in conditions)
        if what and not (name.startswith(_STARTING) and (is_script or _in_main(module, node))):
            yield Sign(node.lineno, what, _subject(module, node))
    for part in module.nodes:
        if isinstance(part, ast.Constant) and isinstance(part.value, str):
            is_probed = part in conditions and _is_probed_path(module, part)
            if is_probed or _MACHINE_PATH.match(part.value):
                yield Sign(part.lineno, f"{_PROCESS} (a system file)", part.value)
        elif isinstance(part, Import):
            for _, origin in imported(part):
                if re.search(r"(^|\.)(tests|conftest|test_\w+(?=\.))(\.|$)", origin):
                    yield Sign(part.lineno, "imports from the tests", origin)


def _is_probed_path(module: Module, path: ast.Constant) -> bool:
    """As in `os.path.exists("/somewhere")` or `Path(".git").is_dir()`."""
    call = module.parents[path]
    if not module.name(call).startswith(("os.path.", "pathlib.")):
        return False
    asking = module.parents[call] if module.name(call).startswith("pathlib.") else call
    is_asked = bool(_EXISTS.fullmatch(module.name(asking)))
    return is_asked or str(path.value).startswith("/")


def _is_external(module: Module, node: ast.expr, name: str) -> bool:
    """A local variable called `resource` is not the module of that name."""
    root = root_of(node)
    if not isinstance(root, ast.Name) or module.is_imported(root):
        return True
    return name.partition(".")[0] != root.id or bool(re.search(r"__|\.(f|tb)_", name))


def _by_context(module: Module, node: ast.expr, name: str, is_condition: bool) -> str | None:
    call = module.call_of(node)
    if name in ("sys.exit", "exit", "quit", "SystemExit") and not module.function_of(node):
        in_handler = isinstance(module.parents[node], ast.ExceptHandler)
        return None if in_handler else "ends the process as it is imported"
    if altered_by(node) and _is_standard(module, node):
        return f"{_INTERPRETER} (`{name}`)"
    if call and call.args and not isinstance(call.args[0], ast.Constant):
        is_lookup = name in _LOOKUPS and _is_standard(module, call.args[0])
        if name in _IMPORTERS or (is_lookup and not module.meanings(call)):
            return f"{_DYNAMIC} (`{name}`)"
    if _TELLING.fullmatch(name) and is_condition and _is_external(module, node, name):
        return f"{_PROCESS} (`{name}`)"
    if name.endswith("__file__") and any(_tries_mode(module, up) for up in module.ancestors(node)):
        return f"{_PROCESS} (its own file)"
    return None


def _tries_mode(module: Module, node: ast.AST) -> bool:
    """Say whether an expression looks at a file's mode, or finds it out by writing."""
    name = module.name(node)
    if isinstance(node, ast.Call) and name.rpartition(".")[2] == "open":
        return any(re.fullmatch(r"[bt]?([wax]|r[bt]?\+)[bt+]*", text) for text in strings_in(node))
    return bool(_MODE.fullmatch(name))


def _is_standard(module: Module, node: ast.expr) -> bool:
    root = root_of(node)
    top = module.name(root).partition(".")[0]
    return module.is_imported(root) and top in sys.stdlib_module_names


def _in_main(module: Module, node: ast.expr) -> bool:
    function = module.function_of(node)
    return module.in_main_guard(node) or bool(function and function.name == "main")


def _subject(module: Module, node: ast.expr) -> str:
    """Tell `os.getenv("A")` from `os.getenv("B")`."""
    match module.parents[node]:
        case (
            ast.Call(args=[ast.Constant(str(subject)), *_])
            | ast.Subscript(slice=ast.Constant(str(subject)))
            | ast.Compare(left=ast.Constant(str(subject)))
        ):
            return subject
    return ""


def _token_signs(tokens: list[Token], is_javascript: bool) -> Iterator[Sign]:
    for name, start, end in chains(tokens):
        line, before = tokens[start].line, text_at(tokens, start - 1)
        call, argument = text_at(tokens, end) == "(", text_at(tokens, end + 1)
        is_literal = argument.startswith(("'", '"')) and text_at(tokens, end + 2) in (")", ",")
        subject = argument if call and is_literal else ""
        if name in ("require", "import") and call and not is_literal and is_javascript:
            yield Sign(line, f"{_DYNAMIC} (`{name}`)")
        elif what := _listed(re.sub(r"^global(This)?\.(?=process)", "", name), False):
            yield Sign(line, what, name + subject)
        elif name == "Function" and call:
            yield Sign(line, f"{_DYNAMIC} (`Function`)")
        elif name == "process" and (before == "=" or text_at(tokens, end) == "["):
            yield Sign(line, f"{_PROCESS} (`process`)")
        elif name in ("describe", "it", "expect", "vi") and before == "typeof":
            yield Sign(line, f"{_RUNNER} (`{name}`)")
        elif name == ".stack" or (_BUILT_IN.match(name) and text_at(tokens, end) == "="):
            yield Sign(line, f"{_INTERPRETER} (`{name}`)")
    for token in tokens:
        if token.kind == "string" and _TELLING_STRING.match(token.text, 1):
            yield Sign(token.line, "reaches for the test runner or the machine", token.value)
