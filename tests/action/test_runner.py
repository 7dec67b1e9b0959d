import pytest

from patchwarden.action.runner import SUMMARY_BYTES, JobRunner
from tests.support.github.world import read_outputs

HOSTILE = "a\n::error::b\r::add-mask::c\x85 ::x\u2028##[error]d%0A\x1b[2J\nEOF\ngrade=probed"


@pytest.fixture
def runner(tmp_path):
    files = {"GITHUB_OUTPUT": tmp_path / "output", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    return JobRunner({name: str(path) for name, path in files.items()} | {"X_KEY": "s3cret-value"})


def test_logged_text_is_no_command_and_holds_no_secret(runner, capsys):
    runner.log(f"{HOSTILE} s3cret-value")
    said = capsys.readouterr().out
    assert all(line.startswith("patchwarden: ") for line in said.splitlines())
    assert "##[" not in said and "\x1b" not in said and "s3cret" not in said


def test_an_annotation_is_one_command(runner, capsys):
    runner.annotate("warning", "rule", HOSTILE, "a,line=9::b\n.py", 3)
    [line] = capsys.readouterr().out.splitlines()
    assert line.split("::")[1].endswith("file=a%2Cline=9%3A%3Ab%0A.py,line=3")
    assert "##[" not in line and "%250A" in line


def test_a_value_cannot_add_an_output_or_exceed_the_limit(runner, tmp_path):
    runner.output({"run": HOSTILE, "ticket": "x" * 10**6})
    outputs = read_outputs((tmp_path / "output").read_bytes().decode())
    assert outputs == {"run": HOSTILE, "ticket": ""}


def test_a_summary_is_cut_to_what_the_runner_accepts(runner, tmp_path):
    runner.summarise("é line\n" * 200_000)
    content = (tmp_path / "summary").read_bytes()
    assert len(content) <= SUMMARY_BYTES and "Cut short" in content.decode()


def test_commands_are_stopped_while_others_text_may_be_printed(world, capsys):
    world.issue["title"] = HOSTILE
    world.run(world.labelled())
    lines = capsys.readouterr().out.splitlines()
    token = lines[0].removeprefix("::stop-commands::")
    after = lines[lines.index(f"::{token}::") + 1 :]
    ours = ("::error title=Patchwarden", "::warning title=Patchwarden", "patchwarden: ")
    assert len(token) == 32 and all(line.startswith(ours) for line in after)
