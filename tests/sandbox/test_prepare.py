import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from patchwarden.config.settings import Settings
from patchwarden.errors import PreparationError
from patchwarden.languages.recipe import Recipe, Toolchain
from patchwarden.sandbox.confinement import Confinement
from patchwarden.sandbox.container import sandbox
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.forwarded import forwarded
from patchwarden.sandbox.images import base_image, unmet_preference
from patchwarden.sandbox.install import warnings_of
from patchwarden.sandbox.prepare import prepare
from tests.support.repos import base_of, commit
from tests.support.runners import PLAIN, containers_of, plan

PASSWORD = "an-Index-passw0rd"


@pytest.fixture
def make(scope, repository_of):
    """Prepare from a recipe that installs nothing, and so is quick."""
    repository = repository_of({**PLAIN, "deps": "1", "probes.toml": "the answer"})
    toolchain = plan(repository, base_of(repository), Settings()).toolchain
    unique = {"test": uuid.uuid4().hex}

    def prepared(*setup, scope=scope, limits=None, allowed=toolchain.allowed, **more):
        recipe = Recipe(
            ecosystem="python",
            runner="pytest",
            command="pytest",
            toolchain=toolchain.model_copy(update={"allowed": allowed}),
            setup=setup,
            manifests=("deps",),
            options=unique,
            **more,
        )
        base, settings = base_of(repository, ("probes.toml",)), Settings(limits=limits or {})
        return prepare(scope, Engine.connect(), repository, base, recipe, settings)

    prepared.checkout = repository.checkout
    yield prepared
    assert not containers_of(scope)


def inside(scope, image, script):
    with sandbox(scope, Engine.connect(), "look", image, Confinement(user="0")) as box:
        return box.run(script, 60, 10_000).stdout.decode()


@pytest.mark.engine
def test_only_a_manifest_calls_for_a_new_image(make):
    first = make()
    commit(make.checkout, {"code.py": ""})
    assert make() == first
    commit(make.checkout, {"deps": "2"})
    assert make().image != first.image


@pytest.mark.engine
def test_eight_runs_at_once_prepare_once(make, intents):
    with ThreadPoolExecutor(8) as pool:
        images = {found.image for found in pool.map(lambda _: make(), range(8))}
    assert (len(images), len(intents)) == (1, 1)


@pytest.mark.engine
def test_the_image_keeps_what_was_generated_and_no_tracked_or_hidden_file(make, scope):
    image = make("test ! -e probes.toml", "echo made >tests/generated; echo new >deps").image
    listing = inside(scope, image, "ls -A /repo; tar -tf /opt/patchwarden/generated.tar")
    assert listing.split() == ["repo/tests/", "repo/tests/generated"]


@pytest.mark.engine
def test_a_credential_serves_preparation_and_stays_out_of_the_image(make, monkeypatch):
    monkeypatch.setenv("UV_INDEX_OWN_PASSWORD", PASSWORD)
    monkeypatch.setenv("GITHUB_TOKEN", "not-for-preparation")
    image = make('test -n "$UV_INDEX_OWN_PASSWORD" && test -z "$GITHUB_TOKEN"').image
    api = Engine.connect().api
    assert PASSWORD not in json.dumps([api.inspect_image(image), api.history(image)])
    with pytest.raises(PreparationError, match="wrote a credential to /etc/login"):
        make("echo $UV_INDEX_OWN_PASSWORD >/etc/login")


@pytest.mark.engine
def test_a_failure_gives_the_command_its_log_and_the_setting(make, monkeypatch):
    monkeypatch.setenv("UV_INDEX_OWN_PASSWORD", PASSWORD)
    with pytest.raises(PreparationError) as raised:
        make("echo refused $UV_INDEX_OWN_PASSWORD >&2; exit 3")
    assert "exit 3` exited with 3" in raised.value.message
    assert "refused [redacted]" in raised.value.message
    assert "environment.setup" in raised.value.remedy


