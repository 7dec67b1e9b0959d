import signal
import time
from contextlib import suppress

import pytest

from patchwarden.host.deadline import Interrupted
from patchwarden.languages import syntax
from patchwarden.languages.syntax import MAX_CODE_BYTES, ParseLimit
from patchwarden.languages.table import syntax_of

# The parser reads to the end of the file at each of these.
OPEN_COMMENTS = "/* " * 100_000


def read(path, text):
    return syntax_of(path).read(text)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.js", "é = 'é // a' /* b */ + 1.5 // c", ["é", "=", "'é // a'", "+", "1.5"]),
        ("a.js", "`a${b + `c${d}`}e`", ["`a${", "b", "+", "`c${", "d", "}`", "}e`"]),
        ("a.js", "!/[/*']/.test(a / b)", ["!", "/[/*']/", ".", "test", "(", "a", "/", "b", ")"]),
        ("a.jsx", "<a>it's</a>; b", ["<", "a", ">", "it", "'", "s", "<", "/", "a", ">", ";", "b"]),
        ("a.js", "type A = `a${B}`", ["type", "A", "=", "`a${", "B", "}`"]),
        ("a.ts", "<string>'a'", ["<", "string", ">", "'a'"]),
        ("a.go", "//go:build a\n// b\npackage c", [*"//", "go", ":", "build", "a", "package", "c"]),
        ("a.go", "var a = `\n//`", ["var", "a", "=", "`\n//`"]),
        ("a.py", "t'{a['#']}' # b", ["t'{a['#']}'"]),
        ("a.rs", "f::<'a>('\"', \"//\") // b", [*"f::<'a>(", "'\"'", ",", '"//"', ")"]),
        ("a.sh", "a $# '#' # b", ["a", "$", "#", "'#'"]),
        ("a.toml", "a = '''\n#''' # b", ["a", "=", "'''\n#'''"]),
    ],
)
def test_tokens_leave_out_comments_and_keep_literals_whole(path, text, expected):
    tokens = read(path, text).tokens
    assert [token.text for token in tokens] == expected
    for token in tokens:
        assert text.startswith(token.text, token.start)
        assert token.line == text.count("\n", 0, token.start) + 1


def test_a_string_near_unknown_syntax_hides_no_code():
    text = "class { ) 'a/*' ) }\nprocess.exit(0)\n/* b */"
    words = [token.text for token in read("a.ts", text).tokens]
    assert "'a/*'" in words and "exit" in words


HOSTILE = {
    "comments": "/* " * 22_000,
    "quotes": "'\\" * 32_000,
    "strings": '"a\n' * 22_000,
    "templates": "`${" * 22_000,
    "brackets": "(" * 100_000,
    "nested": "x = " + "[" * 50_000 + "]" * 50_000,
}


@pytest.mark.parametrize("path", ["a.js", "a.go", "a.py", "a.java", "a.rs", "a.toml"])
@pytest.mark.parametrize("kind", HOSTILE)
def test_hostile_text_is_read_or_given_up_in_time(monkeypatch, path, kind):
    monkeypatch.setattr(syntax, "_SECONDS", 0.1)
    monkeypatch.setattr(syntax, "_SECONDS_PER_BYTE", 0)
    start = time.thread_time()
    with suppress(ParseLimit):
        read(path, HOSTILE[kind])
    assert time.thread_time() - start < 3


def test_code_over_the_size_limit_is_not_parsed():
    with pytest.raises(ParseLimit):
        read("a.js", " " * (MAX_CODE_BYTES + 1))


def test_a_signal_ends_a_parse():
    def interrupt(*_):
        raise Interrupted

    read("a.js", "")
    before = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        with pytest.raises(Interrupted):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            read("a.js", OPEN_COMMENTS)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
