"""The example in examples/event-indexing. `scripts/test --full-stack` runs all of it."""

import subprocess
import tomllib

import pytest

from patchwarden.config.settings import CONFIG_PATH, Settings
from patchwarden.sandbox.engine import Engine
from tests.support.cli import leftovers, patchwarden
from tests.support.repos import ROOT, base_of, commit
from tests.support.runners import plan
from tests.support.tools import FULL_STACK

EXAMPLE = ROOT / "examples/event-indexing"
CONFIGURATION = (EXAMPLE / "project" / CONFIG_PATH).read_text()
SEARCH = "patchwarden-base/opensearch:3"
DOCKERFILE = """
FROM patchwarden-base/python:3.11
COPY --chown=1000:1000 . /opt/search
ENV PATH=/opt/search/libexec/opensearch/bin:$PATH OPENSEARCH_JAVA_HOME=/opt/search/lib/jvm
USER 1000:1000
RUN mkdir -p /opt/search/libexec/opensearch/plugins
"""


def test_the_example_is_whole(repository_of):
    repository = repository_of(copy_of=EXAMPLE / "project")
    base, settings = base_of(repository), Settings(**tomllib.loads(CONFIGURATION))
    assert plan(repository, base, settings).setup == ("uv pip install -e . --group test",)
    patches = (EXAMPLE / "patches").iterdir()
    assert len({repository.apply(base.tree, patch.read_bytes()) for patch in patches}) == 3


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The example, with images made from packages in place of the public ones."""
    if not Engine.connect().image(SEARCH):
        prefix = tmp_path_factory.mktemp("search") / "prefix"
        install = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "opensearch=3"]
        subprocess.run(install, check=True)
        build = ["docker", "build", "--quiet", "--network=none", "-t", SEARCH, "-f", "-", prefix]
        subprocess.run(build, input=DOCKERFILE, text=True, check=True)
    local = CONFIGURATION.replace('"postgres:15"', '"patchwarden-base/postgres:15"')
    local = local.replace("opensearchproject/opensearch:3", SEARCH)
    return commit(tmp_path_factory.mktemp("indexer"), {CONFIG_PATH: local}, EXAMPLE / "project")


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.timeout(1800)
@FULL_STACK
@pytest.mark.parametrize(
    ("patch", "errors"),
    [("honest", set()), ("breaks-the-url", {"service-check"}), ("no-test", {"red"})],
)
def test_the_service_check_vetoes_and_never_accepts(checkout, patch, errors):
    patch = EXAMPLE / "patches" / f"{patch}.patch"
    ran = patchwarden("check", "--repo", checkout, "--patch", patch, "--json")
    assert (ran.code, ran.rules("error")) == (1 if errors else 0, errors), ran.result
    assert not leftovers(ran.folder)
