import uuid
from datetime import UTC, datetime

import pytest

from patchwarden.errors import EngineError
from patchwarden.sandbox.engine import PREPARED, Engine


def test_no_engine_gives_a_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(EngineError, match="DOCKER_HOST"):
        Engine.connect()


@pytest.mark.engine
def test_purging_takes_only_our_own_unused_images(monkeypatch):
    engine = Engine.connect()
    tag = uuid.uuid4().hex
    ours, theirs = f"{PREPARED}:{tag}", f"someone-else:{tag}"
    engine.api.import_image_from_data(bytes(10240), PREPARED, tag)
    engine.api.tag(ours, "someone-else", tag)
    # Other tests are using the rest.
    monkeypatch.setattr(engine, "tags", lambda: {ours, theirs})
    try:
        assert engine.purge_images(1) == []
        assert engine.purge_images(0) == [ours]
        assert engine.image(ours) is None
    finally:
        engine.api.remove_image(theirs)


class StoreThatIgnoresRetagging:
    """Two images from long ago, whose times never change."""

    def __init__(self):
        names = ["a", "a-used-2020-02-02", "b", "b-used-2020-02-02"]
        self.ids = {f"{PREPARED}:{name}": name[0] for name in names}

    def images(self):
        return [{"RepoTags": list(self.ids)}]

    def inspect_image(self, name):
        names = [other for other in self.ids if self.ids[other] == self.ids[name]]
        times = {"Metadata": {"LastTagTime": "2020-01-01T00:00:00.123456789Z"}}
        return {"Id": self.ids[name], "RepoTags": names, **times}

    def tag(self, name, repository, tag):
        self.ids[f"{repository}:{tag}"] = self.ids[name]

    def remove_image(self, name):
        del self.ids[name]


def test_an_image_in_use_is_kept_whatever_the_store():
    engine = Engine(StoreThatIgnoresRetagging())
    engine.use_prepared("a")
    engine.purge_images(30)
    assert engine.tags() == {f"{PREPARED}:a", f"{PREPARED}:a-used-{datetime.now(UTC):%Y-%m-%d}"}
