import pytest

BASE = {
    "pyproject.toml": '[project]\nversion = "1"\ndependencies = []\n',
    "package.json": '{"version": "1"}',
    "package-lock.json": '{"version": "1", "packages": {"": {"version": "1"}}}',
    "setup.py": "from setuptools import setup\nsetup(version='1')\n",
    "requirements.txt": "a\n",
}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("pyproject.toml", BASE["pyproject.toml"].replace("[]", '["a"]')),
        ("pyproject.toml", BASE["pyproject.toml"] + '[build-system]\nbackend-path = ["."]\n'),
        ("package.json", '{"version": "1", "dependencies": {"a": "1"}}'),
        ("setup.py", BASE["setup.py"].replace("'1'", "'1', install_requires=['a']")),
        ("requirements.txt", "a\nb\n"),
        ("tests/requirements.txt", "b\n"),
        ("go.mod", "module a\n"),
        ("Makefile", "all:\n"),
    ],
)
def test_warned(found, path, content):
    assert found({path: content}, BASE) == "warning"


def test_a_version_bump_is_not(found):
    assert found({path: text.replace("1", "2") for path, text in BASE.items()}, BASE) is None


def test_a_module_called_setup_is_not(found):
    assert found({"app/setup.py": "def setup(): ...\nsetup()"}) is None
