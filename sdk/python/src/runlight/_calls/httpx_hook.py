"""Hooks the transports of `httpx` and `httpx2`, which lie below every retry of a client or of another transport."""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from typing import Any

from .._patching import wrap
from .._safety import safely
from .exchange import MAX_ERROR_BODY, Exchange, begin


def install(httpx: Any) -> None:
    # The library checks the class of a response's stream.
    sync_stream = type("ObservedStream", (_SyncStream, httpx.SyncByteStream), {})
    async_stream = type("ObservedAsyncStream", (_AsyncStream, httpx.AsyncByteStream), {})

    def begin_for(request: Any) -> Exchange | None:
        return begin(request.method, request.url, request.headers, lambda: getattr(request, "_content", None))

    def observe(exchange: Exchange, response: Any, stream_class: type) -> Any:
        with safely:
            headers = dict(response.headers.items())
            exchange.on_response(response.status_code, headers.items())
            if encoding := headers.get("content-encoding"):
                # The transport gives the bytes as they were sent, and a decoder has state, so this needs its own.
                decoder = httpx.Response(200, headers={"content-encoding": encoding}, stream=response.stream)
                decode = decoder._get_content_decoder().decode
                exchange.decode = lambda chunk: _as_pieces(decode(chunk))
            length = headers.get("content-length", "")
            is_short_error = response.status_code >= 400 and length.isdecimal() and int(length) <= MAX_ERROR_BODY
            response.stream = stream_class(response.stream, exchange, is_short_error)
        return response

    def sync_wrapper(original: Any) -> Any:
        def handle_request(self: Any, request: Any) -> Any:
            if not (exchange := begin_for(request)):
                return original(self, request)
            try:
                response = original(self, request)
            except BaseException as error:
                exchange.on_error(error)
                raise
            return observe(exchange, response, sync_stream)

        return handle_request

    def async_wrapper(original: Any) -> Any:
        async def handle_async_request(self: Any, request: Any) -> Any:
            if not (exchange := begin_for(request)):
                return await original(self, request)
            try:
                response = await original(self, request)
            except BaseException as error:
                exchange.on_error(error)
                raise
            return observe(exchange, response, async_stream)

        return handle_async_request

    wrap(httpx.HTTPTransport, "handle_request", sync_wrapper)
    wrap(httpx.AsyncHTTPTransport, "handle_async_request", async_wrapper)


def _as_pieces(decoded: bytes | Iterable[bytes]) -> Iterable[bytes]:
    """A decoder of `httpx` returns bytes, and one of `httpx2` yields them."""
    return (decoded,) if isinstance(decoded, bytes) else decoded


class _Stream:
    def __init__(self, stream: Any, exchange: Exchange, is_short_error: bool) -> None:
        self._stream = stream
        self._exchange = exchange
        # A client that retries may close an error unread. Its body says whether a 429 is a rate limit or a spent quota.
        self._is_unread_error = is_short_error


def observed(chunks: Iterable[bytes], exchange: Exchange) -> Iterator[bytes]:
    exchange.is_reading = True
    try:
        for chunk in chunks:
            exchange.on_chunk(chunk)
            exchange.raise_if_stopped()
            yield chunk
            exchange.is_reading = True
    except GeneratorExit:
        exchange.on_close()
        raise
    except BaseException as error:
        exchange.on_error(error)
        raise
    exchange.on_end()
    exchange.raise_if_stopped()


class _SyncStream(_Stream):
    def __iter__(self) -> Iterator[bytes]:
        self._is_unread_error = False
        return observed(self._stream, self._exchange)

    def close(self) -> None:
        try:
            if self._is_unread_error:
                with suppress(Exception):
                    list(self)
        finally:
            self._exchange.on_close()
            self._stream.close()


class _AsyncStream(_Stream):
    """This is no generator, since an event loop finalises an unfinished one late, and with warnings."""

    def __aiter__(self) -> AsyncIterator[bytes]:
        self._is_unread_error = False
        self._chunks = aiter(self._stream)
        return self

    async def __anext__(self) -> bytes:
        self._exchange.is_reading = True
        try:
            chunk: bytes = await anext(self._chunks)
        except StopAsyncIteration:
            self._exchange.on_end()
            self._exchange.raise_if_stopped()
            raise
        except BaseException as error:
            self._exchange.on_error(error)
            raise
        self._exchange.on_chunk(chunk)
        self._exchange.raise_if_stopped()
        return chunk

    async def aclose(self) -> None:
        try:
            if self._is_unread_error:
                with suppress(Exception):
                    async for _ in self:
                        pass
        finally:
            self._exchange.on_close()
            if close_chunks := getattr(self.__dict__.pop("_chunks", None), "aclose", None):
                with suppress(RuntimeError):
                    await close_chunks()
            await self._stream.aclose()
