"""What every transport shares: the way to the recorder, and patching that cannot fail the program."""

from __future__ import annotations

import functools
import itertools
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .channel import Channel

LOOPBACK = "127.0.0.1"
# Nothing listens on this port, so a call that is diverted to it fails as a refused connection.
CLOSED_PORT = 1
READING = ("GET", "HEAD", "OPTIONS", "CONNECT")
PATCHED = "_cacheblame_patched"


class Safely:
    """A `with` block for the hook's own code. A failure is reported to the recorder, and never reaches the program."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        self._channel.tell({"type": "failure", "reason": repr(error)})
        return True


class Hook:
    def __init__(self, channel: Channel, replaying: bool) -> None:
        self.channel = channel
        self.replaying = replaying
        self.safely = Safely(channel)
        # Says what the program did before a call.
        self.explain: Callable[[], dict[str, Any]] = dict
        self._ids = itertools.count(1)
        self._last_environment: dict[str, str] = {}

    def open(
        self, method: str, url: str, headers: Iterable[tuple[str, str]], body: object = None, form: str | None = None
    ) -> WatchedCall | None:
        """Asks the recorder what to do with a request. Returns None for a request that is to be left alone."""
        # A request that only reads is left alone, but for a GET that may fetch a background response.
        if method in READING and form != "messages" and not (method == "GET" and "/responses/" in url):
            return None
        question = {"type": "open", "id": next(self._ids), "method": method, "url": url, "format": form}
        question["headers"] = [[str(name), str(value)] for name, value in headers]
        environment = dict(os.environ)
        if environment != self._last_environment:
            question["env"] = self._last_environment = environment
        instruction = self.channel.ask(question, bytes_of(body) if self.replaying else b"")
        if instruction is None:
            instruction = {"divert": CLOSED_PORT} if self.replaying and method not in READING else {}
        if not instruction.get("copy") and not instruction.get("divert"):
            return None
        call = WatchedCall(self, question["id"], instruction)
        call.explain()
        return call

    def needs_whole(self, headers: Iterable[tuple[str, str]]) -> bool:
        """Only the body can show a model call on an unusual path, so a replay reads a JSON body before it is sent."""
        types = (str(value) for name, value in headers if str(name).lower() == "content-type")
        return self.replaying and next(types, "").partition(";")[0].strip().lower() == "application/json"

    def before(self, owner: object, name: str, observe: Callable[..., None]) -> None:
        """Shows the arguments of each call of a method to `observe` first. Does nothing if there is no such method."""

        def observed(original: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
            with self.safely:
                observe(*args, **options)
            return original(*args, **options)

        if hasattr(owner, name):
            replace_method(owner, name, observed)


class WatchedCall:
    """A call that the recorder wants a copy of, or wants to answer."""

    def __init__(self, hook: Hook, number: object, instruction: dict[str, Any]) -> None:
        self._hook = hook
        self._id = number
        self._explained = instruction.get("explain")
        self._ended = False
        # The loopback port that answers this call in a replay.
        self.divert: int | None = instruction.get("divert")
        # A part of the request that is on its way. A server may answer before it has taken all of that.
        self.sending: object = None

    def explain(self) -> None:
        if self._explained:
            with self._hook.safely:
                self._hook.channel.tell({"type": "evidence", "id": self._id, **self._hook.explain()})

    def copy(self, direction: str, chunk: object, partial: bool = False) -> None:
        if not self._ended and not self.divert:
            with self._hook.safely:
                self._hook.channel.tell({"type": direction, "id": self._id, "partial": partial}, bytes_of(chunk))

    def sent(self) -> None:
        chunk, self.sending = self.sending, None
        if chunk:
            self.copy("request", chunk)

    def head(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        self.sent()
        self._hook.channel.tell({"type": "head", "id": self._id, "status": status, "headers": list(headers)})

    def end(self, **how: object) -> None:
        if not self._ended:
            self.sent()
            self._ended = True
            self._hook.channel.tell({"type": "end", "id": self._id, **how})

    def fail(self, error: BaseException, unsent: bool = False) -> None:
        self.end(aborted=True, error=str(error) or type(error).__name__, unsent=unsent)


def replace_method(owner: object, name: str, replacement: Callable[..., Any]) -> None:
    """The replacement gets the original method as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def replaced(*args: Any, **options: Any) -> Any:
        return replacement(original, *args, **options)

    _replace_once(owner, name, replaced)


def replace_coroutine(owner: object, name: str, replacement: Callable[..., Any]) -> None:
    """As `replace_method`, but the result is still a coroutine function, as mocks and tracers check that."""
    original = getattr(owner, name)

    @functools.wraps(original)
    async def replaced(*args: Any, **options: Any) -> Any:
        return await replacement(original, *args, **options)

    _replace_once(owner, name, replaced)


def _replace_once(owner: object, name: str, replaced: Callable[..., Any]) -> None:
    """A package that is loaded again may keep its classes, and a second patch would copy each call twice."""
    if not hasattr(getattr(owner, name), PATCHED):
        setattr(replaced, PATCHED, True)
        setattr(owner, name, replaced)


def bytes_of(chunk: object) -> bytes:
    if isinstance(chunk, str):
        return chunk.encode(errors="replace")
    return bytes(chunk) if isinstance(chunk, (bytes, bytearray, memoryview)) else b""


def url_of(scheme: str, host: str, port: int | None, path: str) -> str:
    """A request to a proxy already has the whole URL as its path."""
    if not path.startswith("/"):
        return path
    return f"{scheme}://{f'[{host}]' if ':' in host and host[0] != '[' else host}{f':{port}' if port else ''}{path}"
