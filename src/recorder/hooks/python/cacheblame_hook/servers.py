"""Tells the recorder on which ports the program listens, so that it knows a gateway inside the run."""

from __future__ import annotations

from .hook import replace_method

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .hook import Hook


def patch_socket(hook: Hook, sockets: Any) -> None:
    def announced(original: Callable[..., None], socket: Any, /, *args: Any) -> None:
        original(socket, *args)
        with hook.safely:
            if socket.family in (sockets.AF_INET, sockets.AF_INET6):
                hook.channel.tell({"type": "listening", "port": socket.getsockname()[1]})

    # uvloop binds here and listens in C, while a server's workers listen on a socket that their parent has bound.
    for name in ("bind", "listen"):
        replace_method(sockets.socket, name, announced)
