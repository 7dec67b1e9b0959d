import json
from pathlib import Path

import pytest

from patchwarden.fixing.answer import read_closing
from patchwarden.fixing.moves import BadRequest, apply_moves
from patchwarden.host.repository import EXECUTABLE, Entry
from tests.support.repos import base_of, commit
from tests.support.scripts import RIGHT, fixing, writing

FILES = {"a.py": "a", "my docs/b c.md": "b", "conf/open.txt": "c", "conf/probes.toml": "d"}


@pytest.fixture
def moved(repository_of):
    repository = repository_of(FILES)
    base = base_of(repository, ("conf/probes.toml", "packs"))
    edited = repository.edit(base.tree, {"a.py": Entry(EXECUTABLE, repository.store(b"edited"))})

    def apply(answer):
        tree = apply_moves(repository, base, edited, read_closing(answer).requests)
        return {p: (e.mode, repository.blob(e.blob)) for p, e in repository.files(tree).items()}

    return apply


@pytest.mark.parametrize(
    "lines",
    [
        "DELETE FILE: my docs/b c.md\nRENAME FILE: a.py -> lib/new a.py",
        "- **Delete file:** `/my docs/b c.md` (unused)\n1. `RENAME FILE: /a.py → /lib/new a.py`",
        "```\nDELETE FILE: my docs/\nRENAME FILE: `./a.py` -> `lib/new a.py`\n```",
        'DELETE FILES:\n* "my docs/b c.md"\nRENAME FILE: a.py -> x\nRENAME FILE: x -> lib/new a.py',
    ],
)
def test_requests_are_read_as_models_write_them_and_left_out_of_the_prose(moved, lines):
    prose = "DELETE /users works.\nDelete: conf/open.txt is how."
    answer = f"{prose}\n\n{lines}\nUPDATE SNAPSHOTS: none"
    files = moved(answer)
    assert files.keys() == {"lib/new a.py", "conf/open.txt", "conf/probes.toml"}
    assert files["lib/new a.py"] == (EXECUTABLE, b"edited")
    assert read_closing(answer).prose == prose
    assert read_closing(answer).values("snapshots") == ()


def test_a_folder_moves_without_what_is_hidden_in_it(moved):
    files = moved("RENAME FILE: conf -> etc")
    assert {"etc/open.txt", "conf/probes.toml"} == files.keys() - {"a.py", "my docs/b c.md"}


def refusal(moved, line, path):
    with pytest.raises(BadRequest) as raised:
        moved(line.format(path))
    return raised.value.message.replace(repr(path), "PATH")


def test_a_bad_request_is_refused_in_words_that_reveal_nothing_hidden(moved):
    absent = ("gone.py", "conf/probes.toml", "../a.py", ".git/config", "*.py", ".")
    for line in ("DELETE FILE: {}", "RENAME FILE: {} -> new"):
        assert len({refusal(moved, line, path) for path in absent}) == 1
    taken = ("conf/open.txt", "conf", "conf/open.txt/x", "conf/probes.toml", "packs/x", "../x")
    assert len({refusal(moved, "RENAME FILE: a.py -> {}", p) for p in (*taken, ".git/x")}) == 1
    assert "an old path and a new one" in refusal(moved, "RENAME FILE: {}", "a.py")


def test_requests_alone_are_a_patch_that_policy_judges(fix, ledger):
    commit(ledger, {"CODEOWNERS": "* @me\n", "ledger/unused.py": "X = 1\n"})
    asked = ["DELETE FILE: CODEOWNERS", "DELETE FILE: gone.py", "DELETE FILE: ledger/unused.py"]
    result = fix([writing({}, f"Tidied.\n{line}") for line in asked], kind="refactor")
    assert (result.outcome, result.attempts) == ("verified", 3)
    comment = Path(result.run, "outbox/pull-request.json").read_text()
    assert "Tidied." in comment and "DELETE" not in comment
    assert "deleted file mode" in Path(result.run, "patch.diff").read_text()
    records = sorted(Path(result.run, "records").glob("*-attempt-*"))
    refusals = [json.loads(path.read_text())["data"]["findings"] for path in records[:2]]
    assert [findings[0]["rule"] for findings in refusals] == ["ownership-file", "bad-request"]


@pytest.mark.parametrize("worker", ["python", pytest.param("typescript", marks=pytest.mark.slow)])
def test_the_proof_runs_on_the_renamed_file(fix, worker):
    words = "RENAME FILE: tests/test_negative.py -> tests/test_signs.py"
    result = fix([writing(fixing(RIGHT), words)], worker=worker)
    assert result.outcome == "verified"
    assert "test_signs.py::test_row_0" in Path(result.run, "outbox/pull-request.json").read_text()
    assert "test_negative" not in Path(result.run, "patch.diff").read_text()
