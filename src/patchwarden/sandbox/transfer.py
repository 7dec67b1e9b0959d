"""Images to a file and back, as `docker save` and `docker load` do.

The client library saves only one image a call, and gives up on a load after its usual timeout.
"""

from collections.abc import Sequence
from pathlib import Path

from docker.errors import DockerException

from patchwarden.host.deadline import Deadline
from patchwarden.sandbox.engine import Engine, engine_errors, with_deadline

MOST_GB = 8
"""Packed, that is about a third of the cache that GitHub gives a repository."""


def save_images(engine: Engine, names: Sequence[str], tar: Path, deadline: Deadline) -> None:
    """Write the images with their names. A layer that they share is written once."""

    def save() -> None:
        with (
            engine.api.get(_url(engine, "get"), params={"names": names}, stream=True) as answer,
            tar.open("wb") as file,
        ):
            answer.raise_for_status()
            for chunk in answer.iter_content(1 << 20):
                file.write(chunk)
                if file.tell() > MOST_GB << 30:
                    raise DockerException(f"they take more than {MOST_GB} GB")

    with engine_errors("save its images"):
        with_deadline(deadline, save)


def load_images(engine: Engine, tar: Path, deadline: Deadline) -> None:
    """Give the engine the images that `save_images` wrote."""
    with engine_errors("load images"), tar.open("rb") as file:
        url = _url(engine, "load")
        answer = with_deadline(deadline, lambda: engine.api.post(url, data=file))
        # A failure may come after the status line.
        if not answer.ok or '"errorDetail"' in answer.text:
            raise DockerException(answer.text.strip()[-300:])


def _url(engine: Engine, verb: str) -> str:
    return f"{engine.api.base_url}/v{engine.api.api_version}/images/{verb}"
