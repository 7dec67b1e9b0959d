import pytest

from patchwarden.languages.recipe import Recipe, Releases
from patchwarden.sandbox.engine import Image
from patchwarden.sandbox.interpreter import describe

GO = Releases("go", "Go", "golang:{version}", "", "1.21", ("1.26",))
SUPPORTS = "The project supports: go >=1.18"


@pytest.mark.parametrize(
    ("settings", "name", "env", "runs_on"),
    [
        ({}, "golang:1.26", ["GOLANG_VERSION=1.26.8"], "go 1.26.8"),
        ({}, "patchwarden-base/go:1.24", None, "go 1.24"),
        ({"image": "ours:7"}, "ours:7", ["GOLANG_VERSION=1.22.1"], "go 1.22.1"),
        ({"image": "ours:7"}, "ours:7", [], "ours:7"),
        ({"dockerfile": "Dockerfile"}, None, None, None),
    ],
)
def test_the_version_is_that_of_the_image_at_hand(settings, name, env, runs_on):
    toolchain = GO.toolchain(">=1.18", lambda _: True)
    recipe = Recipe(ecosystem="go", runner="go", command="go test", toolchain=toolchain, **settings)
    said = describe(recipe, name and Image(name, "", "", {"Env": env}))
    assert said == (f"The tests run on: {runs_on}\n{SUPPORTS}" if runs_on else SUPPORTS)
