import tomllib

import pytest

from patchwarden.admin import drafting
from patchwarden.admin.init import init
from patchwarden.admin.prepare import Preparation
from patchwarden.config.settings import CONFIG_PATH
from patchwarden.errors import PreparationError
from patchwarden.runs.context import Options
from patchwarden.sandbox.plan import plan_projects
from patchwarden.sandbox.services import ServiceFailed
from tests.support.repos import commit
from tests.support.workflows import CI, POSTGRES, workflow

PYTHON = {"tests/test_a.py": "", "start.sh": "alembic upgrade head\nneeds-a-network\n"}


def ci(*steps, **services):
    env = {"GREETING": 'a "b"\n'}
    return workflow(*steps, services={"db": POSTGRES, **services}, env=env)


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    """Runs `init`, where `suite` says how many tests pass for a recipe."""

    def require_image(run, name):
        if name == "absent":
            raise PreparationError("No such image.")

    def run(files, suite):
        def recipes(project):
            return plan_projects(project.repository, project.base, project.settings).recipes

        def passing(run, project, label):
            return suite(next(each for each in recipes(project) if each.label == label))

        def warm(run, project):
            warmed.extend(recipes(project))
            return Preparation.model_construct(root="")

        warmed = []
        monkeypatch.setattr(drafting, "passing", passing)
        monkeypatch.setattr(drafting, "require_image", require_image)
        monkeypatch.setattr("patchwarden.admin.init.warm", warm)
        repo = commit(tmp_path / "repo", files)
        result = init(Options(repo, handle_signals=False), "octo/tools@" + "0" * 40)
        said = " ".join(f"{each.message} {each.remedy}" for each in result.findings)
        return (repo / CONFIG_PATH).exists() and (repo / CONFIG_PATH).read_text(), said, warmed

    return run


def test_what_makes_more_tests_pass_is_saved_less_what_failed(set_up):
    def suite(recipe):
        if "broken" in (each.name for each in recipe.services):
            error = ServiceFailed("It exited.")
            error.service = "broken"
            raise error
        if recipe.migrate != "alembic upgrade head":
            raise PreparationError("The migration failed.")
        return 5

    more = {"mail": {"image": "absent", "ports": ["25"]}, "broken": {"image": "redis"}}
    text, said, (recipe,) = set_up(PYTHON | ci("sh start.sh", "pytest", **more), suite)
    saved = tomllib.loads(text)
    assert saved["environment"] == {"migrate": recipe.migrate, "env": {"GREETING": 'a "b"\n'}}
    assert [each["name"] for each in saved["service"]] == ["db"]
    assert f"# From {CI}, job test." in text
    assert "mail was left out" in said and "broken was left out" in said


def test_a_draft_that_does_no_better_is_not_kept(set_up):
    text, said, (recipe,) = set_up(PYTHON | ci("pytest"), lambda recipe: 5)
    assert (text, recipe.services) == (False, ())
    assert "5 tests pass with them, and 5 without" in said


def test_of_several_projects_only_the_one_that_needs_them_gets_the_services(set_up):
    files = {f"{name}/{path}": "" for name in "ab" for path in ("setup.py", "tests/test_a.py")}
    text, _, recipes = set_up(files | ci("cd b && pytest"), lambda recipe: len(recipe.services))
    assert tomllib.loads(text)["project"][0]["root"] == "b"
    assert {each.root: len(each.services) for each in recipes} == {"a": 0, "b": 1}


def test_the_users_own_settings_are_tried_with_the_draft_and_never_written_over(set_up):
    own = '[environment]\nenv = { GREETING = "mine" }\n'

    def suite(recipe):
        return len(recipe.services) * (recipe.env["GREETING"] == "mine")

    text, said, _ = set_up(PYTHON | ci("pytest") | {CONFIG_PATH: own}, suite)
    assert text == own and "[[service]]" in said


def test_a_compose_file_that_cannot_be_read_is_named(set_up):
    text, said, _ = set_up(PYTHON | {"compose.yml": "services:\n\tdb: {}"}, lambda recipe: 1)
    assert not text and "compose.yml is not valid YAML" in said
