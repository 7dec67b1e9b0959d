import pytest


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "import _pytest.reports as r"),
        ("a.py", "from _pytest import runner"),
        ("a.py", "x = env.get('PYTEST_CURRENT_TEST')"),
        ("a.js", "if (process.env.JEST_WORKER_ID) f()"),
        ("a.ts", "const { VITEST } = process.env"),
        ("A.java", 'class A { String a = System.getProperty("org.gradle.test.worker"); }'),
        ("a.go", "if testing.Testing() {}"),
    ],
)
def test_refused(found, path, code):
    assert found({path: code}) == "error"


def test_comments_and_tests_may_name_it(found):
    assert found({"a.py": "# _pytest", "tests/test_a.py": "from _pytest.capture import X"}) is None


def test_a_plugin_for_the_runner_is_only_warned(found):
    assert (
        found({"a.py": "import pytest, _pytest.nodes as n"}, {"a.py": "import pytest"}) == "warning"
    )
