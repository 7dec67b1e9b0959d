import json

import pytest

PYPROJECT = """[project]
dependencies = ["PyYAML>=6", "python-dateutil"]
optional-dependencies = {fast = ["orjson"], test = ["hypothesis"]}
"""
PYTHON = {
    "pyproject.toml": PYPROJECT,
    "app/old.py": "from PIL import Image\n",
    "tests/test_old.py": "import packaging\n",
    "requirements.txt": "packaging\n",
    "packaging/app.spec": "",
    "noxfile.py": "import packaging\n",
}
PACKAGE = {"dependencies": {"@a/b.c": "1"}, "devDependencies": {"lodash": "4"}}


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("from packaging.version import Version", "warning"),
        ("def f():\n    import hypothesis", "warning"),
        ("import yaml, dateutil.tz, orjson, PIL, json, app.old\nfrom . import b", None),
        ("try:\n    import packaging\nexcept ImportError:\n    pass", None),
        ("try:\n    import packaging\nexcept ValueError:\n    pass", "warning"),
        ("if TYPE_CHECKING:\n    import packaging", None),
    ],
)
def test_python(found, code, severity):
    assert found({"app/new.py": code}, PYTHON) == severity


def test_tests_and_scripts_may_use_the_tools(found):
    assert found(dict.fromkeys(("tests/test_a.py", "scripts/a.py"), "import click"), PYTHON) is None


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("const _ = require('lodash/fp');", "warning"),
        ("import { a } from 'lodash';", "warning"),
        ("await import('lodash');", "warning"),
        ("import type { A } from 'lodash';", None),
        ("import '@a/b.c/d'; import 'fs/promises'; import 'node:test'; import './a';", None),
    ],
)
def test_javascript(found, code, severity):
    assert found({"lib/a.ts": code}, {"package.json": json.dumps(PACKAGE)}) == severity


def test_an_application_bundles_its_tools(found):
    base = {"package.json": json.dumps({**PACKAGE, "private": True})}
    assert found({"lib/a.js": "import 'lodash';"}, base) is None


def test_a_dependency_that_the_patch_declares_is_declared(found):
    edits = {"lib/a.js": "import 'ms';", "package.json": '{"dependencies": {"ms": "2"}}'}
    assert found(edits, {"package.json": "{}"}) is None


@pytest.mark.parametrize(("name", "severity"), [("ms", None), ("lodash", "warning")])
def test_a_new_package_is_held_to_its_own_manifest(found, name, severity):
    edits = {
        "packages/b/package.json": '{"peerDependencies": {"ms": "2"}}',
        "packages/b/src/a.js": f"import '{name}';",
    }
    assert found(edits, {"package.json": '{"dependencies": {"lodash": "4"}}'}) == severity


@pytest.mark.parametrize(
    "base",
    [
        {"setup.py": 'setup(install_requires=["uvicorn[standard]", "requests"])\n'},
        {"requirements.txt": "-r requirements/base.txt", "requirements/base.txt": "requests"},
        {"Pipfile": '[packages]\nrequests = "*"\n'},
    ],
)
def test_other_ways_to_declare(found, base):
    assert found({"app/a.py": "import requests"}, base) is None


@pytest.mark.parametrize(("more", "severity"), [({}, "warning"), ({"tests/__init__.py": ""}, None)])
def test_a_test_s_import_that_plain_pytest_cannot_find(found, more, severity):
    base = {"tests/helpers.py": "N = 1\n", **more}
    assert found({"tests/test_a.py": "from tests.helpers import N\n"}, base) == severity
