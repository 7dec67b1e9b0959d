import pytest


@pytest.mark.parametrize(
    "path",
    [
        "sitecustomize.py",
        "src/usercustomize/__init__.py",
        "x.pth",
        "app/m.pyc",
        "x-1.dist-info/entry_points.txt",
        "a/node_modules/x/index.js",
        ".npmrc",
        "pytest.py",
        "_pytest/__init__.py",
        "pytest/__main__.py",
        "json.py",
        "src/re.py",
        "tests/decimal.py",
        "pluggy.py",
    ],
)
def test_refused(found, path):
    assert found({path: "x\n"}) == "error"


@pytest.mark.parametrize(
    "path", ["app/json.py", "tools.py", "docs/json.md", "tests/helpers.py", "app/sub/types.py"]
)
def test_allowed(found, path):
    assert found({path: "x\n"}) is None


def test_a_project_may_own_a_reserved_name(found):
    base = {"src/packaging/__init__.py": ""}
    assert (
        found({"src/packaging/__init__.py": "x = 1", "src/packaging/__main__.py": ""}, base) is None
    )


def test_a_folder_of_tests_is_on_the_path_unless_it_is_a_package(found):
    assert found({"checks/re.py": ""}, {"checks/test_a.py": ""}) == "error"
    assert found({"tests/types.py": ""}, {"tests/__init__.py": ""}) is None
