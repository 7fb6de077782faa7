"""httpx and httpx2, at the transports that reach the network. A transport that wraps one of them is seen once."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from .hook import LOOPBACK, Hook, WatchedCall, replace_coroutine, replace_method


def patch_httpx(hook: Hook, httpx: Any) -> None:
    class CopyingStream(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, stream: Any, call: WatchedCall, direction: str) -> None:
            self._stream = stream
            self._call = call
            self._direction = direction

        def __getattr__(self, name: str) -> Any:
            return getattr(self._stream, name)

        def __iter__(self) -> Iterator[bytes]:
            for chunk in self._stream:
                self._call.copy(self._direction, chunk)
                yield chunk
            self._end(aborted=False)

        async def __aiter__(self) -> AsyncIterator[bytes]:
            async for chunk in self._stream:
                self._call.copy(self._direction, chunk)
                yield chunk
            self._end(aborted=False)

        def close(self) -> None:
            self._end(aborted=True)
            self._stream.close()

        async def aclose(self) -> None:
            self._end(aborted=True)
            await self._stream.aclose()

        def _end(self, aborted: bool) -> None:
            if self._direction == "response":
                self._call.end(aborted=aborted)

    def begin(request: Any) -> tuple[WatchedCall | None, Any]:
        """Returns the call, and the request to send. The program's own request is left as it is."""
        with hook.safely:
            body = getattr(request, "_content", None)
            call = hook.open(request.method, str(request.url), request.headers.multi_items(), body)
            if call is None:
                return None, request
            if body is not None and not call.divert:
                call.copy("request", body)
                return call, request
            url = f"http://{LOOPBACK}:{call.divert}/" if call.divert else request.url
            stream = CopyingStream(request.stream, call, "request")
            parts = {"headers": request.headers, "stream": stream, "extensions": request.extensions}
            return call, httpx.Request(request.method, url, **parts)
        return None, request

    def watch(call: WatchedCall, response: Any) -> Any:
        with hook.safely:
            call.head(response.status_code, response.headers.multi_items())
            response.stream = CopyingStream(response.stream, call, "response")
        return response

    def fail(call: WatchedCall, error: BaseException) -> None:
        call.fail(error, isinstance(error, (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)))

    def handle(original: Callable[..., Any], transport: Any, /, request: Any) -> Any:
        call, request = begin(request)
        if call is None:
            return original(transport, request)
        try:
            return watch(call, original(httpx.HTTPTransport(verify=False) if call.divert else transport, request))
        except BaseException as error:
            fail(call, error)
            raise

    async def handle_async(original: Callable[..., Any], transport: Any, /, request: Any) -> Any:
        call, request = begin(request)
        if call is None:
            return await original(transport, request)
        try:
            # A diverted call uses no TLS, and `verify=False` saves the time to load certificates.
            through = httpx.AsyncHTTPTransport(verify=False) if call.divert else transport
            return watch(call, await original(through, request))
        except BaseException as error:
            fail(call, error)
            raise

    replace_method(httpx.HTTPTransport, "handle_request", handle)
    replace_coroutine(httpx.AsyncHTTPTransport, "handle_async_request", handle_async)
