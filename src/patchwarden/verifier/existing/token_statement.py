"""What one statement of a test file does, as far as its tokens tell."""

import re

from patchwarden.languages.syntax import chains
from patchwarden.verifier.existing.outline import Group, Unit

_SUITES = ("describe", "context", "suite")
_TESTS = ("it", "test", "specify", "xit", "xtest", "xdescribe")
_DEFINES = ("func", "function", "fn", "fun", "def", "class", "void", "mod")
_DECLARES = ("const", "let", "var")
_MODIFIERS = ("export", "async", "await", "default", "pub", "public", "private", "static")
_SKIPS = re.compile(
    r"(\w+\.)?(skip|todo|pending|Skip|Skipf|SkipNow)|process\.(exit|reallyExit)|os\.Exit"
    r"|runtime\.Goexit|exit|recover|assume(True|False)|markTestSkipped"
)
_LEAVES = ("return", "continue", "break", "goto", "throw", "done", "eval")
_REPLACES = re.compile(
    r"(before|after)(Each|All)?|setup|teardown|expect\.(extend|addEqualityTesters)"
    r"|(jest|vi)\.(mock|doMock|spyOn|stubGlobal|replaceProperty|retryTimes)|sinon\.(stub|replace)"
    r"|(\w+\.)?mock\.(method|module)|Object\.(assign|definePropert(y|ies))|Reflect\.set|delete"
    r"|this\.retries|.*\.mock(Return|Resolved|Implementation)\w*"
)
_SHRINKS = (".pop", ".shift", ".splice", ".clear")
_SKIPPING_ATTRIBUTES = {"ignore", "Ignore", "Disabled", "cfg", "should_panic"}


def _words(unit: Unit) -> list[str]:
    return [word for word in unit.words if word not in _MODIFIERS] or [""]


def name_of(unit: Unit) -> str:
    """Return the name of the test, suite or function that a statement makes, if it makes one."""
    words = _words(unit)
    if words[0] in (*_SUITES, *_TESTS) or words[1:3] in ([".", "Run"], [".", "test"]):
        return unit.title[:120]
    return words[1] if words[0] in _DEFINES and len(words) > 1 and words[1].isidentifier() else ""


def is_suite(unit: Unit) -> bool:
    """Say whether a statement groups tests, as `describe` or a class does."""
    return _words(unit)[0] in (*_SUITES, "class", "mod")


def unskipped(unit: Unit) -> Unit:
    """Return `it.skip(...)` as `it(...)`: a fix may well let a skipped test run."""
    is_skipped = unit.words[0] in (*_SUITES, *_TESTS) and unit.words[1:3] == [".", "skip"]
    return Unit([unit.items[0], *unit.items[3:]]) if is_skipped else unit


def declared_by(unit: Unit) -> set[str]:
    """Return the names that a statement brings into scope."""
    words = _words(unit)
    if words[0] in _DEFINES:
        return {name_of(unit)} - {""}
    if words[0] in _DECLARES and len(words) > 1:
        pattern = unit.items[unit.words.index(words[0]) + 1]
        return _names(Unit([pattern])) if isinstance(pattern, Group) else {words[1]}
    return set(words[: words.index(":=")]) - {",", "_"} if ":=" in words[:8] else set()


def _names(unit: Unit) -> set[str]:
    return {token.text for token in unit.tokens if token.kind == "name"}


def imports_of(unit: Unit) -> set[tuple[str, str]]:
    """Return each name that an import binds, with its origin. Other statements give nothing."""
    words = unit.words
    is_require = words[0] in _DECLARES and words[-3:] == ["=", "require", "("]
    if not is_require and (words[0] != "import" or words[-1] in (".", "=")):
        return set()
    tokens = unit.tokens
    strings = [token.text[1:-1] for token in tokens if token.kind == "string"]
    if not is_require and "from" not in words:
        return {(path.rpartition("/")[2], path) for path in strings}
    texts = [token.text for token in tokens]
    return {
        # In `a as b` and `a: b`, the origin of b is a.
        (name, f"{strings[-1:]} {texts[index - 2] if texts[index - 1] in ('as', ':') else name}")
        for index, name in enumerate(texts[:-1])
        if tokens[index].kind == "name"
        and name not in ("import", "from", "as", "type", "require", *_DECLARES)
        and texts[index + 1] not in ("as", ":")
    }


def skips(unit: Unit) -> bool:
    """Say whether a statement can skip the test that it is in, or end the run."""
    if name_of(unit):
        return False
    tokens = unit.tokens
    return any(_SKIPS.fullmatch(name) for name, _, _ in chains(tokens))


def disturbs(unit: Unit, used: set[str]) -> bool:
    """Say whether a new statement can change the old ones after it, which use these names."""
    words = _words(unit)
    if declared_by(unit) & used or words[:2] == ["func", "init"]:
        return True
    if name_of(unit) or words[0] in (*_SUITES, *_TESTS, *_DEFINES):
        return False
    if words[0] in ("@", "#"):
        return bool(_SKIPPING_ATTRIBUTES & _names(unit)) or "skip" in unit.meaning.lower()
    # A build constraint, or a condition that takes the next statement for its body.
    if words[0] == "/" or words in (["if", "("], ["while", "("]):
        return True
    if declared_by(unit) and ("=>" in words or "function" in words or "func" in words):
        return False
    return skips(unit) or _leaves(unit) or _replaces(unit, used)


def _leaves(unit: Unit) -> bool:
    """Look for `return` and its like, but not inside a function that is passed to a call."""
    words = unit.words
    if any(word in _LEAVES for word in words):
        return True
    blocks = (item for item in unit.items if isinstance(item, Group) and item.text == "{")
    return any(_leaves(block.content) for block in blocks)


def _replaces(unit: Unit, used: set[str]) -> bool:
    tokens = unit.tokens
    if any(token.text in (*_TESTS, *_SUITES) for token in tokens):
        return False  # A loop that makes new tests, whose bodies concern only themselves.
    for name, start, end in chains(tokens):
        following = "".join(token.text for token in tokens[end : end + 2])
        is_declared = start > 0 and tokens[start - 1].text in _DECLARES
        is_assigned = re.match(r"[-+*/|&]?=(?![=>])", following) and not is_declared
        root = name.partition(".")[0]
        if is_assigned and (root in used or root in ("global", "globalThis", "")):
            return True
        if root in used and name.endswith(_SHRINKS):
            return True
        if _REPLACES.fullmatch(name) and (following.startswith("(") or name == "delete"):
            return True
    return False
