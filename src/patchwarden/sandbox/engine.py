"""The container engine: its images, and the containers that a run owns."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, TypeVar

import docker
from docker.errors import APIError, DockerException, NotFound
from docker.utils import parse_repository_tag
from urllib3.exceptions import HTTPError

from patchwarden.errors import EngineError
from patchwarden.host.deadline import POLL_SECONDS, Deadline
from patchwarden.host.scope import OWNER_LABEL

PREPARED = "patchwarden-prepared"
"""The repository name of every image that we make."""

_USED = "-used-"
_TIMEOUT_SECONDS = 60
_CONFLICT = 409

T = TypeVar("T")


class Image(NamedTuple):
    """An image that the engine has."""

    name: str
    """What was asked for."""
    id: str
    digest: str
    """Its registry digest if it has one, or else its id."""
    config: Mapping[str, Any]


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    """Turn whatever the client library raises into an `EngineError`."""
    try:
        yield
    except (DockerException, OSError, HTTPError) as error:
        said = error.explanation if isinstance(error, APIError) else error
        raise EngineError(
            f"The container engine failed to {doing}: {said}.",
            "Check that it is running and that its disk has room, then try again.",
        ) from error


def with_deadline(
    deadline: Deadline, call: Callable[[], T], check: Callable[[], None] = lambda: None
) -> T:
    """Make a call that may block for long, and give it up when the deadline or `check` raises."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not wait([future], POLL_SECONDS).done:
        deadline.check()
        check()
    return future.result()


_watchers: list[dict[str, str]] = []


@contextmanager
def images_in_use() -> Iterator[dict[str, str]]:
    """Collect the id of each image that this process asks for by name, and no other image."""
    found: dict[str, str] = {}
    _watchers.append(found)
    try:
        yield found
    finally:
        _watchers.pop()


class Engine:
    """Safe to use from several threads. Nothing here reaches a registry: see images.py."""

    def __init__(self, api: docker.APIClient) -> None:
        self.api = api

    @classmethod
    def connect(cls) -> "Engine":
        try:
            api = docker.from_env(timeout=10).api
        except (DockerException, OSError, HTTPError, ValueError) as error:
            cause = "permission was denied" if "Permission denied" in str(error) else "none answers"
            raise EngineError(
                f"Tests run only in a container engine, and {cause}.",
                "Start Docker, or point DOCKER_HOST at an engine that you may use. "
                "From a clone, scripts/with-engine provides one.",
            ) from error
        api.timeout = _TIMEOUT_SECONDS
        return cls(api)

    def image(self, name: str) -> Image | None:
        """Return an image that the engine already has."""
        found = self._inspect(name)
        if found is None:
            return None
        for watcher in _watchers if name != found["Id"] else ():
            watcher[name] = found["Id"]
        repository = parse_repository_tag(name)[0]
        digests = sorted(found.get("RepoDigests") or (), key=lambda d: not d.startswith(repository))
        digest = digests[0].rpartition("@")[2] if digests else found["Id"]
        return Image(name, found["Id"], digest, found.get("Config") or {})

    def use_prepared(self, tag: str) -> Image | None:
        """Return one of our images, and note for `purge_images` that it is still wanted."""
        name = f"{PREPARED}:{tag}"
        found = self._inspect(name)
        if found is None:
            return None
        # The day is in a second name, since only some image stores note when a tag was last set.
        today = f"{tag}{_USED}{datetime.now(UTC):%Y-%m-%d}"
        earlier = [n for n in found.get("RepoTags") or () if n.startswith(name + _USED)]
        if f"{PREPARED}:{today}" not in earlier:
            with engine_errors(f"mark the image {name} as used"), suppress(NotFound):
                self.api.tag(name, PREPARED, today)
            for mark in earlier:
                self._untag(mark)
        return self.image(name)

    def tags(self) -> set[str]:
        with engine_errors("list its images"):
            return {tag for image in self.api.images() for tag in image.get("RepoTags") or ()}

    def commit(self, container: str, tag: str, labels: dict[str, str], deadline: Deadline) -> None:
        """Keep a container's files as the image `PREPARED:tag`."""
        config = {"Labels": {**labels, OWNER_LABEL: ""}}
        # The library's own `commit` gives up after the usual timeout, which a large layer outlasts.
        url = f"{self.api.base_url}/v{self.api.api_version}/commit"
        query = {"container": container, "repo": PREPARED, "tag": tag}
        with engine_errors("save the prepared image"):
            answer = with_deadline(deadline, lambda: self.api.post(url, params=query, json=config))
            if not answer.ok:
                raise DockerException(answer.text.strip())

    def outside_network(self) -> str:
        """Name the network on which preparation reaches the package registries."""
        with engine_errors("list its networks"):
            names = {network["Name"] for network in self.api.networks()}
        return "bridge" if names & {"bridge", "podman"} else "host"

    def ran_out_of_memory(self, container: str, since: float) -> bool:
        """Say whether a container, which may be gone by now, met its memory limit."""
        filters = {"container": container, "event": "oom"}
        with engine_errors("say why a container ended"):
            until = int(time.time()) + 1
            return any(self.api.events(since=int(since), until=until, filters=filters))

    def remove(self, container: str) -> None:
        with engine_errors(f"remove the container {container}"), suppress(NotFound):
            try:
                self.api.remove_container(container, force=True, v=True)
            except APIError as error:
                if error.status_code != _CONFLICT:
                    raise
                # It is already removing itself.
                self.api.wait(container, timeout=_TIMEOUT_SECONDS, condition="removed")

    def remove_owned(self, owner: str, names: Iterable[str]) -> list[str]:
        """Remove those of the named containers that carry this owner's label, and list them."""
        with engine_errors("list its containers"):
            owned = self.api.containers(all=True, filters={"label": f"{OWNER_LABEL}={owner}"})
        ids = {name.lstrip("/"): found["Id"] for found in owned for name in found["Names"]}
        removed = [name for name in dict.fromkeys(names) if name in ids]
        for name in removed:
            self.remove(ids[name])
        return removed

    def purge_images(self, days: float) -> list[str]:
        """Remove our images that no run has used for this long, and list them."""
        oldest = datetime.now(UTC) - timedelta(days=days)
        ours = sorted(tag for tag in self.tags() if tag.startswith(f"{PREPARED}:"))
        # All are judged first: a store may count the loss of one name as a change to the image.
        unused = [name for name in ours if self._unused_since(name, oldest)]
        return [name for name in unused if self._untag(name)]

    def _unused_since(self, name: str, when: datetime) -> bool:
        found = self._inspect(name)
        if found is None:
            return False
        times = [found.get("Created"), (found.get("Metadata") or {}).get("LastTagTime")]
        days = re.findall(rf"{_USED}(\d{{4}}-\d\d-\d\d)", " ".join(found.get("RepoTags") or ()))
        times += [f"{day}T23:59:59Z" for day in days]
        return all(datetime.fromisoformat(moment) < when for moment in times if moment)

    def _untag(self, name: str) -> bool:
        """An image goes with its last name, which the engine refuses while a container uses it."""
        with engine_errors("remove an old image"), suppress(APIError):
            self.api.remove_image(name)
            return True
        return False

    def _inspect(self, name: str) -> dict[str, Any] | None:
        with engine_errors(f"look up the image {name}"), suppress(NotFound):
            return dict(self.api.inspect_image(name))  # type: ignore[no-untyped-call]
        return None
