import json

import pytest

from patchwarden.config.settings import Settings
from patchwarden.errors import PreparationError
from patchwarden.languages.python.manifests import poetry_specifier
from tests.support.repos import base_of, git
from tests.support.runners import PLAIN, plan

PROJECT = '[project]\nname = "app"\n'
PINS = "/opt/patchwarden/locked.txt"


@pytest.fixture
def planned(repository_of):
    def make(files, tag=None, **environment):
        repository = repository_of({**PLAIN, **files})
        if tag:
            git(repository.checkout, "tag", tag)
        return plan(repository, base_of(repository), Settings(environment=environment))

    return make


def pyproject(text):
    return {"pyproject.toml": PROJECT + text}


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        (
            pyproject('[project.optional-dependencies]\ntests=["pytest"]\ndev=["a"]\ndocs=["b"]'),
            "-e '.[tests]'",
        ),
        (
            pyproject('[project.optional-dependencies]\ntest=["a"]\ndev=["pytest"]'),
            "-e '.[dev,test]'",
        ),
        (pyproject('[dependency-groups]\ndev=["pytest"]\nlint=["a"]'), "-e . --group dev"),
        (pyproject('[tool.pdm.dev-dependencies]\ntesting=["pytest>=8"]'), "-e . 'pytest>=8'"),
        (pyproject('[tool.uv]\ndev-dependencies=["a"]'), "-e . a"),
        (
            pyproject('[tool.hatch.envs.hatch-test]\nextra-dependencies=["a"]\nfeatures=["x"]'),
            "-e '.[x]' a",
        ),
        (pyproject('[tool.tox.env_run_base]\ndeps=["a"]'), "-e . a"),
        (
            {"tox.ini": "[testenv]\ndeps =\n a==1 # why\n py27: b\n -r{toxinidir}/c.txt"},
            "a==1 -r ./c.txt",
        ),
        (
            {"setup.py": "T = ['a']\nsetup(tests_require=T, extras_require={'test': T})"},
            "-e '.[test]' a",
        ),
        (
            {"setup.py": "setup()", "setup.cfg": "[options.extras_require]\ntesting =\n a"},
            "-e '.[testing]'",
        ),
        (
            dict.fromkeys(
                ("requirements.txt", "requirements/tests.in", "requirements/tests.txt"), "pytest"
            )
            | dict.fromkeys(("requirements-docs.txt", "requirements/dev.txt"), "pytest"),
            "-r requirements.txt -r requirements/tests.txt",
        ),
        (
            {
                "pyproject.toml": "[tool.poetry]\npackage-mode = false\n"
                '[tool.poetry.dependencies]\npython = "^3.9"\n'
                'a = {version = "^1.2", extras = ["x"]}\n'
                '[tool.poetry.group.test.dependencies]\nb = "*"'
            },
            "'a[x]<2,>=1.2' b",
        ),
        ({"Pipfile": '[packages]\na = "==1"\n[dev-packages]\nb = "*"'}, "a==1 b"),
        ({"pyproject.toml": "project = 1\ndependency-groups = []\ntool = {hatch = 2}"}, "-e ."),
    ],
)
def test_the_tests_dependencies_are_found(planned, files, arguments):
    assert planned(files).setup == (f"uv pip install {arguments}",)


def test_pins_are_given_up_only_as_a_fallback(planned):
    recipe = planned({"requirements.txt": "-r more/base.txt", "more/base.txt": "a>=1,<2"})
    assert recipe.fallbacks == {"uv pip install -r requirements.txt": ("uv pip install a",)}
    assert "more/base.txt" in recipe.manifests


LOCK = """
[[package]]
name = "app"
version = "1"
source = { editable = "." }
[[package]]
name = "a"
version = "2"
[[package]]
name = "b"
version = "3"
resolution-markers = ["python_version < '3.10'"]
[[package]]
name = "b"
version = "4"
markers = "python_version >= '3.10'"
"""


@pytest.mark.parametrize("name", ["uv.lock", "poetry.lock", "pdm.lock"])
def test_a_lock_becomes_constraints(planned, name):
    recipe = planned({**pyproject(""), name: LOCK})
    assert recipe.setup == (f"uv pip install -e . -c {PINS}",)
    assert recipe.files[PINS].splitlines() == [
        "a==2",
        "b==3 ; (python_version < '3.10')",
        "b==4 ; (python_version >= '3.10')",
    ]


