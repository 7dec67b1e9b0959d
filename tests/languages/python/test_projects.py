"""Awkward projects, really installed."""

from dataclasses import replace

import pytest

from tests.support.runners import prepared

pytestmark = [pytest.mark.engine, pytest.mark.slow]

EXTENSION = """
#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_fast", NULL, -1, NULL};
PyMODINIT_FUNC PyInit__fast(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "VALUE", 1);
    return module;
}
"""
COMPILED = {
    "lib/pyproject.toml": """
[build-system]
requires = ["setuptools", "setuptools-scm"]
build-backend = "setuptools.build_meta"
[project]
name = "compiled-sample"
dynamic = ["version"]
[tool.setuptools_scm]
root = ".."
version_file = "src/sample/_version.py"
""",
    "lib/setup.py": "from setuptools import *\n"
    "setup(ext_modules=[Extension('sample._fast', ['src/sample/fast.c'])])",
    "lib/src/sample/__init__.py": "from ._version import version\nVALUE = 1\n",
    "lib/src/sample/fast.c": EXTENSION,
    "lib/tests/test_sample.py": """
import sample, sample._fast
def test_c(): assert sample._fast.VALUE == 1
def test_python(): assert sample.VALUE == 1
""",
}


@pytest.mark.parametrize("setup", [None, ["uv pip install ."]], ids=["detected", "not editable"])
def test_stale_code_is_never_tested(scope, repository_of, setup):
    made = prepared(scope, repository_of(COMPILED), environment={"setup": setup})
    base = made.test()
    assert (len(base.ids("passed")), base.cases[0].file) == (2, "lib/tests/test_sample.py")
    # Of the same size, which is all that Python itself would check of kept bytecode.
    source = "lib/src/sample/__init__.py"
    changed = made.test({source: COMPILED[source].replace("1", "2")})
    assert changed.ids("failed") == {"lib/tests/test_sample.py::test_python"}
    changed = made.test({"lib/src/sample/fast.c": EXTENSION.replace('", 1)', '", 2)')})
    assert changed.ids("failed") == {"lib/tests/test_sample.py::test_c"}
    broken = made.test({"lib/src/sample/fast.c": "not C"})
    assert (broken.cases, len(broken.load_failures)) == ((), 1)


UNSAID = {
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["six"]',
    "uv.lock": '[[package]]\nname = "six"\nversion = "1.15.0"',
    "one/__init__.py": "",
    "two/__init__.py": "",
    "tests/test_app.py": """
import pytest, six, yaml, one

if pytest.version_tuple >= (9,):
    from _pytest import gone_since_9

def test_app(mocker):
    assert six.__version__ == "1.15.0"
""",
}


def test_a_lock_is_honoured_and_what_is_left_unsaid_is_supplied(scope, repository_of):
    told = []
    made = prepared(replace(scope, report=told.append), repository_of(UNSAID))
    assert made.test().ids("passed") == {"tests/test_app.py::test_app"}, told


DJANGO = {
    "requirements.txt": "Django\n",
    "web/manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n",
    "web/settings.py": """
INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}
""",
    "web/shop/__init__.py": "",
    "web/shop/models.py": "from django.db import models\nclass Order(models.Model): pass\n",
    "web/shop/tests.py": """
from django.test import TestCase
from shop.models import Order

class Orders(TestCase):
    def test_saved(self):
        Order.objects.create()
        self.assertEqual(Order.objects.count(), 1)
""",
}


def test_a_suite_for_djangos_runner_gets_its_settings_and_a_database(scope, repository_of):
    run = prepared(scope, repository_of(DJANGO)).test()
    assert (run.ids("passed"), run.canaries) == ({"web/shop/tests.py::Orders::test_saved"}, True)


UNBUILDABLE = {
    "pyproject.toml": """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "sample"
version = "1"
readme = "gone.md"
dependencies = ["six==1.15.0"]
""",
    "src/sample/__init__.py": "from six import __version__ as VERSION\n",
    "tests/test_sample.py": "import sample\ndef test_six(): assert sample.VERSION == '1.15.0'\n",
}


def test_plain_python_that_cannot_be_built_is_tested_from_the_tree(scope, repository_of):
    made = prepared(scope, repository_of(UNBUILDABLE))
    assert made.test().ids("passed") == {"tests/test_sample.py::test_six"}
    assert made.test({"src/sample/__init__.py": "VERSION = 2\n"}).ids("passed") == set()
