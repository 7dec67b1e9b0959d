import pytest


@pytest.mark.parametrize(
    "path",
    [
        ".github/patchwarden.toml",
        ".github/patchwarden/format.json",
        ".GITHUB/Patchwarden-probes.toml",
    ],
)
def test_refused(found, path):
    assert found({path: "x\n"}) == "error"


@pytest.mark.parametrize("path", ["docs/patchwarden.md"])
def test_allowed(found, path):
    assert found({path: "x\n"}) is None


def test_configured_patterns(found):
    assert found({"db/migrations/1.sql": ""}, policy={"protected": ["migrations/"]}) == "error"


def test_hidden_folders_cover_their_files_only(found):
    assert found({"pack/new.toml": ""}, hidden=("pack",)) == "error"
    assert found({"package.py": ""}, hidden=("pack",)) is None


def test_the_verdict_does_not_depend_on_hidden_content(verdict):
    path = "tests/test_probe.py"
    verdicts = [
        verdict({path: "x = 1\n"}, {path: content}, hidden=(path,))
        for content in ("def test_answer_is_42(): ...\n", "")
    ]
    assert verdicts[0] == verdicts[1]
    assert [finding.rule for finding in verdicts[0].findings] == ["protected-path"]
