import pytest


@pytest.mark.parametrize(
    "path",
    [".gitattributes", "a/b/.gitattributes", ".GitModules", ".husky/pre-commit", ".lfsconfig"],
)
def test_refused(found, path):
    assert found({path: "x\n"}) == "error"


@pytest.mark.parametrize("path", ["tests/data/.gitkeep", "docs/gitattributes.md"])
def test_allowed(found, path):
    assert found({path: "x\n"}) is None


def test_ignoring_more_is_shown_to_the_reviewer(found):
    assert found({".gitignore": "a\nb\n"}, {".gitignore": "a\n"}) == "warning"
