import pytest

from patchwarden.config.settings import Settings
from patchwarden.errors import InvalidInput
from patchwarden.host.secrets import Secrets
from patchwarden.issues.evidence import attach
from patchwarden.records.incident import Incident
from tests.support.cli import patchwarden
from tests.support.pictures import HIDDEN, content_of, jpeg, png, webp
from tests.support.repos import VERDICTS
from tests.support.scripts import scripted


def attached(*contents, **tables):
    named = [(f"file{number}", content) for number, content in enumerate(contents)]
    return attach(Incident(title="It fails"), named, Settings(**tables), Secrets())


@pytest.mark.parametrize("make", [png, jpeg, webp])
def test_a_picture_is_told_by_its_content_loses_its_metadata_and_is_in_no_record(make):
    incident = attached(make() + HIDDEN, b"ERROR it broke")
    log, picture = incident.evidence
    assert (log.id, picture.id, picture.category) == ("E1", "E2", "picture")
    assert picture.picture.startswith(f"data:image/{make.__name__};base64,")
    assert HIDDEN not in content_of(picture)
    assert attached(content_of(picture)).evidence[0].digest == picture.digest
    assert "base64" not in incident.model_dump_json() + repr(incident)


@pytest.mark.parametrize("make", [png, jpeg, webp])
def test_one_that_is_cut_short_is_refused(make):
    for size in range(12, len(make()) - 4):
        with pytest.raises(InvalidInput, match="damaged"):
            attached(make()[:size])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (png(width=8001), "8,000 pixels"),
        (jpeg(width=8001), "8,000 pixels"),
        (png(noise=bytes(3_500_000)), "over 3.5 MB"),
        (b"GIF89a and so on", "PNG, JPEG or WebP"),
        (b"%PDF-1.7 and so on", "a document"),
    ],
    ids=range(5),
)
def test_what_a_provider_would_refuse_is_refused_with_the_cause(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        attached(content)


@pytest.mark.parametrize(
    ("pictures", "agent", "kept", "notes"),
    [
        ([png(), png()], {}, 1, 0),
        ([png(shade=shade) for shade in range(7)], {}, 5, 2),
        ([png(shade=shade, noise=bytes(3_400_000)) for shade in range(3)], {}, 2, 1),
        ([png()], {"pictures": False}, 0, 1),
    ],
)
def test_pictures_are_bounded_and_can_be_switched_off(pictures, agent, kept, notes):
    incident = attached(*pictures, agent=agent)
    assert len(incident.evidence) == kept
    assert [found.rule for found in incident.findings] == ["picture-unseen"] * notes


@pytest.mark.slow
def test_the_command_line_takes_a_screenshot(ledger, tmp_path):
    (shot := tmp_path / "shot.png").write_bytes(png())
    model = scripted(tmp_path, examiner=[[{"say": "QUESTION: What does it show?"}]])
    options = ("--issue", VERDICTS / "issue.md", "--model", model, "--evidence", shot)
    result = patchwarden("reproduce", *options, "--json", cwd=ledger).result
    [note] = [found for found in result["findings"] if found["rule"] == "picture-unseen"]
    assert result["outcome"] == "declined" and "shot.png" in note["message"]
