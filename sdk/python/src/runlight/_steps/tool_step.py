"""The span of one call of a tool, whether `tool` or a framework made it."""

import time
from dataclasses import dataclass

from .._failure import Failure
from .._loops.index import take_request
from .._loops.loop import Loop, lock
from .._privacy.text import sanitize_value, text_of
from .._safety import safely
from .._tracing.positions import current_parent
from .._tracing.scope import Scope, current_scope, step_attributes
from .._tracing.span import Parent, Span
from .step import Step


@dataclass
class ToolUse:
    """A call of a tool, placed in its run."""

    name: str
    arguments: str | None
    call_id: str | None
    outer: Scope | None
    parent: Parent | None
    loop: Loop | None
    """Outside a run, a tool belongs to the loop that asked for it, which stays open until `release`."""

    def release(self) -> None:
        loop, self.loop = self.loop, None
        if loop:
            loop.leave()


def place_tool(name: str, arguments: object, call_id: str | None, *, is_optional: bool = False) -> ToolUse | None:
    """With `is_optional`, returns None for a call that is outside any run and that no model requested."""
    outer, text = current_scope.get(), None
    with safely:
        text = None if arguments is None else text_of(arguments)
    with lock:
        request = take_request(outer.owner if outer else 0, name, text or "", call_id)
    if is_optional and not request and not (outer and outer.agent):
        return None
    parent, loop = current_parent(outer), None
    if not parent or parent.is_remote:
        loop = request.loop if request else Loop(0, parent, time.time_ns())
        loop.enter()
        parent = loop.parent()
    return ToolUse(name, text, request.call_id if request else call_id, outer, parent, loop)


class ToolStep(Step):
    def __init__(self, use: ToolUse) -> None:
        self.use = use
        self.is_omitted = False
        """The span then only holds its children, because the call paused or because another span reports it."""
        span = Span(f"execute_tool {use.name}", use.parent)
        span.attributes.update(step_attributes(use.outer))
        span.set("gen_ai.operation.name", "execute_tool")
        span.set("gen_ai.tool.name", use.name)
        span.set("gen_ai.tool.call.id", use.call_id)
        with safely:
            span.set("gen_ai.tool.call.arguments", use.arguments and sanitize_value(use.arguments))
        super().__init__(span, Scope(span, use.outer.agent if use.outer else None, span.span_id, tool=self))

    def record_result(self, result: object) -> None:
        if result is not None:
            with safely:
                self.span.set("gen_ai.tool.call.result", sanitize_value(result))
                self.span.set("runlight.tool.result_type", "text" if isinstance(result, str) else "json")

    def fail(self, result: object) -> None:
        """The tool returned normally, with a result that says it failed. An exception that it handled says more."""
        if not self.span.has_failed:
            with safely:
                self.span.fail(Failure("tool_error", text_of(result)))

    def export(self) -> None:
        try:
            if self.is_omitted:
                holder = Span("tool call", self.span.parent)
                holder.span_id, holder.started_at = self.span.span_id, self.span.started_at
                holder.outer_run_id = self.scope.agent.own_id if self.scope.agent else None
                holder.end()
            else:
                self.span.end()
        finally:
            self.use.release()
