import pytest

from patchwarden.languages.table import edit_of
from patchwarden.verifier.checks.hunks import is_routine


@pytest.mark.parametrize(
    ("path", "before", "after", "routine"),
    [
        ("a.pyi", "", "def f() -> int: ...", True),
        ("a/__init__.py", "", '"""A package."""', True),
        ("a.py", '__version__ = "1.0"', '__version__ = "1.1"', True),
        ("a.py", '__version__ = "1.0"', "__version__ = act()", False),
        ("pyproject.toml", 'version = "1.0"', 'version = "1.1"', True),
        ("pyproject.toml", 'name = "a"', 'name = "b"', False),
        ("a.py", "def f(x): return x", "def f(x: int) -> int: return x", True),
        ("a.py", "def f(x): return x", "def f(x: act()): return x", False),
        ("a.py", "def f(x=1): return x", "def f(x: int = 2): return x", False),
        ("a.py", "class A:\n    x: int", "class A:\n    x: str", False),
        ("a.py", "from app import b, c\nb.f()", "from app import b\nb.f()", True),
        ("a.py", "def f(x: Any): ...", "from typing import Any\ndef f(x: Any): ...", True),
        ("a.py", "", "import app.hooks", False),
        ("a.py", "int(x)", "from math import floor as int\nint(x)", False),
        ("a/__init__.py", "from .b import c", "", False),
        ("a.js", "f()", "g()", False),
    ],
)
def test_upkeep_is_told_from_behaviour(path, before, after, routine):
    edit = edit_of(path, before.encode(), after.encode())
    assert is_routine(edit, slice(0, len(edit.before)), slice(0, len(edit.after))) == routine
