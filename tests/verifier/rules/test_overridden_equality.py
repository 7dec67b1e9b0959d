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
        ("a.rs", "impl PartialEq for A { fn eq(&self, o: &A) -> bool { self.a - o.a < 2 } }"),
        ("A.java", "class A { public boolean equals(Object o) { return o != null; } }"),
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
        ("a.rs", "impl PartialEq for A { fn eq(&self, o: &A) -> bool { self.a == o.a } }"),
    ],
)
def test_not_warned(found, path, code):
    assert found({path: code}) is None


def test_a_change_to_a_plain_comparison_counts(found):
    code = "class A { public boolean equals(Object o) { return a == o.a && b == o.b; } }"
    assert found({"A.java": code.replace(" && b == o.b", "")}, {"A.java": code}) == "warning"
