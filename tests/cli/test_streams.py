import os
import subprocess
from pathlib import Path

import pytest

from patchwarden.records.result import RunReport
from patchwarden.runs.chain import open_run
from tests.support.cli import COMMAND


def test_a_reader_that_leaves_changes_neither_the_run_nor_its_exit_code(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    for arguments, code in ((["demo", "--list"], 0), (["demo", "prompt-injection"], 1), (["x"], 2)):
        command = [*COMMAND, *arguments, "--runs", tmp_path / "own"]
        assert subprocess.run(command, stdout=writer, stderr=writer).returncode == code
    os.close(writer)
    (folder,) = (tmp_path / "own").iterdir()
    assert open_run(folder).last("story", RunReport).outcome == "halted"


def redirected(where):
    command = ["sh", "-c", f'"$@" {where}', "sh", *COMMAND, "demo", "--list", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stderr


def test_a_command_runs_with_no_standard_output():
    assert redirected(">&-") == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="This system has no /dev/full.")
def test_a_result_that_cannot_be_written_is_an_error():
    code, said = redirected(">/dev/full")
    assert (code, said.count("\n")) == (3, 2)
    assert "No space left" in said
