import pytest

from patchwarden.agent.syntax_watch import SyntaxWatch
from patchwarden.agent.workspace import Workspace
from patchwarden.host.deadline import Deadline
from tests.support.repos import as_bytes, base_of

FILES = {"sound.py": "x = 1\n", "old.py": "print 'two'\n", "probes.py": "hidden = (\n"}

BROKEN = [
    ("a.py", "def f():\n    x = 1\n      y = 2\n", "line 3: unexpected indent"),
    ("a.py", "x = 1\ny = f(\nz = f'{x}'\n", "line 2: '(' was never closed"),
    ("a.py", "type A[T] = list[T]\nif x\n    pass\n", "line 2: expected ':'"),
    ("a.py", "\ufeffx = 1\r\nif x\r\n    pass\r\n", "line 2: expected ':'"),
    ("a.py", "x = 1\rif x\r    pass\r".encode("utf-16"), "line 2: expected ':'"),
    ("a.js", "function f() {\n  if (a) {\n    b();\n}\n", "line 2: `{` is not closed"),
    ("a.js", "function f() {\n    b();\n  }\n}\n", "line 3: `}` closes nothing"),
    ("a.js", "f(1);\nconst a = 'b;\n", "line 2: a string is not closed"),
    ("a.ts", "export type * from 'a';\nconst a = ;\n", "line 2: nothing follows `=`"),
    ("a.tsx", "const a = <a>R&D isn't</a>;\nf(g(1);\n", "line 2: `(` is not closed"),
    ("a.go", "package a\n\nfunc f() {\n\tg(1\n}\n", "line 4: `(` is not closed"),
]
# Most of these are too new for the oldest Python that we run on, or for a grammar.
SOUND = [
    ("a.py", "type A[T = int] = list[T]\nclass B[T]:\n    async def f[U](self): ...\n"),
    ("a.py", 'x = f"{a["b"]} {\n  c\n}"\ny = t"{x}"\n'),
    ("a.py", "try:\n    pass\nexcept A, B:\n    pass\n"),
    ("a.py", "lazy import json\nx = [*a for a in b]\ny = {**a for a in b}\n"),
    ("a.py", "x = '\\d'  # caf\xe9\n".encode("latin-1")),
    ("a.ts", "export type * from 'a';\ninterface A<in out T> {}\nf<typeof import('a')>();\n"),
    ("a.jsx", "const a = <a href='b?c=1&d=2'>R&D isn't :)</a>;\n"),
    ("a.js", "import defer * as a from 'a';\nfunction f(a: ?string): {| b: 1 |} { /[(']/; }\n"),
    ("a.go", "package a\n\nvar x = new(f('('))\n\nfunc (a A) M[T any](x T) {}"),
    ("a.md", "(("),
    ("a.rs", "fn f<'a>(x: &'a str) {}"),
    pytest.param("a.py", "(" + " " * 2_000_000, id="too large to parse"),
]


@pytest.fixture
def write(repository_of, tmp_path):
    repository = repository_of(FILES)
    workspace = Workspace(repository, base_of(repository).tree, tmp_path.resolve() / "workspace")
    workspace.fill(("probes.py",), Deadline())
    watch = SyntaxWatch(workspace)

    def write(path, content):
        (workspace.root / path).write_bytes(as_bytes(content))
        return watch.remark_on(f"/{path}")

    write.root = workspace.root
    return write


@pytest.mark.parametrize(("path", "content", "said"), BROKEN)
def test_an_error_is_told_with_its_line(write, path, content, said):
    assert write(path, content) == f"The file is saved, but now has a syntax error at {said}."


@pytest.mark.parametrize(("path", "content"), SOUND)
def test_newer_syntax_is_no_error(write, path, content):
    assert write(path, content) is None


def test_an_error_that_the_file_came_with_is_not_blamed_on_a_write(write):
    assert write("old.py", "x = 1\nprint 'two'\n") is None
    assert write("old.py", "print('two')\n") is None
    assert "now has" in write("old.py", "print('two'\n")


def test_a_hidden_file_is_taken_for_a_new_one(write):
    assert "now has" in write("probes.py", "mine = (\n")


def test_a_link_is_followed_only_inside_the_workspace(write):
    (write.root / "link").symlink_to("sound.py")
    assert "now has" in write("link", "(")
    assert write("../outside.py", "(") is None
