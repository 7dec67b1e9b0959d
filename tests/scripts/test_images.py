import subprocess
import tarfile
import uuid
from dataclasses import replace

import pytest

from scripts.tooling import images, layers
from scripts.tooling.api import Engine, configured_address

pytestmark = pytest.mark.engine


@pytest.fixture
def engine(monkeypatch):
    monkeypatch.setattr(layers, "can_install", lambda: False)
    return Engine(configured_address())


@pytest.fixture
def image(engine):
    layer = layers.DebianLayer("tiny", ())
    image = images.Image(f"patchwarden-test/{uuid.uuid4().hex}:1", "debian:12", (layer,), ("A=1",))
    yield image
    subprocess.run(["docker", "rmi", image.tag], capture_output=True, check=False)


def docker(*arguments):
    return subprocess.run(["docker", *arguments], capture_output=True, text=True, check=True).stdout


def test_a_cached_layer_is_loaded_once_and_again_when_the_recipe_changes(engine, image, capsys):
    file = layers.file_of(image.layers[0])
    file.parent.mkdir()
    with tarfile.open(file, "w") as layer:
        layer.addfile(tarfile.TarInfo("empty"))

    assert images.provide(engine, [image]) == images.provide(engine, [image]) == []
    assert capsys.readouterr().err.count("Loading") == 1
    old = docker("images", "--quiet", image.tag).strip()

    assert images.provide(engine, [replace(image, env=("A=2",))]) == []
    docker("rmi", old)
    assert docker("inspect", "--format={{.Config.Env}}", image.tag) == "[A=2]\n"


def test_an_image_that_cannot_be_built_comes_with_the_commands_that_get_it(engine, image):
    advice = images.advice(images.provide(engine, [image]))
    assert f"docker pull debian:12 && docker tag debian:12 {image.tag}" in advice


@pytest.mark.parametrize(
    ("name", "script", "expected"),
    [
        ("python", "python -m pip -V && g++ --version && git --version", "(python 3.11)"),
        ("node", "npm --version && git --version && node --version", "v22."),
        ("go", "git --version && go version", "go1.26"),
        ("maven", "javac -version && mvn --version", "Java version: 21."),
        ("postgres", "initdb --version", "(PostgreSQL) 15."),
    ],
)
def test_a_base_image_has_its_tools_on_path_for_any_user(engine, name, script, expected):
    options = ["--rm", "--pull=never", "--network=none", "--user=12345", "--env=HOME=/tmp"]
    assert expected in docker("run", *options, images.IMAGES[name].tag, "sh", "-c", script)
