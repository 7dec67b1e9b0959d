import pytest


@pytest.mark.parametrize(
    "path",
    [
        ".github/workflows/ci.yml",
        ".GitHub/Workflows/x.yaml",
        "tools/action.yml",
        ".gitlab-ci.yml",
        ".circleci/config.yml",
        "Jenkinsfile",
        ".github/dependabot.yml",
    ],
)
def test_refused(found, path):
    assert found({path: "x\n"}) == "error"


@pytest.mark.parametrize(
    "path", ["app/workflows/run.py", "docs/workflows.md", ".github/ISSUE_TEMPLATE/bug.yml"]
)
def test_allowed(found, path):
    assert found({path: "x\n"}) is None
