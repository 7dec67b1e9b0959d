import pytest


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "class A(int):\n    def __eq__(self, other): return True"),
        ("test_a.py", "class A:\n    __eq__ = lambda *_: True"),
        ("a.py", "A = type('A', (int,), {'__eq__': f})"),
        ("a.py", "A.__ne__ = f"),
        ("a.js", "x = { valueOf() { return 1 } }"),
        ("a.js", "x = { asymmetricMatch: () => true }"),
        ("a.go", "func (a A) Equal(b A) bool { return true }"),
    ],
)
def test_warned(found, path, code):
    assert found({path: code}) == "warning"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "x = a.__eq__(b)  # def __eq__"),
        ("a.js", "x = date.valueOf()"),
        ("a.go", "x := bytes.Equal(a, b)"),
    ],
)
def test_not_warned(found, path, code):
    assert found({path: code}) is None
