"""Hooks `aiohttp`, which Google's client and LiteLLM use for asynchronous calls when it is installed."""

import zlib
from collections.abc import AsyncIterator
from typing import Any

from .._json import dumps, to_json_value
from .._patching import wrap
from .._safety import safely
from .exchange import Exchange, begin

_READS = ("read", "readany", "readline", "readuntil", "readexactly", "readchunk")
_ITERATORS = ("iter_any", "iter_chunked", "iter_chunks")


def install(client: Any) -> None:
    wrap(client.ClientSession, "_request", _wrapper)


def _wrapper(original: Any) -> Any:
    async def _request(self: Any, method: str, str_or_url: Any, **kwargs: Any) -> Any:
        def body() -> object:
            return kwargs.get("data") if kwargs.get("json") is None else dumps(to_json_value(kwargs["json"]))

        url, headers = str_or_url, {}
        with safely:
            headers = {name.lower(): value for name, value in dict(kwargs.get("headers") or {}).items()}
            url = self._build_url(str_or_url) if "://" not in str(str_or_url) else url
        if not (exchange := begin(method.upper(), url, headers, body)):
            return await original(self, method, str_or_url, **kwargs)
        try:
            response = await original(self, method, str_or_url, **kwargs)
        except BaseException as error:
            exchange.on_error(error)
            raise
        with safely:
            exchange.on_response(response.status, response.headers.items())
            is_compressed = response.headers.get("content-encoding") in ("gzip", "deflate")
            if is_compressed and kwargs.get("auto_decompress", self.auto_decompress) is False:
                decompressor = zlib.decompressobj(zlib.MAX_WBITS | 32)
                exchange.decode = lambda chunk: (decompressor.decompress(chunk),)
            response.content = _Reader(response.content, exchange)
        return response

    return _request


class _Reader:
    """Stands in for a response's `StreamReader`."""

    def __init__(self, reader: Any, exchange: Exchange) -> None:
        self._reader = reader
        self._exchange = exchange

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._reader, name)
        if name in _READS:
            return lambda *args, **kwargs: self._observe(member(*args, **kwargs))
        if name in _ITERATORS:
            return lambda *args, **kwargs: self._iterate(member(*args, **kwargs))
        return member

    def __aiter__(self) -> AsyncIterator[Any]:
        return self._iterate(aiter(self._reader))

    def set_exception(self, *args: Any) -> None:
        """The response calls this when it is released or closed."""
        self._exchange.on_close()
        self._reader.set_exception(*args)

    async def _iterate(self, iterator: AsyncIterator[Any]) -> AsyncIterator[Any]:
        while True:
            try:
                item = await self._observe(anext(iterator))
            except StopAsyncIteration:
                return
            yield item

    async def _observe(self, reading: Any) -> Any:
        self._exchange.is_reading = True
        try:
            item = await reading
        except StopAsyncIteration:
            self._exchange.on_end()
            self._exchange.raise_if_stopped()
            raise
        except BaseException as error:
            self._exchange.on_error(error)
            raise
        self._exchange.on_chunk(item[0] if isinstance(item, tuple) else item)
        if self._reader.at_eof():
            self._exchange.on_end()
        self._exchange.raise_if_stopped()
        return item
