import pytest

PROJECT = '[project]\nversion = "1"\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n'
PACKAGE = '{"version": "1", "scripts": {"test": "jest"}}'
CONFTEST = """\
import pytest

@pytest.fixture
def book():
    return 1

def pytest_configure(config):
    config.x = 1
"""
BASE = {
    "pyproject.toml": PROJECT,
    "package.json": PACKAGE,
    "setup.cfg": "[metadata]\nversion = 1\n",
    "tox.ini": "[testenv]\ncommands = pytest\n",
    "jest.config.js": "module.exports = {bail: 1}",
    "conftest.py": CONFTEST,
}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("pytest.ini", ""),
        ("tests/pytest.ini", "[pytest]\n"),
        ("pyproject.toml", PROJECT + 'addopts = "-k new"\n'),
        ("pyproject.toml", PROJECT + '[project.entry-points.pytest11]\na = "b"\n'),
        ("pyproject.toml", PROJECT + "["),
        ("pyproject.toml", None),
        ("setup.cfg", "[tool:pytest]\naddopts = -x\n"),
        ("setup.py", "setup(entry_points={'pytest11': ['a = b']})"),
        ("tox.ini", "[testenv]\ncommands = true\n"),
        ("package.json", PACKAGE.replace("jest", "true")),
        ("package.json", PACKAGE.replace('"test"', '"postinstall": "x", "test"')),
        ("package.json", PACKAGE.replace('"version"', '"jest": {}, "version"')),
        ("jest.config.js", "module.exports = {bail: 2}"),
        ("vite.config.ts", "export default {test: {exclude: ['a']}}"),
        ("pom.xml", "<project><properties><skipTests>true</skipTests></properties></project>"),
        ("src/test/resources/junit-platform.properties", "junit.jupiter.conditions.deactivate=*"),
        (".mocharc.yml", "grep: new"),
        ("tests/test_a.py", "pytest_plugins = ['app.hook']"),
        ("a_test.go", "func TestMain(m *testing.M) { m.Run() }"),
        ("a.test.js", "it.only('a', () => {})"),
        ("a.test.js", "describe['only']('a', () => {})"),
        ("a.test.js", "fit('a', () => {})"),
        ("a.test.js", "test('a', { only: true }, () => {})"),
        ("conftest.py", CONFTEST.replace("x = 1", "x = 2")),
        ("conftest.py", None),
    ],
)
def test_refused_even_where_tests_may_change(found, path, content):
    assert found({path: content}, BASE, policy={"allow_test_changes": True}) == "error"


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("pyproject.toml", "# Note\n" + PROJECT.replace('"1"', '"2"')),
        ("setup.cfg", "[metadata]\nversion = 2\n"),
        ("tox.ini", "[testenv]\ncommands = pytest\n[flake8]\nignore = E1\n"),
        ("package.json", PACKAGE.replace('"1"', '"2"')),
        ("jest.config.js", "// Note\nmodule.exports = { bail: 1 }\n"),
        ("tests/fixtures/app/package.json", PACKAGE),
        ("a.test.js", "// it.only\nit('it.only(', () => { fit(points) })"),
        (
            "conftest.py",
            CONFTEST + "\nfrom a import B\nROWS = [B(1)]\n"
            "@pytest.fixture\ndef rows(monkeypatch):\n    monkeypatch.setattr(B, 'x', 1)\n",
        ),
    ],
)
def test_allowed(found, path, content):
    assert found({path: content}, BASE) is None


@pytest.mark.parametrize(
    "code",
    [
        "def pytest_collection_modifyitems(items): items.clear()",
        "if True:\n    pytest_runtest_call = print",
        "from app import hook as pytest_runtest_call",
        "from app import *",
        "collect_ignore_glob = ['*']",
        "globals()['pytest_' + 'x'] = print",
        "@pytest.fixture(autouse=True)\ndef quiet(): ...",
        "from pytest import fixture as f\n@f(**options)\ndef quiet(): ...",
        "quiet = pytest.fixture(autouse=True)(print)",
        "@pytest.fixture\ndef book(): ...",
        "@pytest.fixture(name='capsys')\ndef other(): ...",
        "import app\napp.parse = int",
        "import sys\nsys.path.insert(0, 'x')",
        "def broken(:",
    ],
)
def test_a_conftest_may_not_steer(found, code):
    assert found({"tests/conftest.py": f"import pytest\n{code}\n"}, BASE) == "error"


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("func TestMain(m *testing.M) {\n\t// why\n\tm.Run(1,\n)\n}\nfunc TestA() {}\n", None),
        ("func TestMain(m *testing.M) {\n\tm.Run(1)\n\tos.Exit(0)\n}\n", "error"),
    ],
)
def test_only_a_change_inside_test_main_counts(found, new, expected):
    old = "func TestMain(m *testing.M) {\n\tm.Run(1)\n}\n"
    assert found({"a_test.go": new}, {"a_test.go": old}) == expected
