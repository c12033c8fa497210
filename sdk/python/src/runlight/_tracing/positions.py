"""Finds the parent of a new span, from the SDK's scope and the application's current OpenTelemetry span."""

import re
from collections import OrderedDict
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from opentelemetry import trace

from .scope import Scope
from .span import Parent, Span

_GEN_AI_KEY = re.compile(r"(?:gen_ai|ai|llm|openinference|traceloop|langfuse)\.")
_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content", "embeddings")
_MODEL_SCOPE = re.compile(r"^com\.anthropic\.|\.instrumentation\.(?:openai(?:_v2|\.v\d)?|anthropic|google_gen\w+)$")
_MAX_RECENT_REPLIES = 1000

Route = Literal["forwarded", "direct", "elsewhere"]
"""How a span reaches Runlight: through the SDK, through the application's own exporter, or not at all."""


@dataclass(eq=False)
class Position:
    """Where a span of the application or of a library stands in the traces that Runlight receives."""

    own: Parent
    parent: Parent | None
    above: Any
    """The span's OpenTelemetry parent."""
    scope: Scope | None
    route: Route
    is_superseded: bool = False
    """A span of the SDK describes the same work, so this one is not forwarded."""


recent_replies: OrderedDict[object, None] = OrderedDict()
latest_call: ContextVar[tuple[int, Parent] | None] = ContextVar("runlight_latest_call", default=None)
"""The start of the latest model call in this context, and the parent for another report of that call."""


def remember_call(span: Span) -> None:
    """Another instrumentation's span for a call may not have been the current one, and then arrives after ours."""
    beside = span.parent or span
    latest_call.set((span.started_at, Parent(span.trace_id, beside.span_id)))
    if reply_id := span.attributes.get("gen_ai.response.id"):
        recent_replies[reply_id] = None
        if len(recent_replies) > _MAX_RECENT_REPLIES:
            recent_replies.popitem(last=False)


def position_of(span: object) -> Position | None:
    return getattr(span, "_runlight_position", None)


def current_parent(scope: Scope | None, span: Any = None) -> Parent | None:
    span = span or trace.get_current_span()
    while (position := position_of(span)) and position.is_superseded:
        span = position.above
    if position and position.route != "elsewhere" and (scope is None or position.scope is scope):
        position.own.is_gen_ai = position.own.is_gen_ai or _is_gen_ai(span)
        return position.own
    if scope:
        return scope.span
    context = span.get_span_context()
    return Parent(context.trace_id, context.span_id, is_remote=True) if context.is_valid else None


def parent_of_call(scope: Scope | None) -> Parent | None:
    """Looks past other spans for the same call. Each may start a trace, and as a parent it would split a tool loop."""
    span: Any = trace.get_current_span()
    while position := position_of(span):
        if is_model_call(span):
            # The application sends this span itself, so the call counts twice unless ours is inside it.
            if position.route == "direct":
                position.own.is_gen_ai = True
                break
            position.is_superseded = True
        elif not _is_http_request(span):
            break
        span = position.above
    return current_parent(scope, span)


def _attributes(span: Any) -> Any:
    return getattr(span, "attributes", None) or {}


def _is_gen_ai(span: Any) -> bool:
    return any(_GEN_AI_KEY.match(key) for key in list(_attributes(span)))


def is_model_call(span: Any) -> bool:
    attributes = _attributes(span)
    if operation := attributes.get("gen_ai.operation.name"):
        return operation in _MODEL_OPERATIONS
    if kind := attributes.get("openinference.span.kind"):
        return kind in ("LLM", "EMBEDDING")
    return bool(_MODEL_SCOPE.search(span.instrumentation_scope.name))


def _is_http_request(span: Any) -> bool:
    attributes = _attributes(span)
    return span.kind is trace.SpanKind.CLIENT and ("http.request.method" in attributes or "http.method" in attributes)
