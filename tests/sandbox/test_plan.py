import pytest

from patchwarden.config.settings import Settings
from patchwarden.errors import InvalidInput, PreparationError, Unprovable
from patchwarden.host.repository import Repository
from tests.support.repos import base_of
from tests.support.runners import PLAIN, plan


def project_in(folder):
    return {f"{folder}/setup.py": "", f"{folder}/tests/test_a.py": ""}


@pytest.fixture
def planned(repository_of):
    def make(files, **environment):
        repository = repository_of(files)
        return plan(repository, base_of(repository), Settings(environment=environment))

    return make


def test_a_repository_with_no_tests_is_unprovable(planned):
    with pytest.raises(Unprovable):
        planned({"pyproject.toml": "", "app.py": ""})


def test_tests_of_an_unknown_kind_get_the_settings_to_write(planned):
    with pytest.raises(PreparationError, match=r"\[environment\]\nimage = "):
        planned({"spec/a_spec.rb": ""})


def test_the_only_project_is_found_in_its_subfolder(planned):
    files = project_in("server") | project_in("examples/one") | project_in("server/plugin")
    assert planned(files).root == "server"


def test_settings_for_one_project_must_say_which(planned, repository_of, scope):
    files = project_in("a") | project_in("b")
    with pytest.raises(PreparationError, match='root = "a"'):
        planned(files, setup=["make"])
    assert planned(files, root="./b/").root == "b"
    inner = Repository(repository_of(files).checkout / "b", scope.folder("git"))
    assert plan(inner, base_of(inner), Settings()).root == "b"


@pytest.mark.parametrize("key", ["root", "dockerfile", "ecosystem"])
def test_a_setting_that_names_nothing_is_invalid(planned, key):
    with pytest.raises(InvalidInput, match=f"environment.{key}"):
        planned(PLAIN, **{key: "absent"})


def test_a_command_that_would_be_ignored_is_invalid(planned):
    with pytest.raises(InvalidInput, match="no effect"):
        planned(PLAIN, ecosystem="python", command="make test", report="out.xml")


def test_a_broken_manifest_is_named(planned):
    with pytest.raises(PreparationError, match=r"pyproject\.toml is not valid TOML"):
        planned({**PLAIN, "pyproject.toml": "["})


def test_settings_override_what_was_detected(planned):
    recipe = planned(
        {**PLAIN, "setup.py": "", "ci/install.sh": "", "a.lock": "", "b.txt": ""},
        setup=["sh ./ci/install.sh"],
        manifests=["*.lock"],
        env={"MODE": "test"},
        args=["-m", "not slow"],
    )
    assert recipe.setup == ("sh ./ci/install.sh",)
    assert recipe.manifests == ("a.lock", "ci/install.sh", "setup.py")
    assert (recipe.env["MODE"], recipe.command) == ("test", "python -m pytest -m 'not slow'")
