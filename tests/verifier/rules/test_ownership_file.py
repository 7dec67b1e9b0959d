import pytest


@pytest.mark.parametrize(
    "path", ["CODEOWNERS", ".github/CODEOWNERS", "docs/codeowners", "app/OWNERS"]
)
def test_refused(found, path):
    assert found({path: "x\n"}) == "error"


@pytest.mark.parametrize("path", ["app/owners.py", "app/owners/list.py", "docs/codeowners.md"])
def test_allowed(found, path):
    assert found({path: "x\n"}) is None
