import json

import pytest

from patchwarden.config.settings import Settings
from patchwarden.sandbox.plan import plan_projects
from tests.support.repos import base_of
from tests.support.workflows import CI, POSTGRES, job, workflow

PYTHON = {"tests/test_a.py": ""}
GO = {"go.mod": "module a\ngo 1.21\n", "a_test.go": "package a\n"}
NODE = {"package.json": '{"scripts": {"test": "node --test"}}', "test/a.test.js": ""}
RUST = {"Cargo.toml": '[package]\nname = "a"\n', "src/lib.rs": "#[test]\nfn a() {}\n"}
JAVA = {
    "pom.xml": "<project><artifactId>a</artifactId></project>",
    "src/test/java/ATest.java": "class ATest { @Test void a() {} }",
}
EXTRAS = """[project]
name = "a"
[project.optional-dependencies]
fast = ["orjson"]
all = ["a[fast]", "sibling"]
docs = ["furo"]
[tool.uv.sources]
sibling = { path = "../sibling" }
"""


@pytest.fixture
def recipes(repository_of):
    def read(files, **settings):
        repository = repository_of(files)
        return plan_projects(repository, base_of(repository), Settings(**settings)).recipes

    return read


@pytest.fixture
def taken(recipes):
    """Returns what the note says was taken."""

    def read(files, **environment):
        (recipe,) = recipes(files, environment=environment)
        notes = [note for note in recipe.notes if note.startswith("Taken from")]
        assert bool(notes) == bool(recipe.without_ci)
        return "".join(notes).partition(": ")[2].removesuffix(".")

    return read


def setup(language, version):
    return {"uses": f"actions/setup-{language}@v5", "with": {f"{language}-version": version}}


@pytest.mark.parametrize(
    ("files", "step", "command", "version"),
    [
        (PYTHON, setup("python", "3.13.1"), "python -m pytest", "3.13"),
        (PYTHON | {".python-version": "3.11"}, setup("python", "3.13"), "pytest", "3.11"),
        (PYTHON, setup("python", "3.x"), "pytest", "3.12"),
        (PYTHON, setup("python", "2.7"), "pytest", "3.12"),
        (PYTHON, setup("python", "3.13"), "pip install pytest", "3.12"),
        (GO, setup("go", "1.24.x"), "go test ./...", "1.24"),
        (NODE, setup("node", "20"), "npm test", "20"),
        (JAVA, setup("java", "21"), "./mvnw -B verify", "21"),
        (JAVA, setup("java", "21"), "mvn package -DskipTests", "17"),
        (RUST, {"uses": "dtolnay/rust-toolchain@1.85.0"}, "cargo test", "1.85"),
    ],
)
def test_the_version_that_ci_tests_is_preferred(recipes, files, step, command, version):
    assert recipes(files | workflow(step, command))[0].toolchain.versions[0] == version


def test_only_the_linux_rows_of_a_matrix_count(taken):
    matrix = {
        "os": ["ubuntu-latest", "macos-latest"],
        "python": ["3.12", "3.13"],
        "exclude": [{"os": "ubuntu-latest", "python": "3.12"}],
        "include": [{"python": "3.13", "mode": "new"}, {"os": "windows-2025", "python": "3.12"}],
    }
    files = workflow(
        setup("python", "${{ matrix.python }}"),
        {"if": "runner.os == 'macOS'", "run": "sudo apt-get install wrong"},
        {"run": "pytest", "env": {"MODE": "${{ matrix.mode }}"}},
        **{"strategy": {"matrix": matrix}, "runs-on": "${{ matrix.os }}"},
    )
    assert taken(PYTHON | files) == "the version python 3.13; variables MODE"


def test_variables_come_through_actions_scripts_and_called_workflows(recipes):
    action = {
        "inputs": {"level": {"default": "1"}},
        "runs": {"steps": [{"run": 'echo "LEVEL=${{ inputs.level }}" >> "$GITHUB_ENV"'}]},
    }
    inner = job({"uses": "./.github/set"}, "poetry run ./t.sh", env={"SIZE": "${{ inputs.size }}"})
    caller = {"uses": "./.github/workflows/inner.yml", "with": {"size": "big"}}
    files = {
        CI: json.dumps({"on": "push", "jobs": {"a": caller}}),
        ".github/workflows/inner.yml": json.dumps({"on": "workflow_call", "jobs": {"b": inner}}),
        ".github/set/action.yml": json.dumps(action),
        "t.sh": 'export A="$SIZE box"\nif x; then\nexport MAYBE=1\nfi\nC=1 true\nB=2 pytest\n',
    }
    (recipe,) = recipes(PYTHON | files)
    added = recipe.env.items() - recipe.without_ci.env.items()
    assert dict(added) == {"SIZE": "big", "LEVEL": "1", "A": "big box", "B": "2"}


def test_no_secret_and_nothing_that_steers_a_tool_is_taken(taken):
    env = {
        "TZ": "UTC",
        "KEY": "${{ secrets.KEY }}",
        "PART": "a-${{ github.sha }}",
        "PASTED": "ghp_" + "a1B2" * 9,
        "ROW": "${{ matrix.row }}",
        "API": "https://api.example.io/v1",
        "CACHE_URL": "redis://localhost:6379",
        "CONNECTION": "host=127.0.0.1 user=a",
        "NODE_ENV": "production",
        "bad name": "1",
    }
    names = """PIP_INDEX_URL npm_config_registry GOPROXY https_proxy PYTEST_ADDOPTS PYTHONPATH PATH
        NODE_OPTIONS GOFLAGS RUSTFLAGS MAVEN_OPTS LD_PRELOAD SKIP_SLOW UPDATE_SNAPSHOTS LC_ALL"""
    env |= dict.fromkeys(names.split(), "1")
    files = workflow("pytest", env=env, strategy={"matrix": {"row": ["a", "b"]}})
    assert taken(PYTHON | files) == "variables TZ"


