"""Which projects are found, and which of them a change reaches. Nothing runs."""

import json

import pytest

from patchwarden.config.settings import Layout, Settings
from patchwarden.errors import InvalidInput, PreparationError
from patchwarden.languages.roles import role_of
from patchwarden.sandbox.plan import plan_projects
from patchwarden.sandbox.reach import left_out, reach_of
from tests.support.repos import base_of


def python(folder, name, more=""):
    return {
        f"{folder}/pyproject.toml": f'[project]\nname = "{name}"\n{more}',
        f"{folder}/src/{name}/__init__.py": "",
        f"{folder}/tests/test_it.py": "",
    }


def node(folder, name, test="node --test", **fields):
    scripts = {"test": test, **fields.pop("scripts", {})} if test else {}
    manifest = json.dumps({"name": name, "scripts": scripts, **fields})
    files = {"package.json": manifest, "index.js": "", **({"a.test.js": ""} if test else {})}
    return {f"{folder}/{path}".lstrip("/"): text for path, text in files.items()}


def go(folder, more="", code=""):
    files = {"go.mod": f"module m.test/{folder}\n{more}", "a.go": code, "a_test.go": ""}
    return {f"{folder}/{path}".lstrip("/"): text for path, text in files.items()}


UV = {
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*", "app"]\nexclude = ["libs/old"]\n'
    '[dependency-groups]\ndev = ["pytest", "freezegun", "core"]\n',
    "uv.lock": "",
    **python("libs/core", "core"),
    **python("libs/text", "text", 'dependencies = ["Core>=1"]\n'),
    **python("libs/lone", "lone"),
    **python("app", "app", 'dependencies = ["text"]\n'),
}
NPM = {
    **node("", "top", None, workspaces=["p/*"]),
    **node("p/core", "@x/core", main="dist/index.js", scripts={"build": "tsc -p core"}),
    **node("p/ui", "@x/ui", dependencies={"@x/core": "*"}),
    **node("p/lone", "@x/lone", scripts={"pretest": "tsc -p lone"}),
}
GO_WORK = {
    "go.work": "go 1.22\nuse (\n\t./a\n\t./b\n\t./c\n)\n",
    **go("a"),
    **go("b", code='package b\nimport "m.test/a/inner"\n'),
    **go("c"),
}
THROUGH_AN_ALIAS = {
    "tsconfig.json": '{"compilerOptions": {"paths": {"~ui/*": ["./p/ui/*"]}}}',
    "p/lone/i.ts": 'import "~ui/x"',
}
THROUGH_SHARED_CODE = {"lib/x.js": "require('@x/ui')", "p/lone/i.js": "require('../../lib/x')"}
ON_THE_PATH = '[tool.pytest.ini_options]\npythonpath = ["../a/src"]\n'
SIDE_BY_SIDE = {**python("backend", "api"), **node("frontend", "web"), "compose.yml": ""}


@pytest.fixture
def plan_of(repository_of):
    def make(files, **tables):
        repository = repository_of(files)
        return plan_projects(repository, base_of(repository), Settings(**tables))

    return make


def reach(plan, *paths):
    return reach_of(plan, [(path, role_of(path, Layout())) for path in paths])


def running(plan, *paths):
    recipes = reach(plan, *paths).recipes
    return {m.folder for recipe in recipes for m in recipe.under_test if m.has_tests}


