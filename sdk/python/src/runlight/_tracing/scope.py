"""The SDK's context inside a run, a tool or a route.

It is kept apart from OpenTelemetry's context, or the application's spans would get a parent that their backend never
receives.
"""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .span import Span

if TYPE_CHECKING:
    from .._loops.loop import Loop
    from .._steps.agent import AgentStep
    from .._steps.tool_step import ToolStep


@dataclass(eq=False)
class Scope:
    span: Span
    agent: "AgentStep | None"
    owner: int
    """The span id of the nearest agent or tool, or 0. A call can join only a loop that has the same owner."""
    tool: "ToolStep | None" = None
    """Set if `span` is a tool's."""
    is_pending_route: bool = False
    """A route outside any run joins the loop of its first call, which is then `loop`."""
    loop: "Loop | None" = None


current_scope: ContextVar[Scope | None] = ContextVar("runlight_scope", default=None)


def step_attributes(scope: Scope | None) -> dict[str, Any]:
    return scope.agent.step_attributes if scope and scope.agent else {}


class using:
    """Makes a scope the current one for a block. The block may end in another context than it began in."""

    def __init__(self, scope: Scope | None) -> None:
        self._scope = scope

    def __enter__(self) -> None:
        self._outer = current_scope.get()
        current_scope.set(self._scope)

    def __exit__(self, *exception: object) -> None:
        if current_scope.get() is self._scope:
            current_scope.set(self._outer)
