"""Holds ended spans until a thread has sent them.

OpenTelemetry's `BatchSpanProcessor` is not used. It bounds its queue by count, although a span can hold megabytes. It
drops a batch after a short outage, and it can hold a process for 30 seconds at exit.
"""

import threading
import time
from collections import deque
from collections.abc import Callable

from opentelemetry import context
from opentelemetry.sdk.trace import ReadableSpan

from .._safety import safely, warn
from .._settings import positive_env
from .sender import THREAD_NAME, Result, Sender

MAX_QUEUE_SIZE = 32 * 2**20
_MAX_BATCH_SIZE = 2 * 2**20
_SPAN_OVERHEAD = 2048

Entry = tuple[ReadableSpan, int]


class ExportQueue:
    """Sizes are in characters of attribute values. `on_tick` is called in the thread about once a second."""

    def __init__(self, on_tick: Callable[[], None]) -> None:
        self._on_tick = on_tick
        self._sender = Sender()
        # The lock is re-entrant, because the garbage collector can close a stream, and so end a span, at any time.
        self._changed = threading.Condition(threading.RLock())
        self._entries: deque[Entry] = deque()
        self._size = 0
        self._is_sending = False
        self._is_urgent = False
        self._failures = 0
        self._losses = 0
        self._reported_losses = 0
        self._is_unreachable = False
        self._delay = positive_env("OTEL_BSP_SCHEDULE_DELAY", 1000) / 1000
        self._batch_count = positive_env("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 512)
        self._max_count = positive_env("OTEL_BSP_MAX_QUEUE_SIZE", MAX_QUEUE_SIZE)
        self._not_before = 0.0
        self._pause = 0.0
        threading.Thread(target=self._work, name=THREAD_NAME, daemon=True).start()

    def add(self, span: ReadableSpan) -> None:
        texts = [len(value) for value in (span.attributes or {}).values() if isinstance(value, str)]
        size = _SPAN_OVERHEAD * (1 + 8 * len(span.events)) + sum(texts)
        with self._changed:
            self._entries.append((span, size))
            self._size += size
            self._trim()
            if self._has_full_batch() and not self._pause:
                self._changed.notify_all()

    def send_soon(self) -> None:
        with self._changed:
            self._is_urgent = True
            self._changed.notify_all()

    def flush(self, timeout: float, *, is_exit: bool = False) -> bool:
        """Waits until the queue is empty. At exit it gives up as soon as the collector cannot be reached."""
        with self._changed:
            failures = self._failures

            def is_empty() -> bool:
                return not self._entries and not self._is_sending

            self.send_soon()
            self._changed.wait_for(
                lambda: is_empty() or (is_exit and self._is_unreachable and self._failures > failures), timeout
            )
            lost_none, self._reported_losses = self._losses == self._reported_losses, self._losses
            return is_empty() and lost_none

    def _has_full_batch(self) -> bool:
        return self._size >= _MAX_BATCH_SIZE or len(self._entries) >= self._batch_count

    def _trim(self) -> None:
        while self._size > MAX_QUEUE_SIZE or len(self._entries) > self._max_count:
            self._size -= self._entries.popleft()[1]
            self._losses += 1
            warn("full", "the queue of unsent spans is full, so the oldest are dropped")

    def _work(self) -> None:
        # Otherwise an instrumentation of `requests` would trace each export, and that span would be exported too.
        context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
        while True:
            with safely:
                self._on_tick()
            with safely:
                if batch := self._next_batch():
                    self._settle(batch, self._sender.send([span for span, _ in batch]))

    def _next_batch(self) -> list[Entry]:
        with self._changed:
            if not (self._entries and (self._is_urgent or (self._has_full_batch() and not self._pause))):
                self._changed.wait(min(self._delay, self._pause or self._delay))
            if not self._is_urgent and time.monotonic() < self._not_before:
                return []
            batch: list[Entry] = []
            size = 0
            while self._entries and size < _MAX_BATCH_SIZE and len(batch) < self._batch_count:
                batch.append(self._entries.popleft())
                size += batch[-1][1]
            self._size -= size
            self._is_sending = bool(batch)
            self._is_urgent = self._is_urgent and bool(self._entries)
            return batch

    def _settle(self, batch: list[Entry], result: Result) -> None:
        with self._changed:
            self._is_sending = False
            self._is_unreachable = result.reason == "ConnectionError"
            if result.action == "retry":
                warn("outage", f"the collector did not take the spans ({result.reason}). The SDK will try again.")
                self._entries.extendleft(reversed(batch))
                self._size += sum(size for _, size in batch)
                self._trim()
                self._failures += 1
                self._is_urgent = False
                self._pause = min(self._pause * 2 or 0.5, 10)
                self._not_before = time.monotonic() + max(self._pause, result.retry_after)
            else:
                self._pause = self._not_before = 0
            if result.action == "drop":
                warn(result.reason[:8], f"some spans were rejected and are lost: {result.reason}")
                self._losses += 1
            self._changed.notify_all()
