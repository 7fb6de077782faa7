"""Copies a program's model calls to Cacheblame's recorder. protocol.ts describes the messages."""

from __future__ import annotations

import os
import sys

from .channel import Channel
from .hook import Hook
from .imports import ImportWatcher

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
    "subprocess": ("children", "patch_subprocess"),
}


def install() -> None:
    address = os.environ.get("CACHEBLAME_RECORDER")
    if not address or any(isinstance(finder, ImportWatcher) for finder in sys.meta_path):
        return
    hook = Hook(Channel(address), replaying=bool(os.environ.get("CACHEBLAME_REPLAY")))
    welcome = hook.channel.connect()
    if welcome is None and not hook.replaying:
        return
    if welcome is not None:
        os.environ.update(welcome["env"])

    def patch(name: str) -> None:
        with hook.safely:
            module, function = PATCHES[name]
            getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)(hook, sys.modules[name])

    sys.meta_path.insert(0, ImportWatcher(set(PATCHES), patch))
    # A .pth file may have imported a library already.
    for name in PATCHES.keys() & sys.modules.keys():
        patch(name)
