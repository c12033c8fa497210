"""The SDK's own spans.

No tracer creates them, because the application's provider must not see them, and because a span's parent may be known
only at its end: a model call may turn out to be a step of a loop or a whole run.
"""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from .._contract import CONTRACT, is_content
from .._failure import Failure, failure_of
from .._privacy.errors import error_code, error_text, stack_text
from .._privacy.masking import mask_secrets
from .._safety import safely
from .._settings import settings
from . import lifecycle
from .resource import current_resource
from .sampler import ALWAYS_ON, current_sampler

SAMPLED = TraceFlags(TraceFlags.SAMPLED)
_SCOPE = InstrumentationScope(CONTRACT["scope"], CONTRACT["version"])
_UNSET = Status()


def random_id(size: int) -> int:
    """The `random` module is not used, because an application may seed it."""
    return int.from_bytes(os.urandom(size), "big") or 1


@dataclass(eq=False)
class Parent:
    trace_id: int
    span_id: int
    is_remote: bool = False
    """Runlight may not get this span: the application sends it elsewhere, or nowhere."""
    is_gen_ai: bool = False
    """Another instrumentation describes a call or an agent with this span, so the SDK's spans must stay below it."""

    def context(self, trace_id: int | None = None) -> SpanContext:
        return SpanContext(trace_id or self.trace_id, self.span_id, self.is_remote, SAMPLED)


class Span(Parent):
    def __init__(self, name: str, parent: Parent | None = None) -> None:
        super().__init__(parent.trace_id if parent else random_id(16), random_id(8))
        self.name = name
        self.parent = parent
        self.kind = SpanKind.INTERNAL
        self.started_at = time.time_ns()
        self.attributes: dict[str, Any] = {}
        self.outer_run_id: str | None = None
        self.is_always_sent = False
        self._status = _UNSET
        self._events: tuple[Event, ...] = ()
        # The thread starts now, because Python 3.12 starts none once the process is exiting.
        with safely:
            if not settings().disabled:
                lifecycle.queue()

    @property
    def has_failed(self) -> bool:
        return self._status is not _UNSET

    def set(self, key: str, value: Any) -> None:
        if value is None or value == "":
            return
        if isinstance(value, str):
            # Content arrives here masked. Names and ids, which the application chooses, do not.
            value = _well_formed(value if is_content(key) else mask_secrets(value))
        elif isinstance(value, int) and abs(value) >= 2**63:
            value = str(value)
        elif isinstance(value, list):
            value = [_well_formed(mask_secrets(str(item))) for item in value]
        self.attributes[key] = value

    def set_all(self, attributes: Mapping[str, Any]) -> None:
        for key, value in attributes.items():
            self.set(key, value)

    def fail(self, failure: Failure) -> None:
        self._status = Status(StatusCode.ERROR, _well_formed(error_text(failure)))
        self.set("error.type", error_code(failure))

    def record_exception(self, error: BaseException) -> None:
        self.fail(failure_of(error))
        attributes = {
            "exception.type": type(error).__name__,
            "exception.message": self._status.description or "",
            "exception.stacktrace": _well_formed(stack_text(error)),
        }
        self._events = (Event("exception", attributes),)

    def end(self, ended_at: int | None = None) -> None:
        sampler = ALWAYS_ON if self.is_always_sent else current_sampler()
        if settings().disabled or not sampler.keeps(self.trace_id):
            return
        span = ReadableSpan(
            _well_formed(mask_secrets(self.name)),
            SpanContext(self.trace_id, self.span_id, False, SAMPLED, sampler.trace_state),
            self.parent.context(self.trace_id) if self.parent else None,
            current_resource(self.outer_run_id),
            dict(self.attributes),
            self._events,
            kind=self.kind,
            status=self._status,
            start_time=self.started_at,
            end_time=max(self.started_at, ended_at or time.time_ns()),
            instrumentation_scope=_SCOPE,
        )
        lifecycle.queue().add(span)


def _well_formed(text: str) -> str:
    """Protobuf refuses a lone surrogate, which JSON can hold."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()
    return text
