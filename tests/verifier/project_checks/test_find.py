import json

import pytest

from patchwarden.config.load import load_configuration
from patchwarden.project import Project
from patchwarden.verifier.project_checks.find import find_checks
from tests.support.repos import base_of
from tests.support.runners import plan

PYTHON = {"tests/test_a.py": "", "src/a.py": "", "docs/conf.py": ""}
GO = {"go.mod": "module a\n", "a_test.go": "package a\n"}
CI = ".github/workflows/ci.yml"
HOOKS = ".pre-commit-config.yaml"


def node(**scripts):
    manifest = {"scripts": {"test": "node --test", **scripts}}
    return {"package.json": json.dumps(manifest), "src/a.js": "", "test/a.test.js": ""}


def workflow(*steps, on="pull_request", **job):
    steps = [step if isinstance(step, dict) else {"run": step} for step in steps]
    return {CI: json.dumps({"on": on, "jobs": {"one": {"steps": steps, **job}}})}


@pytest.fixture
def find(repository_of):
    def run(files):
        repository = repository_of(files)
        base = base_of(repository)
        project = Project(repository, base, load_configuration(repository, base.tree))
        return find_checks(project, plan(repository, base, project.settings))

    return run


def shown(checks):
    return [check.shown or f"({check.name})" for check in checks]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (workflow("uv run --group dev ruff check --fix src/"), ["ruff check src/"]),
        (workflow("ruff src # no subcommand"), ["ruff check src"]),
        (workflow("python -Im black \\\n  --check --diff -l 100 ."), ["black -l 100 ."]),
        (workflow("poetry run mypy --python-version ${{ matrix.v }} src"), ["mypy src"]),
        (workflow("flake8 . --select=E9\nflake8 . --exit-zero"), ["flake8 --select=E9 ."]),
        (workflow({"uses": "psf/black@stable", "with": {"src": "./src"}}), ["black ./src"]),
        (
            workflow({"uses": "astral-sh/ruff-action@v3", "with": {"args": "format --check"}}),
            ["ruff format"],
        ),
        (workflow("pylint src", "pytest", "ruff --version"), ["(pylint)"]),
        (workflow("mypy", on={"push": {"tags": ["v*"]}}), []),
        (workflow("mypy", on="schedule"), []),
        (workflow({"run": "mypy", "continue-on-error": True}), []),
        (workflow({"run": "mypy", "continue-on-error": "TRUE"}), []),
        ({CI: "on: [push\n", HOOKS: "repos:\n\t- a"}, [f"({HOOKS})", f"({CI})"]),
        ({CI: "on: push\njobs: [1]\n", HOOKS: "repos: 3\n"}, []),
        (
            workflow("make lint")
            | {"Makefile": "SRC := src\nlint: types\n\t@isort -c $(SRC)\ntypes: lint\n\tmypy\n"},
            ["isort src", "mypy ."],
        ),
        (
            workflow("scripts/check")
            | {"scripts/check": '#!/bin/sh\nexport F="src tests"\n${PREFIX}mypy $F\nruff check $F'},
            ["ruff check src tests", "mypy src tests"],
        ),
        (
            {"tox.ini": "[testenv:lint]\ncommands =\n  - mypy\n  flake8 {posargs:src tests}\n"},
            ["flake8 src tests"],
        ),
        (
            {"tox.toml": '[env.typing]\ncommands = [["mypy", {replace = "posargs"}], ["pyright"]]'},
            ["mypy .", "pyright"],
        ),
        (
            {"noxfile.py": "@nox.session\ndef lint(s):\n    s.run('black', '--check', 'src')\n"},
            ["black src"],
        ),
        (
            workflow("hatch run lint:all")
            | {"hatch.toml": '[envs.lint.scripts]\nall = ["types"]\ntypes = "mypy {args:src}"'},
            ["mypy src"],
        ),
        (
            {"pyproject.toml": '[tool.poe.tasks]\nlint = ["a"]\na = {cmd = "ruff format ."}'},
            ["ruff format ."],
        ),
        ({"pyproject.toml": "[tool.black]\n[tool.ruff.lint]\n"}, ["ruff check", "black"]),
        ({"mypy.ini": "[mypy]\nstrict = true\nfiles = src\n"}, ["mypy"]),
        # Settings outlive the tools that a project has left.
        (workflow("ruff check") | {"setup.cfg": "[flake8]\n"}, ["ruff check"]),
    ],
)
def test_pythons_checks_are_found(find, files, expected):
    assert shown(find(PYTHON | files)) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            node(lint="eslint . && prettier -c src test", fmt="prettier -w .")
            | workflow("pnpm lint"),
            ["eslint .", "prettier src test"],
        ),
        (node(**{"lint:fix": "eslint --fix lib", "lint": "eslint src"}), ["eslint src"]),
        (
            node(a="tsc -p a.json", ci="run-s a && tsd") | workflow("yarn ci"),
            ["tsc -p a.json", "(tsd)"],
        ),
        (node() | workflow("npx @biomejs/biome@2.0.0 ci ."), ["biome check ."]),
        (node(types="tsc --watch") | {"tsconfig.json": "{}"}, ["tsc"]),
        (node() | {".prettierrc": "{}"}, ["prettier"]),
        (node(), []),
        (GO, ["gofmt"]),
        (GO | workflow("go vet $(go list ./...)", "gofmt -s -l ."), ["go vet ./...", "gofmt -s ."]),
        (
            GO | {".golangci.yml": ""} | workflow({"uses": "golangci/golangci-lint-action@v8"}),
            ["go vet ./...", "gofmt", "(golangci-lint)"],
        ),
    ],
)
def test_other_languages_checks_are_found(find, files, expected):
    assert shown(find(files)) == expected


