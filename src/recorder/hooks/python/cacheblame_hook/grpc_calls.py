"""Google's older SDKs use gRPC. Its calls cannot be read, but a gate must know of them, and a replay must stop them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .hook import Hook, replace_method

SENDING_METHODS = ("__call__", "with_call", "future")


def patch_grpc(hook: Hook, channels: Any) -> None:
    def send(original: Callable[..., Any], stub: Any, /, *args: Any, **options: Any) -> Any:
        call = None
        with hook.safely:
            if stub._method.endswith(b"GenerateContent"):
                host = getattr(stub, "_target", b"grpc").decode().rpartition("/")[2]
                call = hook.open(
                    "POST", f"https://{host}{stub._method.decode()}", [("content-type", "application/grpc")]
                )
        if call and call.divert:
            raise ConnectionError("Cacheblame cannot replay a gRPC call. Give the client transport='rest'.")
        if call:
            call.copy("request", "gRPC")
            call.end()
        return original(stub, *args, **options)

    for name, kind in vars(channels).items():
        if name.endswith(("UnaryUnaryMultiCallable", "UnaryStreamMultiCallable")):
            for method in vars(kind).keys() & SENDING_METHODS:
                replace_method(kind, method, send)
