"""Joins the spans of the application and of other instrumentations to the SDK's, so that nothing counts twice."""

import re
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import Event, ReadableSpan, SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from .._failure import Failure
from .._patching import wrap
from .._privacy.attributes import forwarded_attributes
from .._privacy.errors import error_text
from .._privacy.masking import mask_secrets
from .._safety import safely
from .._settings import settings
from . import lifecycle
from .positions import Position, Route, current_parent, is_model_call, latest_call, position_of, recent_replies
from .resource import current_resource
from .sampler import current_sampler
from .scope import current_scope
from .span import SAMPLED, Parent

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_OTLP_PORTS = (4317, 4318)
# These clients always create spans, and the SDK's own say the same.
_COVERED_SCOPE = re.compile(r"com\.anthropic\.|mcp-python-sdk$")
# Some instrumentations write attributes for each message. At the default limit of 128, a long chat loses its usage.
_MAX_ATTRIBUTES = 10_000


def span_processor() -> SpanProcessor:
    """Sends the spans of your own tracer provider to Runlight too, under the same privacy rules as the SDK's."""
    return _ForwardingProcessor()


class _ForwardingProcessor(SpanProcessor):
    def on_start(self, span: Any, parent_context: Context | None = None) -> None:
        with safely:
            lifecycle.queue()
            _place(span, trace.get_current_span(parent_context), "forwarded")

    def on_end(self, span: ReadableSpan) -> None:
        with safely:
            position = _forwarded.pop(span.context.span_id, None)
            is_recorded = (span.attributes or {}).get("gen_ai.response.id") in recent_replies and is_model_call(span)
            if position and not position.is_superseded and not is_recorded and not settings().disabled:
                _forward(span, position)

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return lifecycle.flush(timeout_millis / 1000)


# `on_end` gets a copy of the span, without its position.
_forwarded: dict[int, Position] = {}
_MAX_OPEN_SPANS = 100_000


def _place(span: Any, above: Any, route: Route) -> None:
    scope, context = current_scope.get(), span.get_span_context()
    parent = current_parent(scope, above)
    trace_id = parent.trace_id if parent and route == "forwarded" else context.trace_id
    position = Position(Parent(trace_id, context.span_id), parent, above, scope, route)
    span._runlight_position = position
    agent = scope.agent if scope else None
    if agent and agent.framework and re.search(agent.framework, span.instrumentation_scope.name):
        # Another instrumentation traces the same framework. Only one of the two may report its tools.
        position.is_superseded = route == "forwarded"
        agent.top.has_other_tool_spans = agent.top.has_other_tool_spans or route == "direct"
    if route == "forwarded":
        _forwarded[context.span_id] = position
        if len(_forwarded) > _MAX_OPEN_SPANS:
            _forwarded.pop(next(iter(_forwarded)), None)


def _forward(span: ReadableSpan, position: Position) -> None:
    own, scope, sampler = position.own, position.scope, current_sampler()
    if not sampler.keeps(own.trace_id):
        return
    above = position_of(position.above)
    if above and above.is_superseded and position.parent is above.own:
        # This is the HTTP request inside a model call that the SDK recorded itself.
        return
    copy = ReadableSpan(
        mask_secrets(span.name),
        trace.SpanContext(own.trace_id, own.span_id, False, SAMPLED, sampler.trace_state),
        position.parent.context(own.trace_id) if position.parent else None,
        current_resource(scope.agent.own_id if scope and scope.agent else None),
        forwarded_attributes(span.attributes),
        [Event(mask_secrets(each.name), forwarded_attributes(each.attributes), each.timestamp) for each in span.events],
        [trace.Link(link.context, forwarded_attributes(link.attributes)) for link in span.links],
        span.kind,
        status=_status_of(span),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )
    lifecycle.queue().add(copy)


def _status_of(span: ReadableSpan) -> trace.Status:
    if span.status.status_code is not trace.StatusCode.ERROR:
        return span.status
    thrown = next((event.attributes for event in reversed(span.events) if event.name == "exception"), None) or {}
    kind = (span.attributes or {}).get("error.type") or thrown.get("exception.type", "")
    message = span.status.description or str(thrown.get("exception.message", ""))
    return trace.Status(trace.StatusCode.ERROR, error_text(Failure(str(kind), message)))


def install(sdk: Any) -> None:
    wrap(sdk.Tracer, "start_span", _placing)
    # Until the application sets a tracer provider, the spans that libraries create go to Runlight.
    proxy: Any = trace.ProxyTracer
    original = proxy._tracer.fget

    def tracer(self: Any) -> Any:
        found = original(self)
        if not isinstance(found, trace.NoOpTracer) or _COVERED_SCOPE.match(self._instrumenting_module_name):
            return found
        return _fallback_tracer(self._instrumenting_module_name, self._instrumenting_library_version)

    proxy._tracer = property(tracer)


@cache
def _fallback_provider() -> TracerProvider:
    provider = TracerProvider(ALWAYS_ON, shutdown_on_exit=False, span_limits=SpanLimits(_MAX_ATTRIBUTES))
    provider.add_span_processor(span_processor())
    return provider


@cache
def _fallback_tracer(name: str, version: str | None) -> trace.Tracer:
    return _fallback_provider().get_tracer(name, version)


def _placing(original: Any) -> Any:
    def start_span(self: Any, name: str, context: Context | None = None, *args: Any, **kwargs: Any) -> Any:
        route: Route = "elsewhere"
        with safely:
            route = _route_of(self.span_processor)
            above = trace.get_current_span(context)
            if route == "direct" and (parent := _adopting_parent(above, kwargs.get("start_time"))):
                context = trace.set_span_in_context(trace.NonRecordingSpan(parent.context()), context)
        span = original(self, name, context, *args, **kwargs)
        with safely:
            if route != "forwarded" and span.is_recording():
                _place(span, above, route)
        return span

    return start_span


def _adopting_parent(above: Any, start_time: int | None) -> Parent | None:
    """A span that the application itself sends to Runlight must share a trace with the SDK's for the same work."""
    scope, position, is_root = current_scope.get(), position_of(above), not above.get_span_context().is_valid
    if scope:
        # An instrumentation that keeps its own tree of spans names a parent that is not the current span.
        is_placed = (position and position.scope is scope) or not (is_root or above is trace.get_current_span())
        return None if is_placed else scope.span
    # Some instrumentations create a call's span once the call is over, and give it an earlier start.
    call = latest_call.get()
    return call[1] if is_root and call and start_time and start_time <= call[0] else None


def _route_of(processors: Any) -> Route:
    each = getattr(processors, "_span_processors", (processors,))
    if any(isinstance(processor, _ForwardingProcessor) for processor in each):
        return "forwarded"
    endpoints = (getattr(getattr(processor, "span_exporter", None), "_endpoint", None) for processor in each)
    return "direct" if any(isinstance(url, str) and _is_collector(url) for url in endpoints) else "elsewhere"


@cache
def _is_collector(endpoint: str) -> bool:
    def address(url: str) -> tuple[str | None, int | None]:
        parts = urlsplit(url if "//" in url else f"//{url}")
        host = "localhost" if parts.hostname in _LOOPBACK else parts.hostname
        return host, 4318 if parts.port in _OTLP_PORTS else parts.port

    return address(endpoint) == address(settings().url)
