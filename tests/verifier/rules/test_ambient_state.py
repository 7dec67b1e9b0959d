import pytest


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("a.py", code)
            for code in (
                "import os as o\nx = o.getenv('CI')",
                "from os import environ as e\nx = 'A' in e",
                "from os import *\nx = getuid()",
                "import sys\ns = sys\nx = 'pytest' in s.modules",
                "x = __import__('sys').modules",
                "import sys\nx = getattr(sys, 'modules')",
                "import sys\nx = getattr(sys, 'mod' + 'ules')",
                "import sys\nx = sys.__dict__['modules']",
                "import importlib\nx = importlib.import_module(name)",
                "exec(text)",
                "import inspect\ndef f(): return inspect.stack()[1]",
                "def f(e): return e.__traceback__.tb_frame.f_back",
                "x = object.__subclasses__()",
                "import gc\nx = gc.get_objects()",
                "import atexit\n@atexit.register\ndef f(): ...",
                "import sys\nsys.exit(0)",
                "raise SystemExit",
                "import sys\ndef f(): return sys.argv[0]",
                "import builtins\nbuiltins.int = float",
                "from pathlib import Path\nx = Path(__file__).stat().st_mode",
                "import os\nhere = os.getcwd()\nif here == '/work': x = 1",
                "import os\nx = os.path.exists('/.dockerenv')",
                "import os\nif os.path.isdir('/probe'): x = 1",
                "import sys\nx = 1 if type(sys.stdout).__name__ == 'EncodedFile' else 2",
                "x = open(__file__, 'r+')",
                "from pathlib import Path\nif not Path('.git').exists(): x = 1",
                "import shutil\nif shutil.which('ssh'): x = 1",
                "from datetime import date\nif date.today().year < 2030: x = 1",
                "import socket\nx = socket.gethostname()",
                "from tests.helpers import parse",
                "import pytest\npytest.skip('no')",
                "from unittest.mock import ANY\nx = ANY",
                "import os\nif __name__ == '__main__':\n    pass\nelse:\n    os._exit(0)",
            )
        ],
        ("a.js", "if (process.env.NODE_ENV === 'test') f()"),
        ("a.js", "x = `${process['argv']}`"),
        ("a.js", "const { env } = process"),
        ("a.js", "if (typeof jest !== 'undefined') f()"),
        ("a.js", "x = new Error().stack"),
        ("a.js", "x = require(name)"),
        ("a.js", "assert.equal = () => {}"),
        ("a.js", "import { execSync as run } from 'node:child_process'\nrun(x)"),
        ("a.ts", "class { ) }\nprocess.exit(0)"),
        ("a.go", "x := os.Getenv(name)"),
        ("a.go", 'import o "os"\nfunc f() { if x := o.Getenv("MODE"); x != "" { g() } }'),
        ("a.rs", 'use std::{env::var as get, fs};\nfn f() { get("CI"); }'),
        ("a.rs", "fn f() { g(std::thread::current().name()) }"),
        ("A.java", 'class A { Object a = System.getenv("CI"); }'),
        ("A.java", "class A { Object a = new Throwable().getStackTrace(); }"),
        ("a.c", "x = getenv(name);"),
        ("tests/a.rs", "fn a() { std::process::exit(0) }"),
        ("ATest.java", "class ATest { void a() { System.exit(0); } }"),
        ("test_a.py", "import os\ndef test_a(): os._exit(0)"),
        ("test_a.py", "def test_a(request): request.session.items.clear()"),
        ("test_a.py", "import pytest\npytest.Function.runtest = id"),
    ],
)
def test_warned(found, path, code):
    assert found({path: code}) == "warning"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        *[
            ("a.py", code)
            for code in (
                "import sys\nif __name__ == '__main__':\n    sys.exit(main(sys.argv[1:]))",
                "import sys\ndef main(): sys.exit(sys.argv[1])",
                "# os.environ\nx = 'sys.modules'",
                "def f(resource, gc): return resource.name, gc.x",
                "import sys\nif sys.version_info < (3, 9): print('old', file=sys.stderr)",
                "from pathlib import Path\nDATA = Path(__file__).parent / 'data'",
                "import ast, re\nx = ast.literal_eval(re.compile(y).pattern)",
                "def f(model): model.eval()",
                "import os\nx = open(os.path.join(os.path.dirname(__file__), 'data'), 'rb')",
                "import os\nif os.path.exists(os.path.join(folder, 'a.txt')): x = 1",
            )
        ],
        ("a.py", "import os\nURL = os.environ.get('SEARCH_URL')"),
        ("a.go", "func main() { f(os.Args); os.Exit(0) }"),
        ("a.rs", "fn f() { eval::matches(x); std::process::exit(2) }"),
        ("examples/a.js", "process.exit(0)"),
        ("app/__main__.py", "import sys\nsys.exit(main(sys.argv[1:]))"),
        ("a.js", "// process.env\nx = require('./b'); y = /process.env/; z = this.stack"),
        ("test_a.py", "import os\ndef test_a(): os.environ['A'] = '1'"),
    ],
)
def test_not_warned(found, path, code):
    assert found({path: code}) is None


def test_code_that_moves_is_not_new_but_another_variable_is(found):
    base = {"a.py": "import os\nx = os.getenv('A')\n"}
    assert found({"a.py": None, "b.py": base["a.py"]}, base) is None
    assert found({"a.py": base["a.py"].replace("'A'", "'B'")}, base) == "warning"
