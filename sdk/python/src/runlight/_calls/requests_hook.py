"""Hooks `requests`, which Google's client uses on Vertex, and which applications use to call a provider by hand."""

from typing import Any

from .._patching import wrap
from .._safety import safely
from .exchange import begin
from .httpx_hook import observed


def install(adapters: Any) -> None:
    wrap(adapters.HTTPAdapter, "send", _wrapper)


def _wrapper(original: Any) -> Any:
    def send(self: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        if not (exchange := begin(request.method, request.url, request.headers, lambda: request.body)):
            return original(self, request, *args, **kwargs)
        try:
            response = original(self, request, *args, **kwargs)
        except BaseException as error:
            exchange.on_error(error)
            raise
        with safely:
            exchange.on_response(response.status_code, response.headers.items())
            # Every way to read a response, except `raw.read`, goes through this method, which also decompresses.
            stream = response.raw.stream
            response.raw.stream = lambda *args, **kwargs: observed(stream(*args, **kwargs), exchange)
        return response

    return send
