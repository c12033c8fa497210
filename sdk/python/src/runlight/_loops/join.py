"""Finds the loop that a model call continues, or starts one."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from .._apis.api import Request
from .._apis.messages import Json, tool_call, tool_result
from .._tracing.positions import parent_of_call
from .._tracing.scope import Scope
from .._tracing.span import Parent
from . import index
from .loop import Loop, lock


@dataclass
class Membership:
    loop: Loop
    parent: Parent | None
    """None if the loop chooses the parent when the call ends."""
    number: int
    attempt: int
    retry_key: Callable[[], int]


def continuation_call(continuation: str) -> Json:
    """A continuation joins two calls as a tool's request and its result do."""
    return tool_call(continuation, "", "")


def join_loop(scope: Scope | None, request: Request, identity: object, stated_attempt: int | None) -> Membership:
    """`identity` is equal for a request and its retries."""
    current = parent_of_call(scope)
    owner = scope.owner if scope else 0
    route = scope if scope and scope.is_pending_route else None
    enclosing = route.span.parent if route else current
    messages = request.messages
    if request.continuation:
        messages = [{"role": "tool", "parts": [tool_result(request.continuation, [])]}]

    def retry_key() -> int:
        # An identical request in another trace is another user's.
        return hash((owner, enclosing and enclosing.trace_id, identity))

    with lock:
        may_be_retry = stated_attempt != 1 and index.failed_attempts
        retried = index.take_failure(retry_key(), stated_attempt) if may_be_retry else None
        linked = retried.loop if retried else index.loop_answered_by(owner, messages)
        if current and current.is_gen_ai and linked and linked.trace_id != current.trace_id:
            linked = None
        loop = (route and route.loop) or linked or Loop(owner, enclosing, time.time_ns())
        if route and not route.loop:
            route.loop = loop
            loop.enter()
            if current is route.span:
                route.span.trace_id = loop.trace_id
        loop.enter()
        loop.calls += 1
        parent = current if current and current.trace_id == loop.trace_id else None
        if parent and parent.is_remote:
            # Runlight may never receive this parent, so the loop exports a root span of its own.
            loop.outer, parent = parent, None
        return Membership(
            loop, parent, loop.calls, stated_attempt or (retried.attempt + 1 if retried else 1), retry_key
        )
