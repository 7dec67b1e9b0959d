"""The one connection to a container: its input, and its two output streams."""

import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from patchwarden.host.deadline import POLL_SECONDS

_HEADER = struct.Struct(">BxxxL")
_STDERR = 2


class Hangup(Exception):
    """The container, or the engine, is gone."""


class ContainerChannel:
    """No call blocks for longer than `POLL_SECONDS` without calling back or returning."""

    def __init__(self, attached: Any) -> None:
        self._attached = attached
        # On a Unix socket the client library hands out a read-only wrapper.
        self._socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(POLL_SECONDS)
        self._pending = bytearray()

    def send(self, data: bytes, check: Callable[[], None]) -> None:
        rest = memoryview(data)
        while rest:
            check()
            try:
                rest = rest[self._socket.send(rest) :]
            except TimeoutError:
                continue
            except OSError as error:
                raise Hangup from error

    def receive(self, stdout: bytearray, stderr: bytearray) -> None:
        """Append whatever has arrived."""
        try:
            data = self._socket.recv(1 << 18)
        except TimeoutError:
            return
        except OSError as error:
            raise Hangup from error
        if not data:
            raise Hangup
        self._pending += data
        while len(self._pending) >= _HEADER.size:
            stream, size = _HEADER.unpack_from(self._pending)
            end = _HEADER.size + size
            if len(self._pending) < end:
                break
            (stderr if stream == _STDERR else stdout).extend(self._pending[_HEADER.size : end])
            del self._pending[:end]

    def close(self) -> None:
        for part in (getattr(self._attached, "_response", None), self._attached, self._socket):
            if part is not None:
                with suppress(OSError, ValueError):
                    part.close()
