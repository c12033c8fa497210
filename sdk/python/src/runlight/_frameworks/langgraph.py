"""LangGraph's graphs, which include LangChain's `create_agent`, and LangChain's tools.

Callbacks are not used. They cannot set the context of the code that they report on, and they run for every node.
"""

import re
import sys
from typing import Any

from .._failure import class_names, is_cancellation
from .._patching import wrap
from .._safety import safely
from .._steps.step import traced_async_generator, traced_generator
from .._steps.tool_step import ToolUse
from .._tracing.scope import current_scope
from .langgraph_interrupts import Interrupts, add_interrupts, remember_pause, resume_thread
from .steps import FrameworkAgent, FrameworkTool, begin_tool

_FRAMEWORK = r"langchain|langgraph"
_DEFAULT_NAME = "LangGraph"
# The limit middleware and `create_react_agent` end a run with one of these in place of an answer, and raise nothing.
_LIMIT_ANSWER = re.compile(
    r"(?:Model|Tool|'[^']+' tool) call limits? (?:exceeded|reached):|Sorry, need more steps to process this request\.$"
)


class _Graph(FrameworkAgent):
    def __init__(self, graph: Any, config: Any) -> None:
        own = graph.config or {}
        configurable = {**own.get("configurable", {}), **((config or {}).get("configurable") or {})}
        name = graph.name if graph.name != _DEFAULT_NAME else None
        thread = configurable.get("thread_id")
        super().__init__(_FRAMEWORK, name or (config or {}).get("run_name") or own.get("run_name"), thread)
        self._thread = None if thread is None else str(thread)
        self._loop: Any = None
        self.interrupts: Interrupts = self.outer.interrupts if isinstance(self.outer, _Graph) else {}

    def read_start(self, loop: Any) -> None:
        self._loop = loop
        if self._thread and self.reports_approvals:
            resume_thread(self, self._thread, loop)

    def on_item(self, item: object) -> None:
        data = item[-1] if isinstance(item, tuple) and item else item
        if isinstance(data, dict) and "__interrupt__" in data:
            self.pause()
            with safely:
                add_interrupts(self.interrupts, data["__interrupt__"])

    def on_tool_pause(self, use: ToolUse, signal: BaseException) -> None:
        self.read_interrupt(signal, use)

    def read_interrupt(self, error: BaseException, caller: ToolUse | None = None) -> None:
        if "GraphInterrupt" in class_names(error):
            self.pause()
            add_interrupts(self.interrupts, error.args[0] if error.args else (), caller)

    def read_output(self, output: object) -> None:
        messages = output.get("messages") if isinstance(output, dict) else None
        answer = getattr(messages[-1], "content", None) if isinstance(messages, list) and messages else None
        if isinstance(answer, str) and _LIMIT_ANSWER.match(answer):
            self.reach_limit("steps")

    def record_outcome(self, error: BaseException | None) -> None:
        # A span can outlive its step, and must not keep the graph's state.
        loop, self._loop = self._loop, None
        interrupts = self.interrupts
        if self.top.has_other_tool_spans:
            # The collector reads the calls that the middleware holds back from the other instrumentation's spans.
            interrupts = {key: each for key, each in interrupts.items() if each[0].call_id or not each[0].tool}
        self.approvals = [request for requests in interrupts.values() for request in requests]
        with safely:
            # An application often stops reading a stream once it has seen the final answer.
            if error and is_cancellation(error) and loop and _is_finished(loop):
                error = None
        super().record_outcome(error)
        if loop and self._thread and self.is_paused and self.reports_approvals:
            remember_pause(self, self._thread, interrupts, loop)


def _is_finished(loop: Any) -> bool:
    """Whether every node of the current step has returned, and no other node is due."""
    if loop.status == "done":
        return True
    # A deferred node may be due because of an earlier step.
    if any(type(channel).__name__.endswith("AfterFinish") for channel in loop.channels.values()):
        return False
    unfinished = {*loop.trigger_to_nodes, "__pregel_tasks", "__error__", "__interrupt__"}
    written = [{channel for channel, _ in task.writes} for task in loop.tasks.values()]
    return bool(written) and all(channels and channels.isdisjoint(unfinished) for channels in written)


def install_graphs(pregel: Any) -> None:
    def wrapper_with(trace: Any) -> Any:
        def make(original: Any) -> Any:
            def stream(self: Any, *args: Any, **kwargs: Any) -> Any:
                def begin() -> _Graph | None:
                    with safely:
                        return _Graph(self, args[1] if len(args) > 1 else kwargs.get("config"))
                    return None

                return trace(begin, original(self, *args, **kwargs))

            return stream

        return make

    # `invoke`, `batch` and the event streams all call these two.
    wrap(pregel.Pregel, "stream", wrapper_with(traced_generator))
    wrap(pregel.Pregel, "astream", wrapper_with(traced_async_generator))
    # These are internal. Without them, decisions are missed, as are some pauses and a limit that raises nothing.
    loop = sys.modules["langgraph.pregel._loop"].PregelLoop
    wrap(loop, "_suppress_interrupt", _exit_wrapper)
    wrap(loop, "_first", _start_wrapper)


def _start_wrapper(original: Any) -> Any:
    def on_start(self: Any, *args: Any, **kwargs: Any) -> Any:
        with safely:
            if (scope := current_scope.get()) and isinstance(scope.agent, _Graph):
                scope.agent.read_start(self)
        return original(self, *args, **kwargs)

    return on_start


def _exit_wrapper(original: Any) -> Any:
    def on_exit(self: Any, kind: Any, error: BaseException | None, *rest: Any) -> Any:
        is_suppressed = original(self, kind, error, *rest)
        with safely:
            if (scope := current_scope.get()) and isinstance(scope.agent, _Graph):
                if error is None:
                    scope.agent.read_output(self.output)
                else:
                    scope.agent.read_interrupt(error)
        return is_suppressed

    return on_exit


def install_tools(tools: Any) -> None:
    def sync_wrapper(original: Any) -> Any:
        def run(self: Any, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
            if not (step := _begin_tool(self, tool_input, kwargs)):
                return original(self, tool_input, *args, **kwargs)
            with step:
                return _record(step, original(self, tool_input, *args, **kwargs))

        return run

    def async_wrapper(original: Any) -> Any:
        async def arun(self: Any, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
            if not (step := _begin_tool(self, tool_input, kwargs)):
                return await original(self, tool_input, *args, **kwargs)
            with step:
                return _record(step, await original(self, tool_input, *args, **kwargs))

        return arun

    wrap(tools.BaseTool, "run", sync_wrapper)
    wrap(tools.BaseTool, "arun", async_wrapper)


def _begin_tool(tool: Any, given: Any, options: dict[str, Any]) -> FrameworkTool | None:
    with safely:
        # The framework adds arguments that the model did not write, such as the graph's whole state.
        without_injected = getattr(tool, "_filter_injected_args", None)
        arguments = without_injected(given) if without_injected and isinstance(given, dict) else given
        return begin_tool(tool.name, arguments, options.get("tool_call_id"))
    return None


def _record(step: FrameworkTool, output: Any) -> Any:
    with safely:
        message = output
        if type(output).__name__ == "Command":
            # A command's update can hold the whole state. Only its last message answers the model.
            messages = output.update.get("messages") if isinstance(output.update, dict) else None
            message = messages[-1] if isinstance(messages, list) and messages else None
        is_message = hasattr(message, "tool_call_id")
        step.record_result(message.content if is_message else message)
        if is_message and message.status == "error":
            step.fail(message.content)
    return output
