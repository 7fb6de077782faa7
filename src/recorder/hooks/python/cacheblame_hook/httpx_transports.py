"""httpx and httpx2, at the transports that reach the network. A transport that wraps one of them is seen once."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from .hook import LOOPBACK, Hook, WatchedCall, replace_coroutine, replace_method


def patch_httpx(hook: Hook, httpx: Any) -> None:
    class Wrapper(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, stream: Any, call: WatchedCall) -> None:
            self._stream = stream
            self._call = call

        def __getattr__(self, name: str) -> Any:
            return getattr(self._stream, name)

    class RequestStream(Wrapper):
        """Copies a chunk after it has been sent, so that the copy never delays it."""

        def __iter__(self) -> Iterator[bytes]:
            for chunk in self._stream:
                self._call.sending = chunk
                yield chunk
                self._call.sent()

        async def __aiter__(self) -> AsyncIterator[bytes]:
            async for chunk in self._stream:
                self._call.sending = chunk
                yield chunk
                self._call.sent()

    class ResponseStream(Wrapper):
        def __iter__(self) -> Iterator[bytes]:
            for chunk in self._stream:
                self._call.copy("response", chunk)
                yield chunk
            self._call.end()

        async def __aiter__(self) -> AsyncIterator[bytes]:
            async for chunk in self._stream:
                self._call.copy("response", chunk)
                yield chunk
            self._call.end()

        def close(self) -> None:
            self._call.end(aborted=True)
            self._stream.close()

        async def aclose(self) -> None:
            self._call.end(aborted=True)
            await self._stream.aclose()

    def begin(request: Any) -> tuple[WatchedCall | None, Any]:
        """Returns the call, and the request to send. The program's own request is left as it is."""
        with hook.safely:
            body = getattr(request, "_content", None)
            call = hook.open(request.method, str(request.url), request.headers.multi_items(), body)
            if call is not None:
                twin = object.__new__(type(request))
                vars(twin).update(vars(request), stream=RequestStream(request.stream, call))
                if call.divert:
                    twin.url = httpx.URL(f"http://{LOOPBACK}:{call.divert}/")
                return call, twin
        return None, request

    def watch(call: WatchedCall, response: Any) -> Any:
        with hook.safely:
            call.head(response.status_code, response.headers.multi_items())
            response.stream = ResponseStream(response.stream, call)
        return response

    def fail(call: WatchedCall, error: BaseException) -> None:
        call.fail(error, isinstance(error, (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)))

    def handle(original: Callable[..., Any], transport: Any, /, request: Any) -> Any:
        if hook.needs_whole(request.headers.items()):
            request.read()
        call, request = begin(request)
        if call is None:
            return original(transport, request)
        try:
            return watch(call, original(httpx.HTTPTransport(verify=False) if call.divert else transport, request))
        except BaseException as error:
            fail(call, error)
            raise

    async def handle_async(original: Callable[..., Any], transport: Any, /, request: Any) -> Any:
        if hook.needs_whole(request.headers.items()):
            await request.aread()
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
