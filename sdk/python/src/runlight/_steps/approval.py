"""Records the wait for a person's decision on a tool call."""

from dataclasses import dataclass
from typing import Any

from .._errors import ApprovalRefusedError
from .._settings import settings
from .._tracing import lifecycle
from .._tracing.scope import step_attributes
from .._tracing.span import Parent, Span, random_id
from .tool_step import ToolUse


@dataclass(frozen=True)
class Decision:
    approved: bool
    decider: str | None = None


@dataclass(frozen=True)
class ApprovalRequest:
    """The spans that begin and end one wait have the same `id`. It is empty if only another process knows it."""

    id: str
    tool: str | None
    call_id: str | None

    def new_span(self, decision: str, parent: Parent | None, attributes: dict[str, Any]) -> Span:
        span = Span(f"approve {self.tool or ''}".strip(), parent)
        span.attributes.update(attributes)
        span.set("runlight.kind", "approval")
        span.set("runlight.approval.id", self.id or None)
        span.set("runlight.approval.decision", decision)
        span.set("gen_ai.tool.name", self.tool)
        span.set("gen_ai.tool.call.id", self.call_id)
        return span


class Approval:
    """A context manager for the wait. Call `decide` inside it."""

    def __init__(self, use: ToolUse) -> None:
        self._use = use
        self._request = ApprovalRequest(f"{random_id(8):016x}", use.name, use.call_id)
        self._budgets = use.outer.agent.budgets if use.outer and use.outer.agent else []

    def __enter__(self) -> "Approval":
        # A span is exported only when it ends, and the wait may take hours, so a separate span marks its start.
        self._new_span("pending").end()
        if not settings().disabled:
            lifecycle.queue().send_soon()
        self._span = self._new_span("refused")
        for budget in self._budgets:
            budget.pause()
        return self

    def __exit__(self, *exception: object) -> None:
        for budget in self._budgets:
            budget.resume()
        self._span.end()

    def decide(self, answer: object) -> None:
        """Raises unless the answer is `True` or an approving `Decision`."""
        decision = answer if isinstance(answer, Decision) else Decision(answer is True)
        self._span.set("runlight.approval.decider", decision.decider and str(decision.decider))
        if decision.approved is not True:
            raise ApprovalRefusedError(self._use.name, decision.decider)
        self._span.set("runlight.approval.decision", "approved")

    def _new_span(self, decision: str) -> Span:
        return self._request.new_span(decision, self._use.parent, step_attributes(self._use.outer))
