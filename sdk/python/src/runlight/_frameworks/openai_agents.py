"""OpenAI Agents. Its own tracing is not used, because applications switch that off to keep their traces from OpenAI."""

import asyncio
from collections import deque
from typing import Any

from .._json import parsed
from .._patching import wrap
from .._safety import safely
from .._steps.approval import ApprovalRequest
from .._tracing.scope import Scope, current_scope, using
from .._tracing.span import random_id
from .steps import FrameworkAgent, begin_tool, current_tool

_FRAMEWORK = r"openai[_.-]agents"
# The approvals that another instrumentation reported. It may send nothing when this process resumes their run.
_left_to_others: deque[str] = deque(maxlen=10_000)


class _Run(FrameworkAgent):
    """The span of the starting agent covers the whole run. An agent that takes over by a handoff is its child."""

    def __init__(self, agents: Any, agent: Any, given: Any, options: dict[str, Any]) -> None:
        config, trace = options.get("run_config"), agents.get_current_trace()
        conversation = (
            (config.get("group_id") if isinstance(config, dict) else getattr(config, "group_id", None))
            or getattr(trace, "group_id", None)
            or getattr(options.get("session"), "session_id", None)
            or options.get("conversation_id")
        )
        # All calls in one `with trace(...)` are one run. That trace has no id while the framework's tracing is off.
        trace_id = vars(trace).setdefault("_runlight_trace_id", random_id(16)) if trace else None
        super().__init__(_FRAMEWORK, agent.name, conversation, trace_id=trace_id)
        self._own_scope = Scope(self.scope.span, self, self.scope.owner)
        self._successor: FrameworkAgent | None = None
        self._undecided: dict[str, ApprovalRequest] = {}
        if self.reports_approvals and hasattr(given, "get_interruptions"):
            with safely:
                self._undecided = {request.id: request for request in _approvals_in(given.get_interruptions())}

        if handler := (options.get("error_handlers") or {}).get("max_turns"):

            def at_limit(*args: Any, **kwargs: Any) -> Any:
                """With a handler, the run returns an answer in place of the exception."""
                self.reach_limit("steps")
                return handler(*args, **kwargs)

            options["error_handlers"] = {**options["error_handlers"], "max_turns": at_limit}

    def switch_to(self, name: str) -> None:
        """Hooks run in tasks of their own, so the scope that the whole run shares is changed in place."""
        if name == (self._successor or self).name:
            return
        if self._successor:
            self._successor.end()
        with using(self._own_scope):
            self._successor = None if name == self.name else FrameworkAgent(_FRAMEWORK, name)
        active = self._successor.scope if self._successor else self._own_scope
        self.scope.span, self.scope.agent = active.span, active.agent

    def read_result(self, result: Any) -> None:
        if getattr(result, "interruptions", None):
            self.pause()
            requests = _approvals_in(result.interruptions)
            if self.top.has_other_tool_spans:
                _left_to_others.extend(request.id for request in requests)
            else:
                self.approvals = requests

    def read_decision(self, call_id: str, is_approved: bool) -> None:
        request = self._undecided.pop(call_id, None)
        if request and not self.top.has_other_tool_spans and call_id not in _left_to_others:
            self.decide(request, is_approved=is_approved)

    def end_stream(self, result: Any, task: "asyncio.Task[Any]") -> None:
        """A streamed run keeps some of its exceptions for the reader of its events, so its task does not raise them."""
        error: BaseException | None = asyncio.CancelledError() if task.cancelled() else task.exception()
        with safely:
            result._check_errors()
            error = result._stored_exception or error
            self.read_result(result)
            if not error and result._cancel_mode != "none":
                error = asyncio.CancelledError()
        self.end(error)

    def record_outcome(self, error: BaseException | None) -> None:
        if self._successor:
            self._successor.end(error)
        super().record_outcome(error)


def _approvals_in(interruptions: list[Any]) -> list[ApprovalRequest]:
    """Shell commands and hosted tools get no approval step, as in Node.js."""
    calls = (item for item in interruptions if getattr(item.raw_item, "type", None) == "function_call")
    return [ApprovalRequest(item.call_id, item.name, item.call_id) for item in calls]


