"""The libraries websockets, which OpenAI's SDK uses, and websocket-client."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .hook import LOOPBACK, Hook, WatchedCall, replace_coroutine, replace_method, url_of

CALL = "_cacheblame_call"
# The opcodes of a text frame, and of a frame that continues a message.
TEXT_OPCODES = (1, 0)
# Options that would lead a diverted connection somewhere else than to the recorder.
ROUTING_OPTIONS = ("ssl", "ssl_context", "server_hostname", "host", "port", "sock", "unix", "path")


def _copy_frame(owner: object, direction: str, frame: Any) -> None:
    call: WatchedCall | None = getattr(owner, CALL, None)
    if call and frame.opcode in TEXT_OPCODES:
        if direction == "request" and frame.opcode:
            call.explain()
        call.copy(direction, frame.data, partial=not frame.fin)


def _end(owner: object, *_args: object, **_options: object) -> None:
    call: WatchedCall | None = getattr(owner, CALL, None)
    if call:
        call.end()


def patch_protocol(hook: Hook, client: Any) -> None:
    """Both the asyncio client and the threading client of websockets pass their frames through this class."""

    def send_request(protocol: Any, request: Any) -> None:
        uri = getattr(protocol, "uri", None) or protocol.wsuri
        url = url_of("wss" if uri.secure else "ws", uri.host, uri.port, request.path)
        setattr(protocol, CALL, hook.open("GET", url, request.headers.raw_items(), form="messages"))

    protocol = client.ClientProtocol
    hook.before(protocol, "send_request", send_request)
    hook.before(protocol, "send_frame", lambda self, frame: _copy_frame(self, "request", frame))
    hook.before(protocol, "recv_frame", lambda self, frame: _copy_frame(self, "response", frame))
    hook.before(protocol, "receive_eof", _end)


def _diverted(hook: Hook, url: str, options: dict[str, Any]) -> str:
    """In a replay, returns the recorder's URL for a model's, and takes the way to the model out of the options."""
    with hook.safely:
        call = hook.open("GET", url, [], form="messages")
        if call and call.divert:
            for name in ROUTING_OPTIONS:
                options.pop(name, None)
            return f"ws://{LOOPBACK}:{call.divert}/"
        if call:
            call.end()
    return url


def patch_asyncio_connect(hook: Hook, client: Any) -> None:
    async def create_connection(original: Callable[..., Any], connect: Any, /) -> Any:
        url = connect.uri
        connect.uri = _diverted(hook, url, connect.connection_kwargs)
        if connect.uri != url:
            connect.proxy = None
        try:
            return await original(connect)
        finally:
            connect.uri = url

    if hook.replaying:
        replace_coroutine(client.connect, "create_connection", create_connection)


def patch_sync_connect(hook: Hook, client: Any) -> None:
    def connect(original: Callable[..., Any], /, uri: str, **options: Any) -> Any:
        url = _diverted(hook, uri, options)
        if url != uri and hasattr(client, "get_proxy"):
            options["proxy"] = None
        return original(url, **options)

    if hook.replaying:
        replace_method(client, "connect", connect)


def patch_websocket_client(hook: Hook, core: Any) -> None:
    def connect(original: Callable[..., Any], socket: Any, /, url: str, **options: Any) -> Any:
        call = None
        with hook.safely:
            given = options.get("header") or {}
            lines = [f"{name}: {given[name]}" for name in given] if isinstance(given, dict) else given
            call = hook.open("GET", url, [line.partition(": ")[::2] for line in lines], form="messages")
        setattr(socket, CALL, call)
        if call and call.divert:
            return original(socket, f"ws://{LOOPBACK}:{call.divert}/", http_no_proxy=["*"])
        return original(socket, url, **options)

    def recv_frame(original: Callable[..., Any], socket: Any, /) -> Any:
        frame = original(socket)
        with hook.safely:
            _copy_frame(socket, "response", frame)
        return frame

    replace_method(core.WebSocket, "connect", connect)
    replace_method(core.WebSocket, "recv_frame", recv_frame)
    hook.before(core.WebSocket, "send_frame", lambda self, frame: _copy_frame(self, "request", frame))
    hook.before(core.WebSocket, "shutdown", _end)
