import pytest


@pytest.mark.parametrize(
    ("path", "private", "public", "use"),
    [
        ("a.py", "def _fix(): ...\n", "def fix(): ...\n", "x = _fix()"),
        ("a.js", "function fix() {}\n", "export function fix() {}\n", "exports = { fix }"),
        ("a.go", "// fix mends.\nfunc fix() {}\n", "func Fix() {}\n", "var x = fix"),
        ("a.rs", "pub(crate) fn fix() {}\n", "pub fn fix() {}\n", "m!(fix);"),
        ("A.java", "static void fix() {}\n", "public void fix() {}\n", "int x = A.fix();"),
    ],
)
def test_only_a_private_function_needs_a_caller(found, path, private, public, use):
    assert found({path: private}) == "warning"
    assert found({path: public}) is None
    assert found({path: private + use}) is None


def test_old_code_may_have_called_it_all_along(found):
    base = {"a.py": "def f():\n    return _fix()\n"}
    assert found({"a.py": base["a.py"] + "def _fix(): ...\n"}, base) is None


def test_a_decorator_may_register_it(found):
    assert found({"a.py": "@app.route('/')\ndef _index(): ...\n"}) is None
