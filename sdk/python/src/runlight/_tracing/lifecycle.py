"""The work that is still open in this process, and what happens to it on a timer, at exit and after a fork."""

import atexit
import os
import sys
import threading
from typing import Protocol

from .._export.queue import ExportQueue
from .._safety import safely

_EXIT_TIMEOUT = 3.0


class OpenWork(Protocol):
    def expire(self) -> None:
        """Called about once a second. Work that has waited too long ends itself."""

    def interrupt(self, crash: BaseException | None) -> None:
        """Called when the process exits."""


open_work: dict[OpenWork, None] = {}
_queue: ExportQueue | None = None
_starting = threading.RLock()


def queue() -> ExportQueue:
    global _queue
    if _queue is None:
        with _starting:
            if _queue is None:
                _queue = ExportQueue(_expire)
                # A child of `multiprocessing` skips `atexit`, and runs only its own finalizers.
                if finalizers := sys.modules.get("multiprocessing.util"):
                    finalizers.Finalize(None, _at_exit, exitpriority=-100)
    return _queue


def flush(timeout: float = 5.0) -> bool:
    """Sends the queued spans, and returns whether all of them arrived within `timeout` seconds. It never raises.

    It blocks, so in a coroutine write `await asyncio.to_thread(runlight.flush)`.
    """
    with safely:
        for work in list(open_work):
            getattr(work, "report_if_failed", lambda: None)()
        return _queue is None or _queue.flush(timeout)
    return False


def _expire() -> None:
    for work in list(open_work):
        work.expire()


_has_exited = False


def _at_exit() -> None:
    global _has_exited
    if _has_exited:
        return
    _has_exited = True
    # In an interactive session, the last exception did not end the process.
    crash = None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)
    for work in reversed(list(open_work)):
        with safely:
            work.interrupt(crash)
    with safely:
        if _queue:
            _queue.flush(_EXIT_TIMEOUT, is_exit=True)


def _after_fork() -> None:
    """The parent sends its own spans. The child has none of its threads, and must not share its connection."""
    global _queue, _starting
    _queue, _starting = None, threading.RLock()
    open_work.clear()


atexit.register(_at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
