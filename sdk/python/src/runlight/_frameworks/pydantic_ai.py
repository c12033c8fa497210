"""Pydantic AI. Its own instrumentation is left to the application, which may be sending it somewhere else."""

import asyncio
import inspect
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from .._failure import class_names
from .._patching import wrap
from .._safety import safely
from .._steps.approval import ApprovalRequest
from .steps import FrameworkAgent, begin_tool

_FRAMEWORK = r"pydantic[_-]ai"


class _Run(FrameworkAgent):
    def __init__(self, agent: Any, options: dict[str, Any]) -> None:
        given = options.get("conversation_id") or getattr(options.get("conversation"), "conversation_id", None)
        history = options.get("message_history") or ()
        earlier = next(filter(None, (getattr(each, "conversation_id", None) for each in reversed(history))), None)
        super().__init__(_FRAMEWORK, agent.name, None if given == "new" else given or earlier, options.get("user_id"))

    def read_start(self, run: Any) -> None:
        """The framework makes up an id for a new conversation, which later turns inherit with its messages."""
        conversation = getattr(run, "conversation_id", None)
        if not self.outer and "gen_ai.conversation.id" not in self.step_attributes and conversation:
            self.span.set("gen_ai.conversation.id", conversation)
            self.step_attributes["gen_ai.conversation.id"] = self.span.attributes["gen_ai.conversation.id"]

    def read_decisions(self, run: Any, results: Any) -> None:
        parts = (part for message in run.all_messages() for part in message.parts)
        tools = {part.tool_call_id: part.tool_name for part in parts if part.part_kind == "tool-call"}
        for call_id, answer in results.approvals.items():
            self.decide(
                ApprovalRequest(call_id, tools.get(call_id), call_id),
                is_approved=answer is True or type(answer).__name__ == "ToolApproved",
                decider=getattr(results, "answered_by", {}).get(call_id),
            )

    def read_result(self, run: Any) -> None:
        if run.result is None:
            self.span.set("runlight.cancelled", True)
        elif type(run.result.output).__name__ == "DeferredToolRequests":
            self.pause()
            calls = run.result.output.approvals
            self.approvals = [ApprovalRequest(call.tool_call_id, call.tool_name, call.tool_call_id) for call in calls]

    def record_outcome(self, error: BaseException | None) -> None:
        names = class_names(error) if error else set()
        super().record_outcome(
            asyncio.CancelledError() if "RunCancelled" in names and "TimeoutError" not in names else error
        )


def install(pydantic_ai: Any) -> None:
    capabilities: list[Any] = []

    def wrapper(original: Any) -> Any:
        def iterate(self: Any, *args: Any, **options: Any) -> Any:
            with safely:
                # The framework names an agent after the variable that holds it, in the frame above this one.
                if options.get("infer_name", True) and self.name is None:
                    self._infer_name(inspect.currentframe())
                    options["infer_name"] = False
                if capabilities:
                    options["capabilities"] = [*(options.get("capabilities") or ()), *capabilities]
            return _traced(self, options, original(self, *args, **options))

        return iterate

    # `run`, `run_sync` and the streams all call this one.
    wrap(pydantic_ai.Agent, "iter", wrapper)
    capabilities.append(_tool_capability(pydantic_ai.capabilities.abstract))


@asynccontextmanager
async def _traced(agent: Any, options: dict[str, Any], manager: Any) -> AsyncIterator[Any]:
    step = None
    with safely:
        step = _Run(agent, options)
    if not step:
        async with manager as run:
            yield run
        return
    with step:
        async with manager as run:
            with safely:
                step.read_start(run)
                if results := options.get("deferred_tool_results"):
                    step.read_decisions(run, results)
            yield run
        with safely:
            step.read_result(run)


def _tool_capability(abstract: Any) -> Any:
    async def wrap_tool_execute(self: Any, ctx: Any, *, call: Any, args: Any, handler: Any, **rest: Any) -> Any:
        if not (step := begin_tool(call.tool_name, call.args, call.tool_call_id)):
            return await handler(args)
        with step:
            result = await handler(args)
            step.record_result(result.return_value if type(result).__name__ == "ToolReturn" else result)
            return result

    async def on_tool_validate_error(self: Any, ctx: Any, *, call: Any, error: Any, **rest: Any) -> Any:
        if step := begin_tool(call.tool_name, call.args, call.tool_call_id):
            with safely:
                issues = error.errors() if hasattr(error, "errors") else [{"loc": ()}]
                step.span.set("runlight.tool.invalid_arguments", [".".join(map(str, each["loc"])) for each in issues])
            step.end(error)
        raise error

    members = {
        "wrap_tool_execute": wrap_tool_execute,
        "on_tool_validate_error": on_tool_validate_error,
        # Durable engines refuse a capability that is added at run time, unless it declares this.
        "durable_traits": lambda self: abstract.DurableTraits(safe_at_runtime=True),
    }
    return type("RunlightTools", (abstract.AbstractCapability,), members)()
