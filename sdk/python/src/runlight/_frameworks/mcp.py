"""An MCP server reports a tool's failure in an ordinary result, and most frameworks pass on only its text."""

from contextlib import nullcontext
from typing import Any

from .._patching import wrap
from .._safety import safely
from .steps import begin_tool, current_tool


def install(session: Any) -> None:
    wrap(session.ClientSession, "call_tool", _wrapper)


def _wrapper(original: Any) -> Any:
    async def call_tool(self: Any, name: str, arguments: Any = None, *args: Any, **kwargs: Any) -> Any:
        outer = current_tool()
        own = None if outer else begin_tool(name, arguments, None)
        with own or nullcontext():
            result = await original(self, name, arguments, *args, **kwargs)
            with safely:
                text = "\n".join(getattr(part, "text", "") for part in getattr(result, "content", ()))
                if own:
                    own.record_result(text)
                # A tool of the application may call several MCP tools, and recover from a failure of one.
                step = own or (outer if outer and outer.use.name.endswith(name) else None)
                if step and (getattr(result, "is_error", False) or getattr(result, "isError", False)):
                    step.fail(text)
            return result

    return call_tool
