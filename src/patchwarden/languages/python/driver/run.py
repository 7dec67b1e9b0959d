"""Run pytest as the project would, less whatever would hide a result: run REQUEST REPORT."""

from __future__ import annotations

import gc
import json
import os
import sys
from pathlib import Path

import pytest

from .bytecode import restore
from .canaries import Canaries
from .neutral import ARGUMENTS, Neutral
from .recorder import Recorder
from .selector import Selector
from .unittests import LoadTests


def main(request_path: str, report_path: str) -> int:
    request = json.loads(Path(request_path).read_text(encoding="utf-8"))
    Path(request_path).unlink()
    # Only now, with pytest imported, may the tree supply modules, as under `python -m pytest`.
    extra = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:0] = [str(Path.cwd()), *(str(Path(part).absolute()) for part in extra if part)]
    sys.argv[:] = [str(Path(sys.executable).with_name("pytest"))]
    selector = Selector(request["tree"], request["files"], request["ids"])
    restore(request["bytecode"], selector.bears_on)
    canaries = Canaries(*request["canaries"])
    recorder = Recorder(report_path, selector, canaries)
    plugins = [Neutral(), selector, canaries, recorder]
    arguments = [*request["args"], *ARGUMENTS]
    if request["unittest_pattern"]:
        plugins.append(LoadTests(request["unittest_pattern"]))
    # pytest collects garbage several times as it ends, and need not go through its own code.
    gc.freeze()
    return recorder.close(int(pytest.main(arguments, plugins)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
