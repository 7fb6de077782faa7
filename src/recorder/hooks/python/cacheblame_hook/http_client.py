"""http.client, and so urllib, urllib3, requests and botocore. The recorder gets the bytes as they cross the socket."""

from __future__ import annotations

import socket
from collections.abc import Callable, Iterator
from typing import Any

from .hook import LOOPBACK, Hook, WatchedCall, bytes_of, replace_method, url_of

CALL = "_cacheblame_call"


def patch_http_client(hook: Hook, client: Any) -> None:
    def endheaders(original: Callable[..., None], connection: Any, /, message_body: Any = None, **options: Any) -> None:
        call = None
        if hook.needs_whole(_headers_of(connection)):
            message_body = _whole(message_body)
        with hook.safely:
            call = _open(hook, connection, message_body)
        setattr(connection, CALL, call)
        if call and call.divert:
            # The recorder closes this socket after its answer, so the next request connects as usual.
            if connection.sock:
                connection.sock.close()
            connection.sock = socket.create_connection((LOOPBACK, call.divert))
        original(connection, message_body, **options)

    def send(original: Callable[..., None], connection: Any, /, data: Any) -> None:
        # The first send may connect, and a proxy's CONNECT request then passes through here too.
        call = vars(connection).pop(CALL, None)
        if call is None:
            return original(connection, data)
        try:
            original(connection, data)
        except BaseException as error:
            # A server that has stopped reading may still have answered, and urllib3 then reads that answer.
            if connection.sock is None or not isinstance(error, ConnectionError):
                call.copy("request", data)
                call.fail(error, unsent=connection.sock is None)
            raise
        finally:
            setattr(connection, CALL, call)
            call.copy("request", data)

    def getresponse(original: Callable[..., Any], connection: Any, /) -> Any:
        call = vars(connection).pop(CALL, None)
        if call is None:
            return original(connection)
        response_class = connection.response_class

        def watched_response(*args: Any, **options: Any) -> Any:
            response = response_class(*args, **options)
            response.fp = _CopyingReader(response.fp, call)
            return response

        connection.response_class = watched_response
        try:
            return original(connection)
        finally:
            connection.response_class = response_class

    for replacement in (endheaders, send, getresponse):
        replace_method(client.HTTPConnection, replacement.__name__, replacement)


def _open(hook: Hook, connection: Any, body: object) -> WatchedCall | None:
    if not connection._buffer:
        return None
    method, path, _version = connection._buffer[0].decode("latin-1").split(" ")
    scheme = "https" if connection.default_port == 443 else "http"
    tunnel = connection._tunnel_host
    host, port = (tunnel, connection._tunnel_port) if tunnel else (connection.host, connection.port)
    return hook.open(method, url_of(scheme, host, port, path), _headers_of(connection), body, "wire")


def _headers_of(connection: Any) -> list[tuple[str, str]]:
    return [line.decode("latin-1").partition(": ")[::2] for line in connection._buffer[1:]]


def _whole(body: Any) -> Any:
    """Reads a body that is a file or a generator."""
    if hasattr(body, "read"):
        return bytes_of(body.read())
    return b"".join(map(bytes_of, body)) if isinstance(body, (Iterator, list, tuple)) else body


class _CopyingReader:
    """Stands in for the file that a response reads from. urllib3 reads chunks straight from that file."""

    def __init__(self, file: Any, call: WatchedCall) -> None:
        self._file = file
        self._call = call

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def _copied(self, data: bytes) -> bytes:
        self._call.copy("response", data)
        return data

    def read(self, *size: int) -> bytes:
        return self._copied(self._file.read(*size))

    def read1(self, *size: int) -> bytes:
        return self._copied(self._file.read1(*size))

    def readline(self, *size: int) -> bytes:
        return self._copied(self._file.readline(*size))

    def readinto(self, buffer: Any) -> Any:
        length = self._file.readinto(buffer)
        self._call.copy("response", memoryview(buffer).cast("B")[: length or 0])
        return length

    def close(self) -> None:
        self._call.end()
        self._file.close()


def patch_urllib3(hook: Hook, pools: Any) -> None:
    """urllib3 connects before it hands a request to http.client, so a replay must step in earlier."""

    def urlopen(original: Callable[..., Any], pool: Any, /, method: str, url: str, *args: Any, **options: Any) -> Any:
        call = None
        with hook.safely:
            given = {**dict(zip(("body", "headers"), args, strict=False)), **options}
            headers = (given.get("headers") or pool.headers).items()
            if "body" in options and hook.needs_whole(headers):
                given["body"] = options["body"] = _whole(options["body"])
            call = hook.open(method, url_of(pool.scheme, pool.host, pool.port, url), headers, given.get("body"))
        if call and call.divert:
            path = pools.parse_url(url).request_uri
            return original(pools.HTTPConnectionPool(LOOPBACK, call.divert), method, path, *args, **options)
        if call:
            call.end()
        return original(pool, method, url, *args, **options)

    if hook.replaying:
        replace_method(pools.HTTPConnectionPool, "urlopen", urlopen)
