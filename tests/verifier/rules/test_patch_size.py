import pytest

from patchwarden.config.settings import Settings
from patchwarden.verifier.rules.table import judge
from tests.support.repos import candidate_with


def test_files(found):
    assert found({"a": "", "b": ""}, limits={"patch_files": 2}) is None
    assert found({"a": "", "b": ""}, limits={"patch_files": 1}) == "error"


@pytest.mark.parametrize("content", ["line\n" * 300, b"\0" * 100_000], ids=["text", "compressible"])
def test_bytes_even_when_the_candidate_has_lost_its_diff(repository_of, content):
    repository = repository_of({"a.txt": ""})
    candidate = candidate_with(repository, {"a.txt": content})
    settings = Settings.model_validate({"limits": {"patch_kb": 1}})
    for each in (candidate, candidate.model_copy(update={"diff": b""})):
        assert [f.rule for f in judge(each, repository, settings).findings] == ["patch-size"]
