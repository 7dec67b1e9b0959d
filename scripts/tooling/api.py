"""The few calls to a Docker engine's API that set-up needs. The docker command may be absent."""

import json
import os
import shutil
import socket
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Any

from .system import SetupError, run


def configured_address() -> str:
    """Where Docker's clients look for the engine."""
    if address := os.environ.get("DOCKER_HOST"):
        return address
    if shutil.which("docker"):
        with suppress(SetupError):
            template = "{{.Endpoints.docker.Host}}"
            return run(["docker", "context", "inspect", "--format", template]).strip()
    return "unix:///var/run/docker.sock"


def is_plain(address: str) -> bool:
    """Whether this module can speak to the address: it knows neither SSH nor TLS."""
    tls = os.environ.get("DOCKER_TLS_VERIFY") or os.environ.get("DOCKER_CERT_PATH")
    return not (address.startswith("ssh://") or (address.startswith("tcp://") and tls))


@dataclass(frozen=True)
class Engine:
    address: str

    def answers(self) -> bool:
        try:
            self._request("GET", "/_ping", timeout=10)
        except SetupError:
            return False
        return True

    def labels_by_tag(self) -> dict[str, dict[str, str]]:
        images = json.loads(self._request("GET", "/images/json"))
        return {tag: image["Labels"] or {} for image in images for tag in image["RepoTags"] or ()}

    def load(self, archive: Iterable[bytes]) -> None:
        """Do as `docker load` does."""
        for line in self._request("POST", "/images/load?quiet=1", archive).splitlines():
            message: dict[str, Any] = json.loads(line)
            if "error" in message:
                raise SetupError(f"The engine refused the base images: {message['error']}")

    def _request(
        self, method: str, path: str, body: Iterable[bytes] | None = None, timeout: float = 900
    ) -> str:
        try:
            with closing(self._connection(timeout)) as connection:
                connection.request(method, path, body)
                response = connection.getresponse()
                text = response.read().decode(errors="replace")
        except (OSError, HTTPException, UnicodeError) as error:
            raise SetupError(f"The engine at {self.address} did not answer: {error}") from error
        if response.status != 200:
            raise SetupError(f"The engine at {self.address} answered: {text.strip()}")
        return text

    def _connection(self, timeout: float) -> HTTPConnection:
        scheme, _, place = self.address.partition("://")
        if scheme == "tcp":
            return HTTPConnection(place.rstrip("/"), timeout=timeout)
        if scheme != "unix":
            raise OSError("not a unix:// or tcp:// address")
        return _UnixConnection(place, timeout)


class _UnixConnection(HTTPConnection):
    def __init__(self, path: str, timeout: float) -> None:
        super().__init__("localhost", timeout=timeout)
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        self.sock.connect(self._path)
