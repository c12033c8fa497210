"""The span of one attempt at a model call, from the request to the last of the reply."""

import re
import time
from collections.abc import Mapping
from dataclasses import replace

from opentelemetry.trace import SpanKind

from .._apis.api import Reply, Request
from .._apis.recognise import provider_at
from .._failure import Failure
from .._loops import index
from .._loops.join import continuation_call, join_loop
from .._loops.loop import TOOL_WAIT, Outcome, lock
from .._safety import safely
from .._tracing.positions import remember_call
from .._tracing.scope import Scope, step_attributes
from .._tracing.span import Span
from .attempt import Attempt
from .attributes import as_amount, as_name, retry_after_ms, write_headers, write_reply, write_request


def _retry_window(attempt: int, retry_after: float | None = None) -> float:
    """The longest that the known clients wait before their next attempt, and a little more."""
    return min(max(2.0 ** min(attempt, 6), (retry_after or 0) / 1000), 64) + 2


class ModelCall:
    def __init__(self, attempt: Attempt, scope: Scope | None) -> None:
        api, address = attempt.api, attempt.address
        self.attempt = attempt
        self.request = Request()
        with safely:
            self.request = api.request(attempt.body, address.path)
        self.reply = Reply()
        self.status = 0
        self.is_ended = False
        self.agent = scope.agent if scope else None
        self._retry_after_ms: float | None = None
        self._expects_retry = False
        self._has_output = False
        self._member = member = join_loop(scope, self.request, (address, attempt.raw_body), attempt.stated_number())

        self.span = span = Span(f"{api.operation} {as_name(self.request.model) or ''}".strip())
        span.trace_id, span.kind = member.loop.trace_id, SpanKind.CLIENT
        span.attributes = {
            **step_attributes(scope),
            "gen_ai.operation.name": api.operation,
            "gen_ai.provider.name": provider_at(address.host, address.path) or api.provider,
            "server.address": address.host,
            "server.port": address.port,
            "runlight.api": api.name,
            "runlight.attempt": member.attempt,
        }

    def record_headers(self, status: int, headers: Mapping[str, str]) -> None:
        """The names of the headers must be in lower case."""
        self.status = status
        self.span.set("http.response.status_code", status)
        write_headers(self.span, headers)
        if status < 400:
            return
        self._retry_after_ms = retry_after_ms(headers)
        if status in (408, 409, 429) or status >= 500 or headers.get("x-should-retry") == "true":
            self._expect_retry()

    def read(self, payload: object, *, is_streamed: bool) -> None:
        if self.is_ended or not isinstance(payload, dict):
            return
        self.attempt.api.read(self.reply, payload, self.request)
        if is_streamed and not self._has_output and any(choice.parts for choice in self.reply.choices.values()):
            self._has_output = True
            self.span.set("gen_ai.response.time_to_first_chunk", (time.time_ns() - self.span.started_at) / 1e9)

    def end(self, failure: Failure | None = None, *, is_cancelled: bool = False, at: int | None = None) -> None:
        if self.is_ended:
            return
        self.is_ended = True
        member, span, ended_at = self._member, self.span, at or time.time_ns()
        error_status = self.status if self.status >= 400 else None
        failure = self.reply.failure or failure
        if self.attempt.is_guess and not self.reply.choices and not (error_status and failure and failure.type):
            member.loop.leave()
            return

        outcome = Outcome()
        with safely:
            if failure:
                failure = replace(failure, status=error_status or failure.status, retry_after_ms=self._retry_after_ms)
                outcome = self._fail(failure)
            else:
                outcome = self._succeed(is_cancelled)
        with safely:
            write_request(span, self.request)
        with safely:
            write_reply(span, self.reply)
        with safely:
            self._count(is_answered=not failure)
        span.parent = member.parent or member.loop.parent(is_alone=not outcome.wait)
        with safely:
            span.end(ended_at)
            remember_call(span)
        # A retry may have overtaken this attempt while its error was being read.
        member.loop.leave(outcome if member.loop.calls == member.number else None, ended_at)

    def _expect_retry(self) -> None:
        if not self._expects_retry:
            self._expects_retry = True
            self._member.loop.expect_retry(self._member.retry_key(), self._member.attempt)

    def _fail(self, failure: Failure) -> Outcome:
        self.attempt.register_credentials()
        self.span.fail(failure)
        if self.status < 400:
            self._expect_retry()
        # Gemini names its delay only in the body.
        stated = re.search(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"', failure.message)
        wait_ms = float(stated[1]) * 1000 if stated and self._retry_after_ms is None else self._retry_after_ms
        self.span.set("runlight.retry_after_ms", wait_ms)
        # An application may also repair a request that failed, and send the same tool results again.
        may_go_on = self._expects_retry or self._member.loop.requests
        return Outcome(_retry_window(self._member.attempt, wait_ms) if may_go_on else 0, failure)

    def _succeed(self, is_cancelled: bool) -> Outcome:
        self.span.set("runlight.cancelled", is_cancelled or None)
        calls = [] if is_cancelled else self.reply.tool_calls()
        if self.reply.continuation and not is_cancelled:
            calls.append(continuation_call(self.reply.continuation))
        with lock:
            loop = self._member.loop
            loop.expect_results(index.add_requests(loop, self.request.messages, calls))
        wait = 0 if not calls else _retry_window(0) if self.request.forces_tool else TOOL_WAIT
        return Outcome(wait, is_cancelled=is_cancelled)

    def _count(self, *, is_answered: bool) -> None:
        if not self.agent:
            return
        tokens = sum(as_amount(self.reply.usage.get(name)) or 0 for name in ("input", "output"))
        is_step = is_answered and self.attempt.api.operation != "embeddings"
        cost = self.span.attributes.get("runlight.cost.billed_usd")
        self.agent.record_call(is_step, tokens, cost, [call["name"] for call in self.reply.tool_calls()])
