"""Only versions of packages from the base's indexes reach a container with a network."""

import json

import pytest

from patchwarden.project import read_project
from patchwarden.runs.context import Options
from patchwarden.verifier.dependencies.reading import UNUSED, read_manifests
from tests.support.projects import GO_MODULE
from tests.support.repos import candidate_with, commit
from tests.support.runners import plan

HOME, AWAY = "https://index.invalid", "https://other.invalid"
PYPROJECT = """[build-system]
requires = ["flit_core"]
[project]
name = "a"
version = "1.0"
dependencies = ["six==1.1.0"]
[tool.poetry.group.test.dependencies]
idna = "2.2.0"
"""
UV_LOCK = f"""[[package]]
name = "a"
version = "1.0"
source = {{ editable = "." }}
[[package]]
name = "six"
version = "1.1.0"
source = {{ registry = "{HOME}/simple" }}
wheels = [{{ url = "{HOME}/files/six-1.1.0.whl" }}]
"""
PYTHON = {
    "test_a.py": "",
    "pyproject.toml": PYPROJECT,
    "uv.lock": UV_LOCK,
    "requirements.txt": f"--index-url {HOME}\nsix==1.1.0 \\\n  --hash=sha256:ab\n",
    "setup.cfg": "[options]\ninstall_requires =\n  six==1.1.0\n",
    "setup.py": "setup(install_requires=['six==1.1.0'])",
    "docs/requirements.txt": "sphinx==1.1.0\n",
}
TARBALL = f"{HOME}/@s/ms/-/ms-1.1.0.tgz"
NODE = {
    "test/a.js": "",
    "package.json": json.dumps({"scripts": {"test": "jest"}, "dependencies": {"@s/ms": "^1.1.0"}}),
}
ENTRY = {"version": "1.1.0", "resolved": TARBALL, "dependencies": {"b": "^3"}}
NPM = NODE | {
    "package-lock.json": json.dumps({"packages": {"": {"name": "a"}, "node_modules/@s/ms": ENTRY}})
}
PNPM = NODE | {
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\npackages:\n  '@s/ms@1.1.0':\n"
    "    resolution: {integrity: sha512-a/b==}\n"
}
YARN = NODE | {"yarn.lock": f'"@s/ms@^1.1.0":\n  version "1.1.0"\n  resolved "{TARBALL}#ab"\n'}
BERRY = NODE | {
    "yarn.lock": '__metadata:\n  version: 8\n"@s/ms@npm:^1.1.0":\n  version: 1.1.0\n'
    '  resolution: "@s/ms@npm:1.1.0"\n'
}
GO = GO_MODULE | {
    "go.mod": "module a.test/a\n\ngo 1.22\n\nrequire (\n\tb.test/b v1.1.0 // indirect\n)\n",
    "go.sum": "b.test/b v1.1.0 h1:ab=\n",
}


@pytest.fixture
def read(scope):
    def make(files, *edits, more=None):
        project = read_project(scope, Options(commit(scope.folder("checkout"), files)))
        changed = {path: files[path].replace(old, new) for path, old, new in edits}
        candidate = candidate_with(project.repository, changed | (more or {}))
        assert changed.keys() <= {change.path for change in candidate.changes}
        manifests = read_manifests(
            project, plan(project.repository, project.base, project.settings), candidate, changed
        )
        return manifests, set(project.repository.differences(project.base.tree, manifests.tree))

    return make


@pytest.mark.parametrize(
    ("files", "paths"),
    [
        (PYTHON, ["pyproject.toml", "uv.lock", "requirements.txt", "setup.cfg"]),
        (NPM, ["package.json", "package-lock.json"]),
        (PNPM, ["pnpm-lock.yaml"]),
        (YARN, ["yarn.lock"]),
        (BERRY, ["yarn.lock"]),
        (GO, ["go.mod", "go.sum"]),
    ],
)
def test_of_a_patch_only_its_manifests_and_locks_enter(read, files, paths):
    bumps = [(path, "1.1.0", "1.2.0") for path in paths]
    manifests, entering = read(files, *bumps, more={"test_a.py": "new", "index.js": "new"})
    assert (manifests.refused, entering) == ({}, set(paths))
    assert all(reading.wants for reading in manifests.readings.values())


