import pytest

BASE = {".gitignore": "build/\n*.log\n", "logs/.gitignore": "!keep.log\n", "old.log": "a"}


@pytest.mark.parametrize(
    ("path", "severity"),
    [
        ("build/out.js", "warning"),
        (":a*.log", "warning"),
        ("logs/keep.log", None),
        ("old.log", None),
        ("a.py", None),
    ],
)
def test_only_a_new_file_that_git_ignores(found, path, severity):
    assert found({path: "b"}, BASE) == severity
