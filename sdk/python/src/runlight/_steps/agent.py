"""The span of an agent, whether `run` or a framework started it. An agent inside another is a sub-agent."""

from collections.abc import Mapping
from typing import Any

from .._errors import ApprovalRefusedError, LimitError
from .._failure import causes_of, class_names
from .._tracing.positions import current_parent
from .._tracing.resource import current_resource, default_run_id
from .._tracing.scope import Scope, current_scope
from .._tracing.span import Span, random_id
from .limits import Budget
from .step import Step

_STEP_LIMIT_ERRORS = {
    "MaxTurnsExceeded",
    "GraphRecursionError",
    "ModelCallLimitExceededError",
    "ToolCallLimitExceededError",
}


def limit_reached_by(error: BaseException) -> str | None:
    """Names the limit, if this is a framework's exception for one."""
    for link in causes_of(error):
        names = class_names(link)
        if "UsageLimitExceeded" in names:
            return "tokens" if "tokens_limit" in str(link) else "cost" if "cost_limit" in str(link) else "steps"
        if names & _STEP_LIMIT_ERRORS:
            return "steps"
    return None


class AgentStep(Step):
    framework: str | None = None
    """For a framework's agent, a pattern for the scope names of other instrumentations of that framework."""

    def __init__(
        self,
        name: str | None,
        identity: Mapping[str, Any],
        attributes: Mapping[str, Any] | None = None,
        budget: Budget | None = None,
        trace_id: int | None = None,
    ) -> None:
        """`trace_id` is a framework's own id for the run. Agents with the same id are in one run."""
        self.name = name
        self.outer_scope = outer_scope = current_scope.get()
        self.outer = outer = outer_scope.agent if outer_scope else None
        self.top: AgentStep = outer.top if outer else self
        self.budgets: list[Budget] = (outer.budgets if outer else []) + ([budget] if budget else [])
        self.has_other_tool_spans = False
        self.stop: dict[str, str] = {}
        """Says that the agent paused or reached a limit. It is withdrawn if the agent goes on to call a model."""

        span = Span(f"invoke_agent {name or ''}".strip(), current_parent(outer_scope))
        if trace_id and not span.parent:
            span.trace_id = trace_id
        # Under the application's span, the trace may hold other runs too.
        shares_trace = span.parent and not outer_scope and not span.parent.is_gen_ai
        new_id = f"{trace_id or random_id(16):032x}" if shares_trace else None
        self.own_id: str | None = outer.own_id if outer else new_id
        # Steps repeat these attributes, so that a run which is open or was killed has them too.
        span.set_all({} if outer else attributes or {})
        span.attributes.update(outer.step_attributes if outer else {})
        span.set_all(_unless_trial({"gen_ai.agent.name": name, **identity}))
        span.set("runlight.run.id", self.own_id)
        self.step_attributes: dict[str, Any] = dict(span.attributes)
        if outer:
            span.outer_run_id = span.attributes.pop("runlight.run.id", None)
        span.set("gen_ai.operation.name", "invoke_agent")
        super().__init__(span, Scope(span, self, span.span_id))

    @property
    def run_id(self) -> str:
        return self.own_id or default_run_id(self.span.trace_id)

    def admit_call(self, *, is_step: bool) -> None:
        for budget in self.budgets:
            budget.admit_call(is_step)

    def admit_tool(self, name: str) -> None:
        for budget in self.budgets:
            budget.admit_tools([name])

    def record_call(self, is_step: bool, tokens: float, cost: float | None, tools: list[str]) -> None:
        if is_step and not self.top.framework:
            self.top.stop = {}
        for budget in self.budgets:
            budget.record(is_step, tokens, cost, tools)

    def stopped_by(self) -> Exception | None:
        return next((budget.stopped_by for budget in self.budgets if budget.stopped_by), None)

    def record_outcome(self, error: BaseException | None) -> None:
        if isinstance(error, ApprovalRefusedError):
            self.span.set("runlight.cancelled", True)
            return
        if error:
            self.stop = {}
            if limit := error.limit if isinstance(error, LimitError) else limit_reached_by(error):
                self.reach_limit(limit)
        self.span.set_all(self.stop)
        super().record_outcome(error)

    def reach_limit(self, limit: str) -> None:
        self.stop = {"runlight.limit.reached": limit, "runlight.run.ending": "limit"}


def _unless_trial(identity: dict[str, Any]) -> dict[str, Any]:
    """A trial is found again by what its runner put in the environment, so there that wins over the code."""
    given = current_resource().attributes
    is_trial = given.get("runlight.source") == "trial"
    return {key: value for key, value in identity.items() if not (is_trial and key in given)}