@pytest.mark.parametrize(
    "save", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_a_hook_has_its_own_version_files_and_packages(find, save):
    hooks = f"""exclude: ^docs/
repos:
  - repo: https://example.invalid/ruff
    rev: {"a" * 40}  # frozen: v0.6.9
    hooks:
      - id: ruff
        args: [--fix]
      - id: ruff-format
        stages: [manual]
  - repo: https://example.invalid/mypy
    rev: 1.10
    hooks:
      - id: mypy
        files: ^src/
        additional_dependencies: [types-six]
      - id: codespell
"""
    ruff, mypy, other = find(PYTHON | {HOOKS: save(hooks)})
    assert "ruff==0.6.9" in ruff.tool.commands[-1]
    assert "mypy==1.10 types-six" in mypy.tool.commands[-1]
    assert [list(filter(each.covers, PYTHON)) for each in (ruff, mypy)] == [
        ["tests/test_a.py", "src/a.py"],
        ["src/a.py"],
    ]
    assert (other.name, other.command) == ("codespell", "")


@pytest.mark.parametrize(
    ("files", "pin"),
    [
        (
            workflow("pip install flake8==7.0.0 flake8-bugbear sphinx", "flake8"),
            "flake8==7.0.0 flake8-bugbear -c",
        ),
        ({"tox.ini": "[testenv]\ndeps = six\n[testenv:mypy]\ncommands = mypy"}, "mypy six"),
        (workflow("uvx ruff@0.5.1 check"), " ruff==0.5.1)"),
        (workflow("black .") | {"requirements-lint.txt": "black==24.1.0\n"}, " black==24.1.0 -c"),
        ({"tox.ini": "[testenv:mypy]\ndeps = mypy==1.8\n  six\ncommands = mypy"}, "mypy==1.8 six"),
    ],
)
def test_the_projects_own_version_is_installed(find, files, pin):
    (check,) = find(PYTHON | files)
    assert pin in check.tool.commands[-1]


def test_a_check_reads_only_what_ci_gives_it(find):
    (check,) = find(node(lint="prettier --check 'src/**/*.{js,md}' ./test"))
    paths = ["src/x/b.js", "src/b.md", "src/b.json", "test/c.json", "test/c.png", "index.js"]
    assert list(filter(check.covers, paths)) == ["src/x/b.js", "src/b.md", "test/c.json"]


def test_a_tool_that_would_ignore_its_exclusions_is_not_given_the_files(find):
    (check,) = find(PYTHON | {"pyproject.toml": '[tool.black]\nexclude = "docs"'})
    assert check.command == "black --check ."


def test_settings_add_replace_and_switch_off(find):
    config = """[[check]]
name = "mypy"
enabled = false
[[check]]
name = "ruff"
command = ["ruff", "check", "a b", "{files}"]
[[check]]
name = "own"
command = ["own"]
"""
    checks = find(
        PYTHON | workflow("ruff check; mypy; black .") | {".github/patchwarden.toml": config}
    )
    assert [check.name for check in checks] == ["black", "ruff", "own"]
    assert checks[1].command == """ruff check 'a b' "$@\""""
