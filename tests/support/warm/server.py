"""Fork a program for each client.py, until the input ends: server.py LISTENER IMPORTS."""

import gc
import marshal
import os
import resource
import select
import signal
import socket
import sys
import threading
from contextlib import suppress


def accept(listener, imports):
    """Return a client's connection, in a process of its own."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        exec(imports, {})
        imports = ""
        gc.freeze()  # Or each program's first collection would copy all the memory.
        line = listener.accept()[0]
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            return line
        line.close()
    os._exit(0)


def attend(line, program):
    """Tell the client how the program ended. If the client is killed first, so is the program."""

    def kill(wait=lambda: None):
        with suppress(OSError):
            wait()
        with suppress(OSError):
            os.killpg(program, signal.SIGKILL)

    threading.Thread(target=kill, args=[lambda: line.recv(1)]).start()
    status = os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])
    kill()
    with suppress(OSError):
        line.sendall(str(status).encode())
    os._exit(0)


def become(line):
    """Take the client's place, in a process group of its own, and return the code to run."""
    try:
        streams = socket.recv_fds(line, 1, 3)[1]
        with line.makefile("rb") as request:
            code, arguments, variables, folder = marshal.load(request)
        os.chdir(folder)
    except (OSError, EOFError):
        os._exit(0)  # The client was killed as it started.
    if program := os.fork():
        with suppress(OSError):
            os.setpgid(program, program)
        attend(line, program)
    os.setpgid(0, 0)
    line.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environb.clear()
    os.environb.update(variables)
    sys.argv[:] = ["-c", *arguments]
    return code


resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
connection = accept(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
exec(become(connection), {"__name__": "__main__"})
