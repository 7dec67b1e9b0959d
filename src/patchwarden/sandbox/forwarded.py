"""What of the host a container with a network is told."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from patchwarden.host.secrets import passwords_in

CERTIFICATES = "/tmp/patchwarden-ca.pem"

_ADDRESSES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"),
    *("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"),
    *("NPM_CONFIG_REGISTRY", "npm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER"),
    "COREPACK_NPM_REGISTRY",
)
_SETTINGS = re.compile(
    r"(?i:(https?|all|no)_proxy)|PIP_TRUSTED_HOST|UV_INSECURE_HOST|UV_INDEX_STRATEGY"
    r"|UV_INDEX_\w+_USERNAME|GOPROXY|GOPRIVATE|GONOPROXY|GOSUMDB|GONOSUMDB"
    r"|CARGO_HTTP_(PROXY|MULTIPLEXING)|RUSTUP_DIST_SERVER"
)
# Not CARGO_REGISTRY_TOKEN, which serves only to publish.
_CREDENTIALS = re.compile(
    r"UV_INDEX_\w+_PASSWORD|NODE_AUTH_TOKEN|YARN_NPM_AUTH_TOKEN|CARGO_REGISTRIES_\w+_TOKEN"
)
_UV_FOR_PIP = {
    "PIP_INDEX_URL": "UV_INDEX_URL",
    "PIP_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL",
    "PIP_TRUSTED_HOST": "UV_INSECURE_HOST",
}
_BUNDLES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CURL_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_SHORTEST_CREDENTIAL = 6


class Forwarded(NamedTuple):
    """What preparation may know of the host: proxies, package indexes and certificates."""

    env: dict[str, str]
    certificates: bytes
    """For the file `CERTIFICATES`, which the variables name."""
    credentials: tuple[str, ...]
    """The secret parts of the variables."""


def forwarded(environ: Mapping[str, str]) -> Forwarded:
    """Pick from the host's variables only those that lead to a package registry."""
    env = {
        name: value
        for name, value in environ.items()
        if value and (_SETTINGS.fullmatch(name) or _CREDENTIALS.fullmatch(name))
    }
    for name in _ADDRESSES:
        # A folder on the host means nothing in a container.
        if urls := [url for url in environ.get(name, "").split() if re.search("https?://", url)]:
            env[name] = " ".join(urls)
    for pip, uv in _UV_FOR_PIP.items():
        if pip in env:
            env.setdefault(uv, env[pip])
    credentials = {value for name, value in env.items() if _CREDENTIALS.fullmatch(name)}
    credentials.update(passwords_in(" ".join(env.values())))
    if certificates := _certificates(environ):
        env |= dict.fromkeys(_BUNDLES, CERTIFICATES)
    telling = sorted(value for value in credentials if len(value) >= _SHORTEST_CREDENTIAL)
    return Forwarded(env, certificates, tuple(telling))


def _certificates(environ: Mapping[str, str]) -> bytes:
    """Join the host's bundles, leaving behind any private key that shares a file with them."""
    found: list[bytes] = []
    for path in sorted({environ[name] for name in _BUNDLES if environ.get(name)}):
        with suppress(OSError):
            found += _CERTIFICATE.findall(Path(path).read_bytes())
    return b"".join(certificate + b"\n" for certificate in dict.fromkeys(found))
