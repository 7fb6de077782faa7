"""aiohttp's client, which LiteLLM and Google's SDK use for asynchronous calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from .hook import LOOPBACK, Hook, WatchedCall, replace_coroutine

CALL = "_cacheblame_call"
SOCKET_CALL = "_cacheblame_socket_call"


def patch_aiohttp(hook: Hook, aiohttp: Any) -> None:
    async def connect(original: Callable[..., Any], connector: Any, /, req: Any, *args: Any, **options: Any) -> Any:
        call, is_socket = None, False
        with hook.safely:
            is_socket = req.headers.get("upgrade", "").lower() == "websocket"
            body = getattr(req.body, "_value", req.body)
            if (
                not isinstance(body, (bytes, str))
                and hasattr(req.body, "as_bytes")
                and hook.needs_whole(req.headers.items())
            ):
                body = await req.body.as_bytes()
            call = hook.open(req.method, str(req.url), req.headers.items(), body, "messages" if is_socket else "wire")
        if call is None:
            return await original(connector, req, *args, **options)
        if call.divert:
            # The program's connector may lead to a proxy or to a Unix socket.
            connector = aiohttp.TCPConnector(force_close=True)
            req.url, req.proxy = req.url.build(scheme="http", host=LOOPBACK, port=call.divert), None
        try:
            connection = await original(connector, req, *args, **options)
        except BaseException as error:
            call.fail(error, unsent=True)
            raise
        with hook.safely:
            _attach(connection, call, SOCKET_CALL if is_socket else CALL)
        return connection

    def copy(protocol: object, direction: str, chunks: Iterable[bytes]) -> None:
        call = getattr(protocol, CALL, None)
        for chunk in chunks if call else ():
            call.copy(direction, chunk)  # type: ignore[union-attr]

    replace_coroutine(aiohttp.BaseConnector, "connect", connect)
    writer = aiohttp.http_writer.StreamWriter
    hook.before(writer, "_write", lambda self, chunk: copy(self._protocol, "request", [chunk]))
    hook.before(writer, "_writelines", lambda self, chunks: copy(self._protocol, "request", chunks))
    hook.before(
        aiohttp.client_proto.ResponseHandler, "data_received", lambda self, data: copy(self, "response", [data])
    )
    _watch_web_sockets(hook, aiohttp)


def _attach(connection: Any, call: WatchedCall, attribute: str) -> None:
    protocol = connection.protocol

    def released() -> None:
        vars(protocol).pop(attribute, None)
        call.end()

    setattr(protocol, attribute, call)
    connection.add_callback(released)


def _watch_web_sockets(hook: Hook, aiohttp: Any) -> None:
    def call_of(socket: Any) -> WatchedCall | None:
        return getattr(getattr(socket._conn, "protocol", None), SOCKET_CALL, None)

    def sent(socket: Any, data: object, opcode: int = aiohttp.WSMsgType.TEXT) -> None:
        call = call_of(socket)
        if call and opcode == aiohttp.WSMsgType.TEXT:
            call.explain()
            call.copy("request", data)

    async def receive(original: Callable[..., Any], socket: Any, /, *args: Any, **options: Any) -> Any:
        message = await original(socket, *args, **options)
        with hook.safely:
            call = call_of(socket)
            if call and message.type == aiohttp.WSMsgType.TEXT:
                call.copy("response", message.data)
        return message

    socket = aiohttp.ClientWebSocketResponse
    hook.before(socket, "send_str", lambda self, data, compress=None: sent(self, data))
    hook.before(socket, "send_frame", lambda self, message, opcode, compress=None: sent(self, message, opcode))
    replace_coroutine(socket, "receive", receive)
