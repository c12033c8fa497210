"""A background call outlives its request. Its span stays open until a later request for it has the end."""

import re
import time
from urllib.parse import unquote

from .._tracing.lifecycle import open_work
from .call import ModelCall

# Long enough for an application that waits for a webhook instead of polling.
_IDLE_NS = 3600 * 10**9
_MAX_CALLS = 1000
_FOLLOW_UP = re.compile(r"/(?:responses|interactions)/([^/]+)(/cancel)?/?$")

pending: dict[str, "_Pending"] = {}


class _Pending:
    def __init__(self, call: ModelCall) -> None:
        self.call = call
        self.seen_at = time.time_ns()

    def expire(self) -> None:
        if time.time_ns() - self.seen_at > _IDLE_NS:
            self.interrupt(None)

    def interrupt(self, crash: BaseException | None) -> None:
        """The end was not seen, so the call's usage and outcome stay unknown."""
        self.forget()
        self.call.end(at=self.seen_at)

    def forget(self) -> None:
        open_work.pop(self, None)
        pending.pop(self.call.reply.id, None)


def followed_up_by(method: str, path: str) -> ModelCall | None:
    """The call that this request polls, resumes or cancels."""
    match = _FOLLOW_UP.search(path)
    found = pending.get(unquote(match[1])) if match and method == ("POST" if match[2] else "GET") else None
    return found.call if found else None


def settle(call: ModelCall) -> None:
    """Ends the call if the provider is done. Otherwise it waits, whatever became of the latest request."""
    reply = call.reply
    if known := pending.get(reply.id):
        known.forget()
    if call.is_ended:
        return
    if reply.is_complete or reply.failure:
        # The time until the application came back for the result is not the provider's.
        done_at = time.time_ns()
        if reply.work_seconds is not None:
            done_at = min(done_at, call.span.started_at + int((reply.work_seconds + 1) * 1e9))
        call.end(is_cancelled=reply.choice().finish_reason == "cancelled", at=done_at)
        return
    if len(pending) >= _MAX_CALLS:
        next(iter(pending.values())).interrupt(None)
    pending[reply.id] = _Pending(call)
    open_work[pending[reply.id]] = None
