import uuid

import pytest

from patchwarden.errors import EngineError
from patchwarden.host.engine import PREPARED, Engine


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
