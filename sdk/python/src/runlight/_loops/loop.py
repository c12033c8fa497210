"""An agent loop: a request, its retries, and the calls that carry the results of its tools.

If Runlight receives no span that encloses these calls, the loop creates a root span that records how they ended.
"""

import os
import threading
import time
from dataclasses import dataclass

from .._failure import Failure, is_cancellation
from .._tracing.lifecycle import open_work
from .._tracing.span import Parent, Span, random_id
from . import index

# This is shorter than the collector's quiet period, after which the run would count as abandoned.
TOOL_WAIT = 240.0

lock = threading.RLock()
"""Guards all loops and their indexes."""
_waiting: dict["Loop", None] = {}


@dataclass(frozen=True)
class Outcome:
    """The result of a loop's latest call, and how many seconds the loop waits for another."""

    wait: float = 0
    failure: Failure | None = None
    is_cancelled: bool = False


class Loop:
    def __init__(self, owner: int, outer: Parent | None, started_at: int) -> None:
        self.owner = owner
        self.outer = outer
        self.trace_id = outer.trace_id if outer else random_id(16)
        self.calls = 0
        self.requests: list[index.ToolRequest] = []
        self._root: Span | None = None
        self._started_at = started_at
        self._ended_at = 0
        self._outcome = Outcome()
        self._active_steps = 0
        self._deadline = 0.0
        self._failure: index.FailedAttempt | None = None

    @property
    def is_idle(self) -> bool:
        return self._active_steps == 0

    def enter(self) -> None:
        """A model call, a tool or a route begins. The loop stays open until each has left."""
        with lock:
            self._active_steps += 1
            _waiting.pop(self, None)
            open_work[self] = None

    def parent(self, *, is_alone: bool = False) -> Parent | None:
        """The parent for a step. A run that consists of a single call needs no root span."""
        with lock:
            outer = self.outer
            if outer and not outer.is_remote:
                return outer
            if is_alone and not self._root and self.calls == 1 and self._active_steps == 1:
                return outer
            if not self._root:
                self._root = Span("agent loop", outer)
                self._root.trace_id, self._root.started_at = self.trace_id, self._started_at
            # The collector takes a span with a remote parent for the end of the run, so a step's is not marked.
            return Parent(outer.trace_id, outer.span_id) if outer else self._root

    def expect_results(self, requests: list[index.ToolRequest]) -> None:
        for request in self.requests:
            index.awaiting_result.remove(request)
            index.awaiting_execution.remove(request)
        self.requests = requests

    def expect_retry(self, key: object, attempt: int) -> None:
        with lock:
            self._forget_failure()
            self._failure = index.FailedAttempt(self, attempt)
            index.failed_attempts.add(key, self._failure)

    def leave(self, outcome: Outcome | None = None, ended_at: int | None = None) -> None:
        with lock:
            self._outcome = outcome or self._outcome
            self._ended_at = max(self._ended_at, ended_at or time.time_ns())
            self._active_steps -= 1
            if self._active_steps > 0:
                return
            if not self._outcome.wait:
                self._close()
                return
            self._deadline = time.monotonic() + self._outcome.wait
            _waiting[self] = None
            if len(_waiting) > index.MAX_ENTRIES:
                next(iter(_waiting))._close()

    def expire(self) -> None:
        if self.is_idle and time.monotonic() > self._deadline:
            with lock:
                if self.is_idle:
                    self._close()

    def report_if_failed(self) -> None:
        """Called by `flush`. If a retry follows, the run continues under a new root span."""
        with lock:
            if self.is_idle and self._outcome.failure:
                self._end_root()

    def interrupt(self, crash: BaseException | None) -> None:
        with lock:
            if crash and is_cancellation(crash):
                self._outcome, crash = Outcome(is_cancelled=True), None
            self._close(crash)

    def _close(self, crash: BaseException | None = None) -> None:
        """Stops waiting. A tool result that comes later still joins the trace, under a new root."""
        _waiting.pop(self, None)
        open_work.pop(self, None)
        self._forget_failure()
        for request in self.requests:
            index.awaiting_execution.remove(request)
        self._end_root(crash)

    def _forget_failure(self) -> None:
        if self._failure:
            index.failed_attempts.remove(self._failure)
            self._failure = None

    def _end_root(self, crash: BaseException | None = None) -> None:
        root, self._root = self._root, None
        if not root:
            return
        # Under the application's span the loop is only a part of the run, which may go on to succeed.
        outcome = Outcome() if self.outer and not crash else self._outcome
        if outcome.failure:
            root.fail(outcome.failure)
        elif crash:
            root.record_exception(crash)
        root.set("runlight.cancelled", outcome.is_cancelled or None)
        root.end(self._ended_at)
        self._started_at = self._ended_at


def _after_fork() -> None:
    # Only the thread that forked is left, so a lock that another held would never be released.
    lock._at_fork_reinit()  # type: ignore[attr-defined]
    for collection in (_waiting, index.failed_attempts, index.awaiting_result, index.awaiting_execution):
        collection.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
