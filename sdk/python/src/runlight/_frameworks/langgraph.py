"""LangGraph's graphs, which include LangChain's `create_agent`, and LangChain's tools.

Callbacks are not used. They cannot set the context of the code that they report on, and they run for every node.
"""

import re
import sys
from typing import Any

from .._failure import class_names
from .._patching import wrap
from .._safety import safely
from .._steps.step import traced_async_generator, traced_generator
from .._tracing.scope import current_scope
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

    def on_item(self, item: object) -> None:
        data = item[-1] if isinstance(item, tuple) and item else item
        if isinstance(data, dict) and "__interrupt__" in data:
            self.pause()

    def read_output(self, output: object) -> None:
        messages = output.get("messages") if isinstance(output, dict) else None
        answer = getattr(messages[-1], "content", None) if isinstance(messages, list) and messages else None
        if isinstance(answer, str) and _LIMIT_ANSWER.match(answer):
            self.reach_limit("steps")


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
    # This is internal. Without it, a pause is missed in some stream modes, and so is a limit that raises nothing.
    wrap(sys.modules["langgraph.pregel._loop"].PregelLoop, "_suppress_interrupt", _exit_wrapper)


def _exit_wrapper(original: Any) -> Any:
    def on_exit(self: Any, kind: Any, error: BaseException | None, *rest: Any) -> Any:
        is_suppressed = original(self, kind, error, *rest)
        with safely:
            if (scope := current_scope.get()) and isinstance(scope.agent, _Graph):
                if error is None:
                    scope.agent.read_output(self.output)
                elif "GraphInterrupt" in class_names(error):
                    scope.agent.pause()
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
