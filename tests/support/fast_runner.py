"""A suite runner with no container, for tests of what the controller decides.

It really runs the tests, with the product's driver and report reader, in a temporary folder. It
confines nothing and limits no memory, so it is only for our own fixtures: plain Python projects.
tests/sandbox/test_suite_runner.py holds it to the real one.
"""

import hashlib
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from patchwarden.host.deadline import POLL_SECONDS
from patchwarden.languages.places import EXCHANGE, HOME, MARKS, PROBE, TOOLS, TREE, script
from patchwarden.languages.python import command as python
from patchwarden.records.suite import Environment
from patchwarden.sandbox.container import ScriptResult
from patchwarden.sandbox.container_runner import ContainerRunner

DRIVER_IMPORTS = f"""
import email.parser, importlib, pdb, sys, tomllib, types
import _pytest.config
sys.modules["_patchwarden"] = package = types.ModuleType("_patchwarden")
package.__path__ = [{str(Path(python.__file__).with_name("driver"))!r}]
importlib.import_module("_patchwarden.run")
for name in _pytest.config.default_plugins:
    importlib.import_module("_pytest." + name)
"""
"""What the warm Python of a `FastRunner` must have run."""

_DRIVE = """
import os, sys
from _patchwarden.run import main
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # Our plugins are not the project's.
sys.exit(main(*sys.argv[1:]))
"""
_PLACES = (TREE, HOME, EXCHANGE, PROBE, TOOLS, "/tmp")
_PLACE = re.compile(rf"(?<![\w./-])(?:{'|'.join(_PLACES)})(?![\w.-])")
_NEEDS_AN_IMAGE = "The fast runner has no image, set-up, build or service. Mark the test `engine`."


class FastRunner(ContainerRunner):
    """The real runner, but for where a tree is put and its commands run."""

    def __init__(self, scope, repository, base, recipe, settings, driver):
        wanted = settings.environment
        own = (wanted.image, wanted.dockerfile, wanted.setup, recipe.build, recipe.services)
        assert recipe.ecosystem == "python" and not any(own), _NEEDS_AN_IMAGE
        inputs = repr((recipe.model_dump(exclude={"notes"}), base.hidden))
        environment = Environment(
            ecosystem=recipe.ecosystem,
            runner=recipe.runner,
            base_image="none",
            base_digest="none",
            image="none",
            key=hashlib.sha256(inputs.encode()).hexdigest(),
            command=recipe.command,
        )
        super().__init__(scope, None, repository, base, recipe, environment, settings)
        self._driver = shlex.join([*driver, _DRIVE])

    def install_tools(self, commands):
        """Checks find our own ruff and mypy on the PATH."""
        return ""

    @contextmanager
    def _workplace(self, tree, runs):
        self._scope.deadline.check()
        with tempfile.TemporaryDirectory(dir=self._scope.scratch) as top:
            box = _Folder(Path(top).resolve(), self._scope.deadline, self._driver)
            yield _Place(box, self._recipe, self._limits, self._archives.layers(tree))


class _Place:
    """Not the product's own, whose shell code empties folders such as /tmp."""

    failed_step = None

    def __init__(self, box, recipe, limits, layers):
        self.box, self._recipe, self._limits, self._layers = box, recipe, limits, layers

    def run(self, command, folder, files):
        self.box.fill(self._layers, files)
        # What the prepared image does with an editable install.
        root = Path(TREE, self._recipe.root)
        env = {**self._recipe.env, "PYTHONPATH": f"{root / 'src'}:{root}"}
        limits = self._limits
        return self.box.run(
            script(command, folder, env), limits.test_seconds, limits.output_kb << 10
        )


class _Folder:
    """Stands for a container's file system: paths are moved below a folder, and back in output."""

    def __init__(self, top, deadline, driver):
        self._top = self._root = top
        self._deadline, self._driver = deadline, driver

    def fill(self, layers, files):
        """Start afresh, in a new folder."""
        self._root = Path(tempfile.mkdtemp(dir=self._top))
        for place in _PLACES:
            self._path(place).mkdir(parents=True)
        for layer in layers:
            tar = layer if isinstance(layer, bytes) else layer.read_bytes()
            subprocess.run(["tar", "-xof", "-", "-C", self._path(TREE)], input=tar, check=True)
        for name, content in files.items():
            path = self._path(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            is_request = name == f"{EXCHANGE}/request"
            path.write_bytes(self._in(content.decode()).encode() if is_request else content)
        for path in self._path(TREE).rglob("*.py") if MARKS in files else ():
            path.write_bytes(path.read_bytes().replace(MARKS.encode(), bytes(self._path(MARKS))))

    def read(self, name, limit):
        path = self._path(name)
        if path.is_symlink() or not path.is_file():
            return None
        with path.open("rb") as file:
            content = file.read(limit)
        return content if len(content) == limit else self._out(content)

    def run(self, text, seconds, output_bytes):
        env = {
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
            "TMPDIR": str(self._path("/tmp")),
        }
        command = [
            "sh",
            "-c",
            self._in(text.replace(python.PYTEST, "\0")).replace("\0", self._driver),
        ]
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            start = time.monotonic()

            def limit_met():
                self._deadline.check()
                if sum(os.fstat(file.fileno()).st_size for file in (out, err)) > output_bytes:
                    return "output_limit"
                return "timed_out" if time.monotonic() - start > seconds else None

            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            child = subprocess.Popen(command, env=env, start_new_session=True, **streams)
            # `wait` with a time limit polls, and so notices the end late.
            (waiter := threading.Thread(target=child.wait)).start()
            try:
                while waiter.is_alive() and not limit_met():
                    waiter.join(POLL_SECONDS)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
                waiter.join()
            stop, code = limit_met(), child.returncode
            said = [self._out(os.pread(file.fileno(), output_bytes, 0)) for file in (out, err)]
        status = None if stop else code if code >= 0 else 128 - code
        return ScriptResult(stop, status, *said, time.monotonic() - start)

    def _path(self, name):
        return self._root / name.lstrip("/")

    def _in(self, text):
        return _PLACE.sub(lambda place: f"{self._root}{place[0]}", text)

    def _out(self, content):
        return content.replace(bytes(self._root), b"")
