"""The agents and tools of a framework. Unlike `run` and `tool`, they pause, and others may report them too."""

from .._failure import class_names, is_cancellation
from .._safety import safely
from .._settings import settings
from .._steps.agent import AgentStep
from .._steps.approval import ApprovalRequest
from .._steps.tool_step import ToolStep, ToolUse, place_tool
from .._tracing.scope import current_scope

_PAUSE_SIGNALS = {"GraphInterrupt", "GraphDrained", "ApprovalRequired", "CallDeferred"}
# LangGraph raises the first to move to another agent, and Pydantic AI the second to replace a tool's result.
_OTHER_SIGNALS = {"ParentCommand", "SkipToolExecution"}


class FrameworkAgent(AgentStep):
    def __init__(
        self,
        framework: str,
        name: str | None,
        conversation_id: object = None,
        user_id: object = None,
        trace_id: int | None = None,
    ) -> None:
        self.framework = framework
        self.approvals: list[ApprovalRequest] = []
        """What the agent waits for, if it ends with a pause."""
        outer_scope = current_scope.get()
        known = outer_scope.agent.step_attributes if outer_scope and outer_scope.agent else {}
        ids = {"gen_ai.conversation.id": conversation_id, "user.id": user_id}
        identity = {key: str(value) for key, value in ids.items() if value is not None and key not in known}
        super().__init__(name, identity, trace_id=trace_id)
        # A nameless graph, or an agent inside a `run` of the same name, is no second agent.
        outer = self.outer
        is_same = outer and (name is None or (name == outer.name and not outer.framework))
        self.is_merged = bool(is_same and outer_scope and not outer_scope.tool)
        if outer_scope and self.is_merged:
            self.scope.span, self.scope.owner = outer_scope.span, outer_scope.owner
        if not self.top.framework:
            self.top.span.set_all({key: identity[key] for key in identity.keys() - self.top.span.attributes.keys()})

    def pause(self) -> None:
        """The collector joins the resumption to this run, by the open tool call or by the conversation."""
        self.stop = {"runlight.run.ending": "waiting"}

    def on_tool_pause(self, use: ToolUse, signal: BaseException) -> None:
        """Called when one of the agent's tools raises in order to pause."""

    def decide(self, request: ApprovalRequest, *, is_approved: bool, decider: str | None = None) -> None:
        """If the approval is pending in another trace, the collector joins the two by its id."""
        if self.reports_approvals:
            span = request.new_span("approved" if is_approved else "refused", self.scope.span, self.step_attributes)
            span.set("runlight.approval.decider", decider)
            span.end()

    @property
    def reports_approvals(self) -> bool:
        """The pause of a sub-agent either stops the agent above it too, or is handled by the tool that called it."""
        return not (self.outer and self.outer.framework)

    @property
    def is_paused(self) -> bool:
        return self.stop.get("runlight.run.ending") == "waiting"

    def record_outcome(self, error: BaseException | None) -> None:
        names = class_names(error) if error else set()
        if names & _PAUSE_SIGNALS:
            self.pause()
        # An application often stops reading a stream once it has seen the pause.
        if names & (_PAUSE_SIGNALS | _OTHER_SIGNALS) or (error and is_cancellation(error) and self.stop):
            error = None
        super().record_outcome(error)
        if self.is_paused and self.approvals and self.reports_approvals:
            for request in self.approvals:
                request.new_span("pending", self.scope.span, self.step_attributes).end()
            # The approvals make the run wait. Unlike a declared ending, they stop doing so once they are decided.
            del self.span.attributes["runlight.run.ending"]
        if self.is_paused and self.outer_scope and self.outer_scope.tool:
            self.outer_scope.tool.is_omitted = bool(self.outer and self.outer.framework)
        elif self.outer and not self.outer.framework and (self.is_paused or self.is_merged):
            self.outer.stop = self.stop

    def export(self) -> None:
        if not self.is_merged:
            self.span.end()


class FrameworkTool(ToolStep):
    def __enter__(self) -> "FrameworkTool":
        """Raises before the tool runs, if an enforcing run has stopped or does not allow it."""
        try:
            if self.scope.agent:
                self.scope.agent.admit_tool(self.use.name)
        except Exception as stop:
            self.end(stop)
            raise
        return super().__enter__()

    def record_outcome(self, error: BaseException | None) -> None:
        names = class_names(error) if error else set()
        agent = self.scope.agent
        if error and names & _PAUSE_SIGNALS and isinstance(agent, FrameworkAgent):
            with safely:
                agent.on_tool_pause(self.use, error)
        # A tool that pauses is called again when the run resumes, and only that call counts.
        if names & _PAUSE_SIGNALS or (agent and agent.top.has_other_tool_spans):
            self.is_omitted = True
        elif not names & _OTHER_SIGNALS:
            super().record_outcome(error)


def begin_tool(name: str, arguments: object, call_id: str | None) -> FrameworkTool | None:
    if not settings().disabled:
        with safely:
            use = place_tool(name, arguments, call_id, is_optional=True)
            return FrameworkTool(use) if use else None
    return None


def current_tool() -> ToolStep | None:
    scope = current_scope.get()
    return scope.tool if scope else None