def test_a_workspace_member_uses_the_lock_above_it(planned):
    files = {"pyproject.toml": "[tool.uv.workspace]", "uv.lock": LOCK}
    recipe = planned(files | {"m/pyproject.toml": PROJECT, "m/test_a.py": ""}, root="m")
    assert "a==2" in recipe.files[PINS]
    assert {"uv.lock", "pyproject.toml", "m/pyproject.toml"} == set(recipe.manifests)


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        ("^1.2.3", ">=1.2.3,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("1.2.*", "==1.2.*"),
        (">= 1, < 3", ">=1,<3"),
        ("*", ""),
    ],
)
def test_poetrys_constraints(poetry, standard):
    assert poetry_specifier(poetry) == standard


@pytest.mark.parametrize(
    ("files", "versions"),
    [
        (pyproject('requires-python = ">=3.13.2"'), ("3.13", "3.14")),
        ({"setup.py": "setup(python_requires='<3.10')"}, ("3.9", "3.8")),
        (
            {"pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.9 || ~3.11"'},
            ("3.11", "3.9"),
        ),
        (pyproject('requires-python = ">=3.13"') | {".python-version": "3.14.1"}, ("3.14", "3.13")),
        (pyproject('requires-python = ">=3.13"') | {".python-version": "my-env"}, ("3.13", "3.14")),
    ],
)
def test_the_python_version(planned, files, versions):
    assert planned(files).toolchain.versions == versions


def test_a_python_with_no_default_image_needs_one_named(planned):
    with pytest.raises(PreparationError, match=r"environment\.image"):
        planned(pyproject('requires-python = "<3"'))
    assert planned(pyproject('requires-python = ">=4"'), image="mine").image == "mine"


@pytest.mark.parametrize(
    ("files", "tag", "version"),
    [({}, "v2.1.0", "2.1.0"), ({"PKG-INFO": "Version: 1.4"}, None, "1.4"), ({}, None, "999.0.0")],
)
def test_a_version_from_git(planned, files, tag, version):
    recipe = planned(pyproject("[tool.setuptools_scm]") | files, tag)
    assert recipe.setup_env["SETUPTOOLS_SCM_PRETEND_VERSION_FOR_APP"] == version


@pytest.mark.parametrize(
    ("files", "pattern"),
    [
        ({}, "test*.py"),
        ({"Makefile": "t:\n\tpython -m unittest discover -p '*_check.py'"}, "*_check.py"),
        ({"tests/conftest.py": ""}, None),
    ],
)
def test_a_suite_for_unittest_keeps_its_file_names(planned, files, pattern):
    request = json.loads(planned(files).files["/opt/patchwarden/settle.json"])
    assert request["unittest_pattern"] == pattern


MANAGE = 'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site.settings")'
SITE = {"manage.py": MANAGE, "site/settings.py": "", "site/for_tests/__init__.py": ""}


@pytest.mark.parametrize(
    ("files", "settings", "path"),
    [
        (SITE, "site.settings", None),
        ({"web/manage.py": MANAGE, "web/site/settings.py": ""}, "site.settings", "web"),
        (
            SITE | {"Makefile": "\tdjango-admin test --settings=site.for_tests"},
            "site.for_tests",
            None,
        ),
        (
            SITE | {"tox.ini": "[testenv]\nsetenv = DJANGO_SETTINGS_MODULE = site.for_tests"},
            "site.for_tests",
            None,
        ),
        (SITE | {"requirements.txt": "pytest\npytest-django"}, "site.settings", None),
        (SITE | {"requirements.txt": "pytest"}, None, None),
        (
            SITE
            | {"requirements.txt": "pytest-django", "tox.ini": "[pytest]\naddopts = --ds=other"},
            None,
            None,
        ),
        ({"example/manage.py": MANAGE, "example/site/settings.py": ""}, None, None),
        ({"manage.py": MANAGE}, None, None),
    ],
)
def test_djangos_settings_are_found_unless_pytest_is_told(planned, files, settings, path):
    env = planned(files).env
    assert (env.get("DJANGO_SETTINGS_MODULE"), env.get("PYTHONPATH")) == (settings, path)
