"""The lines are those of the real tools, pointed at a closed port and at an unknown name."""

from unittest.mock import Mock

import pytest

from patchwarden.errors import PreparationError
from patchwarden.languages.recipe import Recipe
from patchwarden.sandbox.confinement import Confinement
from patchwarden.sandbox.container import ScriptResult, sandbox
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.install import Installer
from patchwarden.sandbox.unreachable import CONNECT_LIMIT, is_not_served, unreachable_host

NPM = (
    "npm error request to https://deps.invalid/a failed, reason: getaddrinfo EAI_AGAIN deps.invalid"
)
LOGS = {
    "npm": NPM,
    "npm, from Git, by a proxy": "fatal: unable to access 'https://deps.invalid/a/b.git/': "
    "Failed to connect to 127.0.0.1 port 8999 after 0 ms: Couldn't connect to server",
    "yarn": "error Error: getaddrinfo EAI_AGAIN deps.invalid\n"
    "info Visit https://docs.invalid/install for documentation about this command.",
    "pip": "WARNING: Retrying (Retry(total=0, connect=None)) after connection broken by "
    "'NameResolutionError(\"HTTPSConnection(host='deps.invalid', port=443): Failed to resolve "
    "'deps.invalid'\nERROR: No matching distribution found for absent",
    "uv": "  cause: error sending request for url (https://me:word@deps.invalid/simple/absent/)\n"
    "  cause: client error (Connect)\n  cause: dns error",
    "go": 'go: example.test/a@v1.0.0: Get "https://deps.invalid/example.test/a/@v/v1.0.0.info": '
    "dial tcp: lookup deps.invalid on 127.0.0.53:53: no such host",
    "cargo": "  [6] Could not resolve hostname (Could not resolve host: deps.invalid)",
    "maven": "[ERROR] Could not transfer artifact a:b:pom:1 from/to m (https://deps.invalid/m): "
    "Unknown host deps.invalid\n[ERROR] [Help 1] http://docs.invalid/PluginResolutionException",
}
NPM_CI = ("npm ci", "npm ci --legacy-peer-deps", "npm ci --ignore-scripts", "npm install", "other")


@pytest.mark.parametrize("tool", LOGS)
def test_the_host_is_found_in_each_tools_words(tool):
    assert unreachable_host(LOGS[tool]) == "deps.invalid"


def test_a_fetch_that_was_tried_again_is_not_blamed():
    warning = " WARN  GET https://deps.invalid/a error (EAI_AGAIN). Will retry in 1 second."
    assert unreachable_host(f"{warning}\nERR_PNPM_OUTDATED_LOCKFILE") is None


@pytest.mark.parametrize(
    ("log", "seconds", "tried"),
    [
        (NPM, 1, ("npm ci", "npm install", "other")),
        (NPM, 20, ("npm ci", "npm install")),
        (f"npm error command sh -c node install.js\n{NPM}", 20, NPM_CI),
    ],
)
def test_only_fallbacks_that_may_help_are_tried(scope, log, seconds, tried):
    box = Mock(run=Mock(return_value=ScriptResult(None, 1, log.encode(), seconds=seconds)))
    recipe = Recipe(ecosystem="node", runner="", command="", fallbacks={"npm ci": NPM_CI[1:]})
    with pytest.raises(PreparationError, match=r"could not fetch from deps\.invalid") as raised:
        Installer(scope, box, recipe, 600).steps(NPM_CI[:1])
    assert tuple(call.args[0].split("\n")[-1] for call in box.run.call_args_list) == tried
    assert "HTTPS_PROXY" in raised.value.remedy and "environment.setup" in raised.value.remedy


@pytest.mark.engine
def test_the_real_npm_takes_our_limits_and_its_failure_names_the_host(scope):
    engine = Engine.connect()
    image = next(tag for tag in engine.tags() if tag.startswith("patchwarden-base/node:"))
    rules = Confinement(user="0", writable=True, sysctls=CONNECT_LIMIT)
    recipe = Recipe(ecosystem="node", runner="", command="")
    with sandbox(scope, engine, "test", image, rules) as box:
        installer = Installer(scope, box, recipe, 600)
        installer.must("mkdir /repo")
        asked = "npm config get fetch-retry-maxtimeout; cat /proc/sys/net/ipv4/tcp_syn_retries"
        assert installer.attempt(asked)[1].split() == ["8000", "3"]
        with pytest.raises(PreparationError, match=r"could not fetch from 127\.0\.0\.1"):
            installer.steps(("npm install a --fetch-retries=0 --registry=http://127.0.0.1:8999",))


def test_a_package_that_the_registry_lacks_is_told_from_other_failures():
    assert is_not_served("[ERR_PNPM_FETCH_404] GET https://index.invalid/a.tgz: Not Found - 404")
    assert not is_not_served("index.js:404: a test was not found")