@pytest.mark.parametrize(
    ("files", "cases"),
    [
        (
            UV,
            {
                "libs/core/src/core/__init__.py": {"libs/core", "libs/text", "app"},
                "app/src/app/new.py": {"app"},
                "app/src/app/new.py CHANGELOG.md": {"app"},
                "libs/lone/README.md app/x.py": {"app", "libs/lone"},
                "libs/core/README.md": {"libs/core"},
                "uv.lock": {"libs/core", "libs/text", "libs/lone", "app"},
            },
        ),
        (
            NPM,
            {
                "p/core/index.js": {"p/core", "p/ui"},
                "p/ui/index.js .changeset/new.md": {"p/ui"},
                "tsconfig.json": {"p/core", "p/ui", "p/lone"},
                "shared/setup.js": {"p/core", "p/ui", "p/lone"},
            },
        ),
        (GO_WORK, {"a/inner/x.go": {"a", "b"}, "b/a.go": {"b"}, "go.work.sum": {"a", "b", "c"}}),
        (
            {**go(""), **go("plugin", "replace m.test/ => ../\n"), **go("other")},
            {"a.go": {"", "plugin"}, "plugin/a.go": {"plugin"}},
        ),
        (
            SIDE_BY_SIDE,
            {
                "backend/src/api/x.py": {"backend"},
                "frontend/style.css": {"frontend"},
                "compose.yml": {"backend", "frontend"},
            },
        ),
        (
            {**python("a", "a"), **python("b", "b"), "b/requirements.txt": "-e ../a\n"},
            {"a/src/a/x.py": {"a", "b"}, "b/src/b/x.py": {"b"}},
        ),
        (
            {**node("a", "a", dependencies={"s": "file:../s"}), **node("b", "b"), "s/i.js": ""},
            {"s/i.js": {"a"}},
        ),
    ],
    ids=["uv", "npm", "go.work", "go modules", "side by side", "pip path", "npm path"],
)
def test_a_change_reaches_what_it_touches_and_the_dependants(plan_of, files, cases):
    plan = plan_of(files)
    assert {paths: running(plan, *paths.split()) for paths in cases} == cases


@pytest.mark.parametrize(
    ("files", "path", "user"),
    [
        (UV | {"libs/lone/tests/test_it.py": "import core.x\n"}, "libs/core/x.py", "libs/lone"),
        (NPM | {"p/lone/index.js": "require('@x/ui/x')"}, "p/ui/x.js", "p/lone"),
        (NPM | {"p/lone/src/a.ts": 'import "../../ui/x"'}, "p/ui/x.js", "p/lone"),
        (NPM | THROUGH_AN_ALIAS, "p/ui/x.js", "p/lone"),
        (NPM | THROUGH_SHARED_CODE, "p/ui/x.js", "p/lone"),
        (node("a", "a") | node("b", "b") | {"b/i.js": "require('../a/i')"}, "a/i.js", "b"),
        (node("a", "a", None) | node("b", "b"), "a/i.js", "b"),
        (python("b", "b") | {"a/requirements.txt": ""}, "a/x.py", "b"),
        (python("a", "a") | python("b", "b", ON_THE_PATH), "a/src/a/x.py", "b"),
    ],
)
def test_an_import_counts_though_no_manifest_declares_it(plan_of, files, path, user):
    assert user in running(plan_of(files), path)


def test_a_library_without_tests_is_not_taken_for_the_workspace_around_it(plan_of):
    files = {path: text for path, text in (UV | NPM).items() if "core/tests" not in path}
    assert running(plan_of(files), "libs/core/x.py") == {"libs/text", "app"}


@pytest.mark.parametrize(
    "path", ["uv.lock", ".env", "scripts/x.py", "scripts/start.sh", "api.json"]
)
def test_a_workspace_at_the_top_does_not_take_the_loose_files_of_another(plan_of, path):
    assert "app" in running(plan_of(UV | NPM), path)


@pytest.mark.parametrize(
    ("path", "runs"),
    [
        ("ui/index.html", True),
        ("pkg/web/a.js", True),
        ("ui/a.js", False),
        ("ui/package.json", False),
    ],
)
def test_an_outer_project_runs_for_what_it_may_embed(plan_of, path, runs):
    plan = plan_of(go("") | {"pkg/a.go": ""} | node("ui", "ui") | node("pkg/web", "web"))
    assert ("" in running(plan, path)) == runs


def test_a_project_on_the_sidelines_is_named_and_runs_only_if_it_is_alone(plan_of):
    assert [recipe.root for recipe in plan_of(python("demo", "demo")).recipes] == ["demo"]
    plan = plan_of(python("demo", "demo") | python("apps/a", "a") | {"apps/tests/test_x.py": ""})
    assert left_out(plan, plan.recipes) == ("apps/tests", "demo")


def test_another_project_does_not_get_the_settings_of_a_broken_one(plan_of):
    files = {"pyproject.toml": "[", "test_a.py": "", **node("web", "web")}
    with pytest.raises(PreparationError, match="not valid TOML"):
        plan_of(files, environment={"setup": ["pip install ."]})