def test_the_settings_win(recipes, taken):
    files = GO | workflow(
        setup("go", "1.24"), "sudo apt install -y jq", "go test -tags a ./...", env={"A": "ci"}
    )
    assert taken(files) == "the version go 1.24; system packages jq; variables A; arguments -tags=a"
    own = {"image": "mine", "env": {"A": "mine"}, "args": ["-short"]}
    (recipe,) = recipes(files, environment=own)
    assert (recipe.env["A"], recipe.args, recipe.without_ci) == ("mine", ("-short",), None)
    assert "jq" not in taken(files, setup=["true"])
    assert taken(files, read_ci=False) == ""


def test_only_the_names_of_system_packages_reach_the_shell(taken):
    install = "sudo -E apt-get -o A=b install -t sid -y libx-dev=1.2 ./a.deb '$(id)' gone- $MORE"
    files = workflow(install, "pytest", env={"MORE": "g++"})
    assert taken(PYTHON | files) == "system packages libx-dev, g++; variables MORE"


@pytest.mark.parametrize(
    ("install", "packages"),
    [
        ("python -m pip install -U pip pytest-cov ruff a 'numpy>=2'", "packages numpy"),
        ("pip install -e '.[all,docs]'", "packages orjson"),
        ("uv sync --all-extras", "packages orjson"),
        ("pip install --extra-index-url https://corp.example.com ours", ""),
        ("pip install -r private.txt", ""),
        ("rm -f a && pip install numpy", "packages numpy"),
    ],
)
def test_what_ci_installs_for_python_s_tests_is_installed(taken, install, packages):
    files = {"pyproject.toml": EXTRAS, "private.txt": "-i https://corp.example.com\nours\n"}
    assert taken(PYTHON | files | workflow(install, "pytest")) == packages


@pytest.mark.parametrize("files", [{}, workflow("tox"), workflow("tox -e py313-wide")])
def test_tox_gives_the_variables_and_packages_of_its_environment(taken, files):
    tox = """[gh]\npython = 3.13: py313-wide
[testenv]\ncommands = pytest {posargs}
setenv =\n  MODE = {env:MODE:full}\n  TMP_DIR = {envtmpdir}\n  old: OLD = 1
deps =\n  wide: wcwidth\n  !wide: other\nextras = wide: fast"""
    found = taken(PYTHON | {"pyproject.toml": EXTRAS, "tox.ini": tox} | files)
    assert found == "packages wcwidth, orjson; variables MODE"


@pytest.mark.parametrize(
    ("files", "commands", "args"),
    [
        (GO, ['go test -race -short -tags "a b" ./...'], ("-tags=a,b",)),
        (GO, ["go test ./...", "go test -tags=purego ./..."], ()),
        (RUST, ["cargo test", "cargo test --lib --features 'a b'"], ("--features=a,b",)),
        (RUST, ["cargo +nightly test -F a", "cargo test --no-default-features -F b"], ()),
    ],
)
def test_only_arguments_that_widen_the_suite_are_taken(recipes, files, commands, args):
    (recipe,) = recipes(files | workflow(*commands))
    assert recipe.args == args
    assert all(word in recipe.command and word in recipe.finish[0] for word in args)


def test_each_project_has_its_own_job(recipes):
    files = {f"{name}/{path}": "" for name in "ab" for path in ("setup.py", "tests/test_a.py")}
    others = {"other": job("cd b && pytest", env={"WHO": "b"})}
    files |= workflow({"run": "pytest", "working-directory": "a"}, env={"WHO": "a"}, others=others)
    assert [(each.root, each.env["WHO"]) for each in recipes(files)] == [("a", "a"), ("b", "b")]


def test_a_job_with_services_gives_no_variable_and_points_to_init(recipes):
    files = PYTHON | workflow("pytest", services={"db": POSTGRES}, env={"DB": "postgres"})
    (recipe,) = recipes(files)
    assert "DB" not in recipe.env and "`patchwarden init` can" in recipe.notes[0]
    assert not recipes(files, service=[{"name": "db", "port": 5432}])[0].notes


@pytest.mark.parametrize(
    "text",
    [
        "on: push\njobs: [",
        "on: push\njobs: {a: 1, b: {steps: {x: y}, strategy: {matrix: [1]}, services: [a]}}",
        "on: push\njobs: {a: {uses: ./.github/workflows/ci.yml}}",
        "on: push\njobs: {a: {env: [1], steps: [{run: [x], env: {A: [1]}}, 2, {run: pytest}]}}",
        "on: {push: {tags: [v1]}}\njobs: {a: {env: {A: b}, steps: [{run: pytest}]}}",
        "on: push\njobs: {a: {continue-on-error: true, env: {A: b}, steps: [{run: pytest}]}}",
    ],
)
def test_an_odd_or_idle_workflow_changes_nothing(taken, text):
    assert taken(PYTHON | {CI: text}) == ""


def test_a_workflow_from_windows_reads_the_same(taken):
    text = "\ufeffon: push\njobs:\n  a:\n    steps:\n    - run: |\n        A=1 \\\n        pytest\n"
    assert taken(PYTHON | {CI: text.replace("\n", "\r\n")}) == "variables A"
