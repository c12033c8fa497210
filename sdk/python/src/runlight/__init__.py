"""Runlight's Python SDK. `import runlight.auto` traces model calls, and these helpers record the rest of a run."""

from ._errors import ApprovalRefusedError, LimitError, SchemaError, ToolNotAllowedError
from ._privacy.error_class import ErrorClass
from ._settings import configure, refuse_replay
from ._steps.approval import Decision
from ._steps.feedback import feedback
from ._steps.limits import Limits
from ._steps.route import route
from ._steps.run import Run, run
from ._steps.state import Difference
from ._steps.tool import Tool, tool
from ._steps.verify import Verification, verify
from ._tracing.bridge import span_processor
from ._tracing.lifecycle import flush

__all__ = [
    "ApprovalRefusedError",
    "Decision",
    "Difference",
    "ErrorClass",
    "LimitError",
    "Limits",
    "Run",
    "SchemaError",
    "Tool",
    "ToolNotAllowedError",
    "Verification",
    "configure",
    "feedback",
    "flush",
    "route",
    "run",
    "span_processor",
    "tool",
    "verify",
]

refuse_replay()
