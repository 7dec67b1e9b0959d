"""Which image a project's stated versions lead to."""

import json

import pytest

from patchwarden.config.settings import Settings
from patchwarden.errors import PreparationError
from patchwarden.sandbox.engine import Image
from patchwarden.sandbox.images import base_image
from tests.support.repos import base_of
from tests.support.runners import plan


def node(wanted="", **more):
    manifest = {"scripts": {"test": "jest"}, "engines": {"node": wanted}, **more}
    return {"package.json": json.dumps(manifest), "test/a.js": ""}


def python(wanted):
    return {
        "pyproject.toml": f'[project]\nname = "a"\nrequires-python = "{wanted}"',
        "test_a.py": "",
    }


def go(lines):
    return {"go.mod": f"module a\n{lines}\n", "a_test.go": ""}


@pytest.fixture
def recipe_of(repository_of):
    def make(files):
        repository = repository_of(files)
        return plan(repository, base_of(repository), Settings())

    return make


@pytest.mark.parametrize(
    ("files", "image"),
    [
        (node(), "node:22-bookworm"),
        (node("<18.5"), "node:16-bookworm"),
        (node("<18.5") | {".nvmrc": "18.4.0"}, "node:18.4"),
        (node(">=18 <18.5"), "node:18.4"),
        (node(">=18.0.0 <=18.5"), "node:18.5"),
        (node("~20.11.1"), "node:20.11"),
        (node("22.3.x"), "node:22.3"),
        (node("20.10.0"), "node:20.10.0"),
        (node("20.1 - 20.4.1"), "node:20.4.1"),
        (node("^20.19.0 || >=22.12.0-0"), "node:22-bookworm"),
        (node("<=22.99.99"), "node:22-bookworm"),
        (node("21.x"), "node:21"),
        (node(">=40.1"), "node:40"),
        (node(">26"), "node:27"),
        (node() | {".nvmrc": "v30.1.0"}, "node:30"),
        (node(devEngines={"runtime": [{"name": "node", "version": "^24"}]}), "node:24-bookworm"),
        (python(">=3.8,<4"), "python:3.12-bookworm"),
        (python(">=3.15"), "python:3.15"),
        (python(">=3.31.2,<4"), "python:3.31"),
        (python("~=3.16.0"), "python:3.16"),
        (python(">=3.15.0rc1"), "python:3.15"),
        (python(">=3.9") | {".python-version": "3.17"}, "python:3.17"),
        (python(">=3.12,<3.12.4"), "python:3.12.3"),
        (python("==3.11.4"), "python:3.11.4"),
        (python(">=3.9,<=3.12"), "python:3.11-bookworm"),
        (python(">=3.12,<3.12.99"), "python:3.12-bookworm"),
        (python(">=3.11,!=3.12.*"), "python:3.11-bookworm"),
        (go("go 1.16"), "golang:1.26"),
        (go("go 1.33.2"), "golang:1.33"),
        (go("go 1.24\ntoolchain go1.30.1"), "golang:1.30"),
    ],
)
def test_the_image_to_pull(recipe_of, files, image):
    toolchain = recipe_of(files).toolchain
    assert toolchain.public_image(toolchain.versions[0]) == image


class Having:
    """An engine with these images, each with its variables."""

    def __init__(self, images):
        self.images = images

    def tags(self):
        return set(self.images)

    def image(self, name):
        return Image(name, "id", "digest", {"Env": [self.images[name]]})


@pytest.mark.parametrize(
    ("files", "name", "variable", "used"),
    [
        (node("<18.5"), "node:18-bookworm", "", False),
        (node("<22.5"), "patchwarden-base/node:22", "", False),
        (node(">=22.12"), "node:22-bookworm", "NODE_VERSION=22.11.0", False),
        (node(">=22.12"), "node:22-bookworm", "NODE_VERSION=22.12.0", True),
        (python(">=3.12.4"), "python:3.12-bookworm", "PYTHON_VERSION=3.12.1", False),
        (python(">=3.9"), "patchwarden-base/python:3.19", "", True),
        (python(">=3.9"), "python:3", "", False),
        (go("go 1.26.5"), "golang:1.26", "GOLANG_VERSION=1.26.2", False),
        (go("go 1.22"), "golang:1.31", "GOLANG_VERSION=1.31.0", True),
    ],
)
def test_an_image_at_hand_is_used_only_if_it_is_allowed(recipe_of, files, name, variable, used):
    engine, recipe = Having({name: variable}), recipe_of(files)
    if used:
        assert base_image(engine, recipe, pull=False).name == name
    else:
        with pytest.raises(PreparationError, match="docker pull"):
            base_image(engine, recipe, pull=False)
