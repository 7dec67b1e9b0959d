"""Python projects, tested with pytest."""

from importlib import resources

from patchwarden.languages.base import FileKind, Language, Packaging, RunnerTerms
from patchwarden.languages.python.ci import CI
from patchwarden.languages.python.command import snapshot_script, suite_command
from patchwarden.languages.python.coverage import COVERAGE
from patchwarden.languages.python.detect import MARKERS, detect
from patchwarden.languages.python.edit import PythonEdit
from patchwarden.languages.python.examples import with_examples_of
from patchwarden.languages.python.imports import MANIFESTS, declares, imports, shadowed_module
from patchwarden.languages.python.linters import LINTING
from patchwarden.languages.python.pytest_terms import runner_hooks
from patchwarden.languages.python.syntax import SYNTAX, certain_error
from patchwarden.languages.python.update import UPDATER
from patchwarden.languages.python.vocabulary import VOCABULARY

_INI_KEYS = r"(tool:)?pytest\b|coverage:|tox\b|testenv\b|nosetests|default\b|.*\.pytest11$"

PYTHON = Language(
    name="python",
    suffixes=(".py", ".pyi", ".pyw"),
    files={
        FileKind.TEST: "test_*.py *_test.py *_tests.py *_unittest.py tests.py /test.py conftest.py",
        FileKind.SHARED_SETUP: "conftest.py",
        FileKind.RUNNER_CONFIG: """pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc
            tox.toml noxfile.py unittest.cfg nose2.cfg .noserc""",
        FileKind.AUTO_LOADED: """sitecustomize sitecustomize.* usercustomize usercustomize.* *.pth
            *.pyc *.pyo *.pyd *.so *.egg *.egg-link __pycache__/ pyvenv.cfg *.dist-info/
            *.egg-info/ site-packages/ __pypackages__/ .venv/ .pytest_cache/ .pdbrc pip.conf
            pip.ini .pydistutils.cfg uv.toml""",
        FileKind.MANIFEST: "pyproject.toml setup.cfg",
        FileKind.BUILD: """*requirements*.txt *requirements*.in **/requirements/*.txt
            **/requirements/*.in constraints*.txt pipfile environment.y*ml manifest.in hatch.toml
            hatch_build.py pdm_build.py /build.py .python-version""",
        FileKind.VERSIONED: "pyproject.toml setup.cfg setup.py",
        FileKind.TYPE_HINTS: "*.pyi py.typed",
        FileKind.LOCK: "pylock*.toml",
        FileKind.VENDORED: "site-packages/ .venv/ /venv/",
        FileKind.GENERATED: "__pycache__/ *.egg-info/ *_pb2.py *_pb2.pyi *_pb2_grpc.py",
        FileKind.CACHE: "__pycache__/ *.egg-info/",
    },
    syntax=SYNTAX,
    vocabulary=VOCABULARY,
    syntax_error=certain_error,
    coverage=COVERAGE,
    linting=LINTING,
    ci=CI,
    outline=resources.files(__name__).joinpath("outline.scm").read_text(encoding="utf-8"),
    markers=MARKERS,
    detect=detect,
    suite_command=suite_command,
    updater=UPDATER,
    snapshot_script=snapshot_script,
    runners=RunnerTerms(
        programs="pytest",
        filters=r"-[vqxs]*(k|m(?!od|san))|--(deselect|ignore|ignore-glob)\b|[^\s:]+\.py::",
        variables=("PYTEST_ADDOPTS",),
        test_definition="(async )?def test",
        missing_name=r"(?:name|No module named|has no attribute|unexpected keyword argument"
        r"|No such file or directory:) '(?:[^']*/)?([^'/]+)'",
        config_keys={
            "pyproject.toml": r"tool(\.(pytest|coverage|tox)\b|$)|.*\.pytest11\b"
            r"|tool\.hatch\..*\.scripts",
            "setup.cfg": _INI_KEYS,
            "tox.ini": _INI_KEYS,
        },
        hooks=runner_hooks,
    ),
    packaging=Packaging(MANIFESTS, imports, declares),
    edit=PythonEdit,
    with_examples_of=with_examples_of,
    shadowed_module=shadowed_module,
)
