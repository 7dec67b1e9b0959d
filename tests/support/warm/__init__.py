"""Python programs that start at once, each forked from a process that has done their imports."""

import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

_HERE = Path(__file__).parent


@contextmanager
def warm_python(imports):
    """Yield a command that stands for `python -I -c`, with the code `imports` already run.

    That code runs once, on first use, with an empty environment. Each program then has its caller's
    streams, variables and folder, and ends as the command does, by exit status or by signal.
    """
    # Not under pytest's folder: the path of a socket may have only about 100 bytes.
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/socket"
        with socket.create_server(address, family=socket.AF_UNIX) as listener:
            number = listener.fileno()
            server = subprocess.Popen(
                [sys.executable, "-I", "-X", "utf8", _HERE / "server.py", str(number), imports],
                env={},
                stdin=subprocess.PIPE,
                pass_fds=[number],
                start_new_session=True,
            )
        with server:
            yield [sys.executable, "-I", "-S", str(_HERE / "client.py"), address]
