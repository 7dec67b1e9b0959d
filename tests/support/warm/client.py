"""Have server.py run a program in this process's stead: client.py ADDRESS CODE [ARGUMENT...]."""

# These load in a third of the time that `socket` and `signal` take.
import _signal
import _socket
import marshal
import os
import struct
import sys

line = _socket.socket(_socket.AF_UNIX)
line.connect(sys.argv[1])
line.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("3i", 0, 1, 2))])
folder = os.getcwdb()  # noqa: PTH109 - pathlib is slow to load too
line.sendall(marshal.dumps((sys.argv[2], sys.argv[3:], dict(os.environb), folder)))
status = int(line.recv(8))
if status < 0:
    if -status != _signal.SIGKILL:
        _signal.signal(-status, _signal.SIG_DFL)
    os.kill(os.getpid(), -status)
os._exit(status)