@pytest.mark.engine
def test_a_fallback_is_used_and_told(make, scope):
    told = []
    make("false", fallbacks={"false": ("exit 2", "true")}, scope=replace(scope, report=told.append))
    assert told[-1] == "`false` failed; `true` was used instead."


@pytest.mark.engine
def test_a_release_that_the_project_does_not_allow_is_a_warning(make):
    image = make(allowed=(((3, 8, 0), (3, 8, 1)),))
    (warning,) = warnings_of(Engine.connect(), image.image)
    assert "which the project does not allow" in warning


@pytest.mark.engine
def test_a_find_and_a_tar_with_few_options_will_do(make, scope):
    plain = '#!/bin/sh\ncase "$*" in *-delete*|*" -T "*) exit 1;; esac\nexec /usr/bin/${0##*/} "$@"'
    files = {f"/usr/local/bin/{name}": plain for name in ("find", "tar")}
    image = make(f"chmod +x {' '.join(files)}; touch .made", files=files).image
    listing = inside(scope, image, "ls -A /repo; tar -tf /opt/patchwarden/generated.tar")
    assert listing.split() == ["repo/.made"]


@pytest.mark.engine
def test_preparation_has_a_time_limit(make):
    with pytest.raises(PreparationError, match=r"limits\.prepare_seconds"):
        make("sleep 60", limits={"prepare_seconds": 1})


@pytest.mark.engine
def test_a_dockerfile_builds_the_base_and_never_pulls(make, scope):
    parent = make().base_image
    commit(make.checkout, {"ci/Dockerfile": f"FROM {parent}\nCOPY . /context\n"})
    built = make(dockerfile="ci/Dockerfile")
    assert inside(scope, built.image, "ls /context").split() == ["ci", "deps", "tests"]
    commit(make.checkout, {"ci/Dockerfile": "ARG V=1\nFROM localhost:1/absent:${V}\n"})
    with pytest.raises(PreparationError, match="no image localhost:1/absent:1, and pulling is off"):
        make(dockerfile="ci/Dockerfile")


@pytest.mark.engine
def test_the_base_image_is_one_at_hand_and_is_recorded_as_the_engine_knows_it(make):
    engine, made = Engine.connect(), make()
    found = engine.api.inspect_image(made.base_image)
    assert made.base_digest in " ".join([found["Id"], *found["RepoDigests"]])

    version = made.base_image.partition(":")[2].removesuffix("-bookworm")
    toolchain = Toolchain(
        language="python",
        public="python:{version}-bookworm",
        versions=("3.99", version),
        preferred="3.99",
    )
    recipe = Recipe(ecosystem="python", runner="pytest", command="", toolchain=toolchain)
    assert "prefers python 3.99" in unmet_preference(recipe, base_image(engine, recipe, False))
    needy = {"toolchain": toolchain.model_copy(update={"versions": ("3.99",)})}
    with pytest.raises(PreparationError, match=r"docker pull python:3\.99-bookworm"):
        base_image(engine, recipe.model_copy(update=needy), False)


def test_only_listed_settings_are_forwarded(tmp_path):
    certificate = b"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    (tmp_path / "ca").write_bytes(certificate + b"a private key")
    index = f"https://me:{PASSWORD}@index.invalid/simple"
    host = forwarded(
        {
            "PIP_INDEX_URL": index,
            "PIP_EXTRA_INDEX_URL": "file:///on/the/host",
            "PIP_FIND_LINKS": "/on/the/host",
            "OPENAI_API_KEY": "key",
            "no_proxy": "localhost",
            "PIP_CERT": str(tmp_path / "ca"),
        }
    )
    settings = {name: value for name, value in host.env.items() if not value.endswith(".pem")}
    assert settings == {"PIP_INDEX_URL": index, "UV_INDEX_URL": index, "no_proxy": "localhost"}
    assert (host.certificates, host.credentials) == (certificate, (PASSWORD,))
