"""Records one HTTP request and its response, whether the application reads, closes or abandons it.

The hook of each HTTP library reports to an `Exchange`. Of its methods, only `raise_if_stopped` raises.
"""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._apis.error_body import error_in_text
from .._failure import Failure, failure_of, is_cancellation
from .._safety import safely
from .._settings import settings
from .._tracing.lifecycle import open_work
from .._tracing.scope import current_scope
from . import background
from .attempt import address_of, attempt_in
from .call import ModelCall
from .events import EventParser

MAX_ERROR_BODY = 64 * 1024
_ABANDONED_NS = 120 * 10**9
_NOT_JSON = Failure("invalid_reply", "Bad gateway: the reply is not JSON")
_INCOMPLETE = Failure("incomplete_stream", "The stream closed before the answer was complete")


def begin(method: str, url: object, headers: Mapping[str, str], body: Callable[[], object]) -> "Exchange | None":
    """Returns None for a request that is no model call. It raises only if an enforcing run must stop."""
    if (method != "POST" and not background.pending) or settings().disabled:
        return None
    attempt = None
    with safely:
        address = address_of(str(url))
        if background.pending and (call := background.followed_up_by(method, address.path)):
            return Exchange(call, is_follow_up=True)
        attempt = attempt_in(address, headers, body()) if method == "POST" else None
    if not attempt:
        return None
    scope = current_scope.get()
    if scope and scope.agent:
        scope.agent.admit_call(is_step=attempt.api.operation != "embeddings")
    with safely:
        return Exchange(ModelCall(attempt, scope))
    return None


class Exchange:
    def __init__(self, call: ModelCall, *, is_follow_up: bool = False) -> None:
        self._call: ModelCall | None = call
        self._agent = call.agent if call.agent and call.agent.budgets else None
        self._is_follow_up = is_follow_up
        self.status = 0
        self.is_reading = True
        """Whether the application is waiting for the provider. If it is not for long, it has abandoned the response."""
        self.decode: Callable[[bytes], Iterable[bytes]] | None = None
        self._events: EventParser | None = None
        self._chunks: list[bytes] = []
        self._size = 0
        self._read_at = time.time_ns()
        open_work[self] = None

    def on_response(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        self.status, self.is_reading, self._read_at = status, False, time.time_ns()
        with safely:
            if call := self._call:
                lowered = {name.lower(): value for name, value in headers}
                kind = lowered.get("content-type", "")
                if status < 400 and ("event-stream" in kind or (call.request.stream is True and "json" not in kind)):
                    self._events = EventParser()
                if not self._is_follow_up:
                    call.record_headers(status, lowered)

    def on_chunk(self, chunk: bytes) -> None:
        self.is_reading, self._read_at = False, time.time_ns()
        with safely:
            for piece in self.decode(chunk) if self.decode else (chunk,):
                if self._events:
                    self._read_events(self._events.feed(piece))
                elif self._call and (self.status < 400 or self._size < MAX_ERROR_BODY):
                    self._chunks.append(piece)
                    self._size += len(piece)

    def on_end(self) -> None:
        """The body has been read to its end."""
        with safely:
            if self._events:
                self._read_events(self._events.feed(b"\n\n"))
            if not (call := self._call):
                return
            if self.status >= 400:
                self._finish(self._error_body())
            elif self._events:
                # Some servers send no finish reason, but none reports output tokens before it is done.
                is_whole = call.reply.is_complete or call.reply.usage.get("output") is not None
                self._finish(None if is_whole else _INCOMPLETE)
            else:
                self._finish(None if self._read_json(call) else _NOT_JSON)

    def raise_if_stopped(self) -> None:
        """In an enforcing run, a reply that asks for a forbidden tool must not reach the application's loop."""
        if self._agent and not self._call and (stop := self._agent.stopped_by()):
            raise stop

    def on_error(self, error: BaseException) -> None:
        with safely:
            if is_cancellation(error) or self.status >= 400 or (self._call and self._call.reply.is_complete):
                self.on_close(time.time_ns())
            else:
                self._finish(failure_of(error))

    def on_close(self, at: int | None = None) -> None:
        """The application stopped reading. Clients also do that after a stream's last event or its error."""
        with safely:
            if self.status >= 400:
                self._finish(self._error_body())
            elif call := self._call:
                self._finish(None, is_cancelled=not call.reply.is_complete, at=at or self._read_at)

    def expire(self) -> None:
        if not self.is_reading and time.time_ns() - self._read_at > _ABANDONED_NS:
            self.on_close()

    def interrupt(self, crash: BaseException | None) -> None:
        self.on_close(time.time_ns() if self.is_reading else None)

    def _read_events(self, events: list[bytes]) -> None:
        for data in events:
            if not (call := self._call):
                return
            if data.startswith(b"{"):
                with safely:
                    call.read(_parse(data), is_streamed=True)
                    # The application may cancel or poll the call while this stream is still open.
                    if call.request.is_background and isinstance(call.reply.id, str):
                        background.settle(call)
            # Some clients stop reading at the last event or at an error, and do not close the stream.
            if data == b"[DONE]" or call.reply.failure:
                self._finish(None)

    def _read_json(self, call: ModelCall) -> bool:
        payload = _parse(b"".join(self._chunks))
        # Gemini streams a JSON array unless it is asked for events.
        for each in payload if isinstance(payload, list) else (payload,):
            with safely:
                call.read(each, is_streamed=False)
        return payload is not None

    def _error_body(self) -> Failure:
        return error_in_text(b"".join(self._chunks)[:MAX_ERROR_BODY].decode(errors="replace"))

    def _finish(self, failure: Failure | None, *, is_cancelled: bool = False, at: int | None = None) -> None:
        # The application may keep its response for long, and that must not keep the prompt and the reply.
        call, self._call, self._chunks, self._events = self._call, None, [], None
        if open_work.pop(self, False) is False or not call:
            return
        if call.request.is_background and isinstance(call.reply.id, str):
            background.settle(call)
        else:
            call.end(failure, is_cancelled=is_cancelled, at=at)


def _parse(data: bytes) -> Any:
    try:
        return json.loads(data.decode(errors="replace"))
    except ValueError:
        return None
