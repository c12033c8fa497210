"""`route`, which tries models in order and records which one answered."""

import inspect
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

from .._failure import failure_of
from .._privacy.error_class import ErrorClass, classify
from .._tracing.positions import current_parent
from .._tracing.scope import Scope, current_scope, step_attributes, using
from .._tracing.span import Span
from .step import Step

Candidate = TypeVar("Candidate")
Value = TypeVar("Value")
FallbackOn = Collection[ErrorClass] | Callable[[Exception, ErrorClass], bool]

_PROVIDER_FAULTS: FallbackOn = ("rate_limit", "quota_exhausted", "overloaded", "server_error", "timeout", "connection")


def route(
    candidates: Sequence[Candidate],
    attempt: Callable[[Candidate], Value],
    *,
    fallback_on: FallbackOn = _PROVIDER_FAULTS,
    reason: str | None = None,
) -> Value:
    """Returns the first answer, or raises the last exception. If `attempt` returns an awaitable, so does `route`.

    reply = runlight.route(["gpt-4o", "gpt-4o-mini"], lambda model: client.responses.create(model=model, input=text))
    """
    if isinstance(candidates, str) or not candidates or not callable(attempt):
        raise TypeError("route needs at least one candidate and a function that calls it")
    step = _RouteStep(candidates, fallback_on, reason)
    remaining = iter(candidates)
    while True:
        try:
            with using(step.scope):
                value = attempt(next(remaining))
        except BaseException as error:
            if step.falls_back(error):
                continue
            raise
        if inspect.isawaitable(value):
            return cast(Value, _route_async(step, value, remaining, attempt))
        step.answer()
        return value


async def _route_async(
    step: "_RouteStep", pending: Awaitable[Any] | None, remaining: Iterator[Any], attempt: Callable[[Any], Any]
) -> Any:
    while True:
        try:
            with using(step.scope):
                value = pending or attempt(next(remaining))
                pending = None
                value = await value if inspect.isawaitable(value) else value
        except BaseException as error:
            if step.falls_back(error):
                continue
            raise
        step.answer()
        return value


class _RouteStep(Step):
    def __init__(self, candidates: Sequence[object], fallback_on: FallbackOn, reason: str | None) -> None:
        self._names = [_name_of(candidate, at) for at, candidate in enumerate(candidates)]
        self._fallback_on = fallback_on
        self._reasons = [reason] if reason else []
        self._failed: list[str] = []
        outer = current_scope.get()
        span = Span("route", current_parent(outer))
        span.attributes.update(step_attributes(outer))
        scope = Scope(span, outer.agent, outer.owner) if outer else Scope(span, None, 0, is_pending_route=True)
        super().__init__(span, scope)

    def answer(self) -> None:
        self.span.set("runlight.route.chosen", self._names[len(self._failed)])
        self.end()

    def falls_back(self, error: BaseException) -> bool:
        """Records a failed attempt, and ends the step unless the next candidate is to be tried."""
        goes_on = False
        try:
            if isinstance(error, Exception) and not (self.scope.agent and self.scope.agent.stopped_by()):
                name, (error_class, _) = self._names[len(self._failed)], classify(failure_of(error))
                self._failed.append(name)
                self._reasons.append(f"{name}: {error_class}")
                rule = self._fallback_on
                is_wanted = rule(error, error_class) if callable(rule) else error_class in rule
                goes_on = is_wanted and len(self._failed) < len(self._names)
        finally:
            if not goes_on:
                self.end(error)
        return goes_on

    def export(self) -> None:
        span, loop = self.span, self.scope.loop
        span.set("runlight.kind", "route")
        span.set("runlight.route.candidates", self._names)
        span.set("runlight.route.failed", self._failed)
        span.set("runlight.route.reason", "; ".join(self._reasons) or "first choice")
        if loop and (not span.parent or span.parent.trace_id != span.trace_id or span.parent.is_remote):
            span.parent = loop.parent()
        span.end()
        if loop:
            loop.leave()


def _name_of(candidate: object, position: int) -> str:
    keys = ("name", "model", "model_name", "model_id")
    fields = (candidate.get(key) if isinstance(candidate, Mapping) else getattr(candidate, key, None) for key in keys)
    return next((name for name in (candidate, *fields) if isinstance(name, str)), f"candidate {position + 1}")