@pytest.mark.parametrize(
    ("files", "path", "changes"),
    [
        (PYTHON, "setup.py", {"1.1.0": ["1.2.0"]}),
        (PYTHON, "setup.cfg", {"install_": ["setup_"], "==1.1.0": [f" @ {AWAY}"]}),
        (
            PYTHON,
            "pyproject.toml",
            {
                "flit_core": ["flit_core>3"],
                "[project]": ['build-backend = "b"\n[project]', "[tool.uv.pip]\na = 1\n[project]"],
                "==1.1.0": [f" @ git+{AWAY}", ".tar.gz"],
                '"2.2.0"': ['{ path = "b" }', '{ version = "2.2.0", source = "b" }', "["],
            },
        ),
        (
            PYTHON,
            "requirements.txt",
            {
                HOME: [AWAY],
                "--index": ["# --index", f"# a\r--extra-index-url {AWAY}\n--index"],
                "six==1.1.0": ["./six", "-e six", "six.whl", f"six @ {AWAY}", "six --pre"],
            },
        ),
        (
            PYTHON,
            "uv.lock",
            {
                f"{HOME}/simple": [AWAY],
                f"{HOME}/files": [AWAY],
                "registry": ["git"],
                '"1.1.0"': ['"1.1.0\\n-e b"'],
            },
        ),
        (
            NPM,
            "package.json",
            {
                '"test"': ['"postinstall": "b", "test"'],
                '"scripts"': [
                    '"workspaces": ["b"], "scripts"',
                    '"overrides": {"b": "c/d"}, "scripts"',
                ],
                "^1.1.0": ["b/c", "file:b", "..", "b.tgz", f"git+{AWAY}", "npm:b@c/d"],
                "@s/ms": ["../b"],
            },
        ),
        (
            NPM,
            "package-lock.json",
            {
                HOME: [AWAY, f"{HOME}.other.invalid"],
                "@s/ms/-/ms": ["b/-/b"],
                "1.1.0.tgz": ["1.0.0.tgz"],
                "^3": ["c/d"],
                '"version"': ['"link": true, "version"'],
                "node_modules/": ["../node_modules/"],
            },
        ),
        (
            PNPM,
            "pnpm-lock.yaml",
            {
                "integrity: sha512-a/b==": [
                    f"tarball: '{AWAY}'",
                    "directory: b",
                    "integrity: !b c",
                ],
                "1.1.0": ["file:b"],
                "lockfileVersion": ["pnpm: 1\n---\nlockfileVersion"],
            },
        ),
        (YARN, "yarn.lock", {HOME: [AWAY], "^1.1.0": ["b/c"], "  version": ["=======\n  version"]}),
        (BERRY, "yarn.lock", {"npm:1.1.0": ["exec:b", f"npm:1.1.0::__archiveUrl={AWAY}"]}),
        (
            GO,
            "go.mod",
            {
                "go 1.22": ["toolchain ./go", "replace b.test/b => ../b"],
                "require (": ["replace ("],
            },
        ),
    ],
)
def test_what_could_reach_another_host_or_run_code_does_not_enter(read, files, path, changes):
    for old, news in changes.items():
        for new in news:
            manifests, entering = read(files, (path, old, new))
            assert not entering, new
            assert manifests.refused[path] != UNUSED


def test_pnpm_may_begin_to_list_the_project_itself(read):
    edit = "importers:\n  {}:\n    dependencies:\n      b: {{version: 1.0.0}}\npackages:".format
    assert read(PNPM, ("pnpm-lock.yaml", "packages:", edit(".")))[1] == {"pnpm-lock.yaml"}
    assert not read(PNPM, ("pnpm-lock.yaml", "packages:", edit("../away")))[1]


def test_a_lock_is_not_installed_without_its_manifest(read):
    edits = [("package.json", "jest", "mocha"), ("package-lock.json", "1.1.0", "1.2.0")]
    manifests, entering = read(NPM, *edits)
    assert not entering
    assert "`scripts.test`" in manifests.refused["package.json"]
    assert "together with package.json" in manifests.refused["package-lock.json"]


def test_the_installer_is_not_told_of_another_package_manager(read):
    manifests, _ = read(NPM, ("package.json", '"scripts"', '"packageManager": "npm@9", "scripts"'))
    reading = manifests.readings["package.json"]
    assert json.loads(reading.content) == json.loads(NPM["package.json"])
    assert reading.left_out == ("`packageManager`",)


def test_commands_of_the_configuration_install_nothing_for_a_patch(read):
    files = PYTHON | {".github/patchwarden.toml": '[environment]\nsetup = ["make"]'}
    manifests, entering = read(files, ("uv.lock", "1.1.0", "1.2.0"))
    assert not entering
    assert "environment.setup" in manifests.refused["uv.lock"]


def test_the_manifest_of_a_member_that_is_installed_enters_too(read):
    top = '[tool.uv.workspace]\nmembers = ["a"]\n'
    files = {"test_a.py": "", "pyproject.toml": top, "a/pyproject.toml": PYPROJECT}
    assert read(files, ("a/pyproject.toml", "1.1.0", "1.2.0"))[1] == {"a/pyproject.toml"}


def test_a_crate_s_new_version_enters_with_the_manifest_that_asks_for_it(read):
    files = {
        "Cargo.toml": '[package]\nname = "a"\n[dependencies]\nb = { path = "b", version = "=1" }',
        "b/Cargo.toml": '[package]\nname = "b"\nversion = "1.0.0"',
        "tests/a.rs": "",
    }
    release = {"b/Cargo.toml": files["b/Cargo.toml"].replace("1.0.0", "2.0.0")}
    manifests, entering = read(files, ("Cargo.toml", "=1", "=2"), more=release)
    assert (manifests.refused, entering) == ({}, {"Cargo.toml", "b/Cargo.toml"})


def test_a_preferred_go_does_not_keep_a_bump_from_being_installed(read):
    more = ("go.mod", "v1.1.0 // indirect\n)\n", "v1.2.0\n)\ntoolchain go1.24.1\n")
    reading = read(GO, more)[0].readings["go.mod"]
    assert [want.text for want in reading.wants] == ["b.test/b v1.2.0"]
    assert reading.left_out == ("toolchain go1.24.1",) and b"toolchain" not in reading.content
