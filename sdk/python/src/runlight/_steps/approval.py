"""Records the wait for a person's decision on a tool call."""

from dataclasses import dataclass

from .._errors import ApprovalRefusedError
from .._settings import settings
from .._tracing import lifecycle
from .._tracing.scope import step_attributes
from .._tracing.span import Span, random_id
from .tool_step import ToolUse


@dataclass(frozen=True)
class Decision:
    approved: bool
    decider: str | None = None


class Approval:
    """A context manager for the wait. Call `decide` inside it."""

    def __init__(self, use: ToolUse) -> None:
        self._use = use
        self._id = f"{random_id(8):016x}"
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
        span = Span(f"approve {self._use.name}", self._use.parent)
        span.attributes.update(step_attributes(self._use.outer))
        span.set("runlight.kind", "approval")
        span.set("runlight.approval.id", self._id)
        span.set("runlight.approval.decision", decision)
        span.set("gen_ai.tool.name", self._use.name)
        span.set("gen_ai.tool.call.id", self._use.call_id)
        return span
