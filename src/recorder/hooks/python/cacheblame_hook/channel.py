"""A blocking connection to the recorder."""

from __future__ import annotations

# The low-level modules load quickly, and gevent and pytest-socket leave them alone.
import _socket
import _thread
import os
import sys
from json import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# After this long without progress, the recorder counts as gone, and the program goes on without it.
PATIENCE_SECONDS = 30


class _UnixSocket:
    def __init__(self, address: str) -> None:
        self._socket = _socket.socket(_socket.AF_UNIX)
        self._identity = os.fstat(self._socket.fileno()).st_ino
        self._socket.settimeout(PATIENCE_SECONDS)
        try:
            self._socket.connect(address)
        except OSError:
            self.close()
            raise

    def is_open(self) -> bool:
        """A daemon closes every descriptor, and a file of its own may then get this socket's number."""
        try:
            return os.fstat(self._socket.fileno()).st_ino == self._identity
        except OSError:
            return False

    def write(self, data: bytes) -> None:
        self._socket.sendall(data, getattr(_socket, "MSG_NOSIGNAL", 0))

    def read(self) -> bytes:
        return self._socket.recv(65536)

    def close(self) -> None:
        if self.is_open():
            self._socket.close()
        else:
            self._socket.detach()

    # The socket lasts until the process ends, and Python would warn about that.
    __del__ = close


class _WindowsPipe:
    def __init__(self, address: str) -> None:
        self._descriptor = os.open(address, os.O_RDWR | getattr(os, "O_BINARY", 0))

    def is_open(self) -> bool:
        return True

    def write(self, data: bytes) -> None:
        while data:
            data = data[os.write(self._descriptor, data) :]

    def read(self) -> bytes:
        return os.read(self._descriptor, 65536)

    def close(self) -> None:
        os.close(self._descriptor)


class Channel:
    """Raises no error of its own: without a recorder, it stays silent."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._link: _UnixSocket | _WindowsPipe | None = None
        self._gone = False
        self._start_afresh()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._start_afresh)

    def _start_afresh(self) -> None:
        self._disconnect()
        self._lock = _thread.RLock()
        self._busy = False
        self._postponed: list[tuple[dict[str, Any], bytes]] = []

    def _disconnect(self) -> None:
        link, self._link = self._link, None
        if link is not None:
            link.close()

    def connect(self) -> Any:
        """Returns the recorder's welcome."""
        self._disconnect()
        try:
            self._link = (_WindowsPipe if os.name == "nt" else _UnixSocket)(self._address)
            argv = getattr(sys, "orig_argv", [sys.executable])
            hello = {"type": "hello", "pid": os.getpid(), "argv": argv, "cwd": os.getcwd(), "env": dict(os.environ)}
            return _transfer(self._link, hello, b"", answered=True)
        except OSError:
            self._gone = True
            return None

    def tell(self, message: dict[str, Any], data: bytes = b"") -> None:
        self._send(message, data, answered=False)

    def ask(self, message: dict[str, Any], data: bytes = b"") -> Any:
        return self._send(message, data, answered=True)

    def _send(self, message: dict[str, Any], data: bytes, answered: bool) -> Any:
        with self._lock:
            if self._busy:
                # A finalizer or a signal handler has interrupted this thread in the middle of a frame.
                if not answered:
                    self._postponed.append((message, data))
                return None
            self._busy = True
            try:
                if not self._gone and (self._link is None or not self._link.is_open()):
                    self.connect()
                if self._gone or self._link is None:
                    return None
                answer = _transfer(self._link, message, data, answered)
                while self._postponed:
                    _transfer(self._link, *self._postponed.pop(0), answered=False)
                return answer
            except OSError:
                self._gone = True
                return None
            except BaseException:
                # After KeyboardInterrupt, half a frame may have been sent.
                self._disconnect()
                raise
            finally:
                self._busy = False


def _transfer(link: _UnixSocket | _WindowsPipe, message: dict[str, Any], data: bytes, answered: bool) -> Any:
    text = dumps(message).encode()
    link.write(len(text).to_bytes(4, "little") + len(data).to_bytes(4, "little") + text + data)
    line = b""
    while answered and not line.endswith(b"\n"):
        received = link.read()
        if not received:
            raise ConnectionResetError
        line += received
    return loads(line) if answered else None
