"""Copies a program's model calls to Cacheblame's recorder. protocol.ts describes the messages."""

from __future__ import annotations

import os
import sys

from .channel import Channel
from .execution import Execution
from .hook import Hook
from .imports import ImportWatcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# For each module of a library: the module of this package that patches it, and the function there.
PATCHES = {
    "http.client": ("http_client", "patch_http_client"),
    "urllib3.connectionpool": ("http_client", "patch_urllib3"),
    "httpx": ("httpx_transports", "patch_httpx"),
    "httpx2": ("httpx_transports", "patch_httpx"),
    "aiohttp": ("aiohttp_client", "patch_aiohttp"),
    "websockets.client": ("web_sockets", "patch_protocol"),
    "websockets.asyncio.client": ("web_sockets", "patch_asyncio_connect"),
    "websockets.sync.client": ("web_sockets", "patch_sync_connect"),
    "websocket._core": ("web_sockets", "patch_websocket_client"),
    "grpc._channel": ("grpc_calls", "patch_grpc"),
    "grpc.aio._channel": ("grpc_calls", "patch_grpc"),
    "socket": ("servers", "patch_socket"),
    "subprocess": ("children", "patch_subprocess"),
}
SDKS = ("anthropic", "openai", "google.genai", "boto3", "litellm", "mistralai", "cohere", "groq", "ollama")


def install() -> None:
    address = os.environ.get("CACHEBLAME_RECORDER")
    if not address or any(isinstance(finder, ImportWatcher) for finder in sys.meta_path):
        return
    hook = Hook(Channel(address), replaying=bool(os.environ.get("CACHEBLAME_REPLAY")))
    welcome = hook.channel.connect()
    if welcome is None and not hook.replaying:
        return

    patches = {name: _loaded_on_use(hook, *patch) for name, patch in PATCHES.items()}
    if welcome is not None:
        _set_variables(welcome["env"], welcome["inherited"])
        execution = Execution(hook, welcome["workspace"], welcome["watchLines"])
        hook.explain = execution.explain
        patches.update(dict.fromkeys(SDKS, execution.expect_calls))
        stacks = execution.stacks
        patches["asyncio.base_events"] = stacks.once_expected(stacks.follow_tasks)
        patches["threading"] = stacks.once_expected(stacks.follow_threads)
        patches["concurrent.futures.thread"] = stacks.once_expected(stacks.follow_pools)

    def patch(name: str) -> None:
        with hook.safely:
            patches[name](sys.modules[name])

    sys.meta_path.insert(0, ImportWatcher(set(patches), patch))
    # A .pth file may have imported a library already.
    for name in patches.keys() & sys.modules.keys():
        patch(name)


def _set_variables(own: dict[str, str | None], inherited: dict[str, str]) -> None:
    for name, value in own.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    # os.environ does not show these. They reach native libraries, and the programs that os.system or os.exec starts.
    for name, value in inherited.items():
        os.putenv(name, value)


def _loaded_on_use(hook: Hook, module: str, function: str) -> Callable[[object], None]:
    return lambda library: getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)(hook, library)