def install(agents: Any) -> None:
    base = agents.lifecycle.RunHooksBase

    def forward(name: str) -> Any:
        async def hook(self: Any, *args: Any, **kwargs: Any) -> None:
            # A resumed run skips `on_agent_start`.
            if name in ("on_agent_start", "on_llm_start", "on_tool_start"):
                with safely:
                    self.run.switch_to((kwargs.get("agent") or args[1]).name)
            await getattr(self.inner, name)(*args, **kwargs)

        return hook

    hooks_class = type("RunlightHooks", (base,), {name: forward(name) for name in dir(base) if name.startswith("on_")})

    def begin(agent: Any, given: Any, options: dict[str, Any]) -> _Run | None:
        with safely:
            run = _Run(agents, agent, given, options)
            inner = options.get("hooks") or base()
            if isinstance(inner, base):
                options["hooks"] = hooks = hooks_class()
                hooks.run, hooks.inner = run, inner
            return run
        return None

    def run_wrapper(original: Any) -> Any:
        async def run(self: Any, starting_agent: Any, input: Any, **options: Any) -> Any:
            if not (step := begin(starting_agent, input, options)):
                return await original(self, starting_agent, input, **options)
            with step:
                result = await original(self, starting_agent, input, **options)
                with safely:
                    step.read_result(result)
                return result

        return run

    def stream_wrapper(original: Any) -> Any:
        def run_streamed(self: Any, starting_agent: Any, input: Any, **options: Any) -> Any:
            if not (step := begin(starting_agent, input, options)):
                return original(self, starting_agent, input, **options)
            try:
                with using(step.scope):
                    result = original(self, starting_agent, input, **options)
            except BaseException as error:
                step.end(error)
                raise
            with safely:
                result.run_loop_task.add_done_callback(lambda task: step.end_stream(result, task))
            return result

        return run_streamed

    wrap(agents.run.AgentRunner, "run", run_wrapper)
    wrap(agents.run.AgentRunner, "run_streamed", stream_wrapper)
    wrap(agents.RunContextWrapper, "get_approval_status", _decision_wrapper)
    # These two are internal. Without them, the collector still finds the tool calls in the messages.
    wrap(agents.run_internal.tool_execution, "_invoke_function_tool_with_metadata", _tool_wrapper)
    wrap(agents.tool, "maybe_invoke_function_tool_failure_error_function", _failure_wrapper)


def _decision_wrapper(original: Any) -> Any:
    """Asking for a decision changes the run's state, so the SDK only listens when the framework asks."""

    def get_approval_status(self: Any, tool_name: str, call_id: str, *args: Any, **kwargs: Any) -> Any:
        is_approved = original(self, tool_name, call_id, *args, **kwargs)
        with safely:
            scope = current_scope.get()
            agent = scope.agent if scope and is_approved is not None else None
            while agent:
                if isinstance(agent, _Run):
                    agent.read_decision(call_id, is_approved)
                agent = agent.outer
        return is_approved

    return get_approval_status


def _tool_wrapper(original: Any) -> Any:
    async def invoke(**call: Any) -> Any:
        step = None
        with safely:
            step = begin_tool(call["function_tool"].name, call["arguments"], call["context"].tool_call_id)
        if not step:
            return await original(**call)
        with step:
            result = await original(**call)
            with safely:
                step.record_result(result.output)
                if result.is_sdk_generated_error:
                    step.fail(result.output)
            return result

    return invoke


def _failure_wrapper(original: Any) -> Any:
    """By default the framework hands a tool's exception to the model as text."""

    async def handle(**call: Any) -> Any:
        with safely:
            if step := current_tool():
                step.span.record_exception(call["error"])
                # The framework uses these words for a schema violation too.
                is_refused = str(call["error"]).startswith("Invalid JSON input for tool")
                if is_refused and isinstance(parsed(step.use.arguments or ""), dict):
                    step.span.set("runlight.tool.invalid_arguments", [""])
        return await original(**call)

    return handle