def test_what_is_left_out_is_named(plan_of):
    plan = plan_of(NPM | python("server", "server"))
    assert left_out(plan, reach(plan, "p/ui/index.js").recipes) == (
        *("p/core", "p/lone"),
        "server (python)",
    )


def test_a_uv_member_gets_the_tools_of_the_top_and_no_namesake(plan_of):
    plan = plan_of(UV)
    assert [recipe.root for recipe in plan.recipes] == [
        "app",
        "libs/core",
        "libs/lone",
        "libs/text",
    ]
    words = plan.recipes[2].setup[0].split()
    assert "freezegun" in words and "core" not in words and "uv.lock" in plan.recipes[2].manifests


def test_tests_at_a_virtual_root_get_every_member(plan_of):
    top = plan_of(UV | {"tests/test_all.py": ""}).recipes[0]
    for command in (*top.setup, *top.fallbacks[top.setup[0]]):
        assert "-e ./app -e ./libs/core -e ./libs/lone -e ./libs/text" in command


def test_only_what_the_chosen_members_need_is_built(plan_of):
    plan = plan_of(NPM)
    ui, lone = (reach(plan, f"p/{n}/index.js").recipes[0].build_command for n in ("ui", "lone"))
    assert ("-p core" in ui, "-p lone" in ui) == (True, False)
    assert ("-p core" in lone, "-p lone" in lone) == (False, True)


def test_two_languages_in_one_folder_each_answer_for_their_own_code(plan_of):
    plan = plan_of({"setup.py": "", "tests/test_a.py": "", **node("", "web")})
    kinds = {p: [r.ecosystem for r in reach(plan, p).recipes] for p in ("a.py", "a.ts", "a.csv")}
    assert kinds == {"a.py": ["python"], "a.ts": ["node"], "a.csv": ["python", "node"]}


def test_a_nested_package_with_no_lock_is_tested_with_the_outer_one(plan_of):
    files = {"setup.py": "setup()", "tests/test_a.py": "", **python("plugin", "plugin")}
    assert [recipe.root for recipe in plan_of(files).recipes] == [""]
    plan = plan_of(files | {"plugin/uv.lock": ""})
    assert running(plan, "plugin/x.py") == {"", "plugin"}


def test_a_module_that_the_workspace_above_does_not_list_stands_alone(plan_of):
    work, other = plan_of(GO_WORK | go("d")).recipes
    assert (work.env.get("GOWORK"), other.env.get("GOWORK")) == (None, "off")


def test_code_in_a_project_without_tests_is_told(plan_of):
    plan = plan_of({**python("backend", "api"), **node("frontend", "web", None)})
    found = reach(plan, "frontend/app.vue", "backend/x.py")
    assert ([r.root for r in found.recipes], [*found.untested]) == (
        ["backend"],
        ["frontend/app.vue"],
    )


def test_a_broken_manifest_stops_only_its_own_project(plan_of):
    plan = plan_of(SIDE_BY_SIDE | {"frontend/package.json": "{"})
    assert [recipe.root for recipe in plan.recipes] == ["backend"]
    assert (
        "package.json cannot be read"
        in reach(plan, "frontend/a.js").untested["frontend/a.js"].reason
    )


def test_each_project_may_have_settings_and_services_of_its_own(plan_of):
    service = [{"name": name, "health": ["true"]} for name in ("db", "mail")]
    project = [
        {"root": "backend", "migrate": "up", "services": ["db"], "env": {"B": "2"}},
        {"root": "frontend", "services": []},
    ]
    tables = {"environment": {"env": {"A": "1"}}, "service": service}
    backend, frontend = plan_of(SIDE_BY_SIDE, project=project, **tables).recipes
    assert (backend.migrate, [s.name for s in backend.services]) == ("up", ["db"])
    assert (frontend.migrate, frontend.services) == (None, ())
    assert (backend.env["A"], backend.env["B"], frontend.env["A"]) == ("1", "2", "1")
    with pytest.raises(InvalidInput, match="cache"):
        plan_of(SIDE_BY_SIDE, project=[{"root": "backend", "services": ["cache"]}])


def test_a_project_can_be_switched_off(plan_of):
    plan = plan_of(SIDE_BY_SIDE, project=[{"root": "frontend", "enabled": False}])
    assert "switched off" in reach(plan, "frontend/a.js").untested["frontend/a.js"].reason
