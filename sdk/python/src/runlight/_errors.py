"""The exceptions that the helpers raise when they are asked to enforce a rule."""

from typing import Literal

LimitName = Literal["steps", "tokens", "cost", "duration"]


class LimitError(Exception):
    """A run with `enforce=True` reached one of its limits."""

    def __init__(self, agent: str, limit: LimitName, amount: float) -> None:
        super().__init__(agent, limit, amount)
        self.limit = limit

    def __str__(self) -> str:
        return 'Agent "{}" reached its limit on {} ({})'.format(*self.args)


class ToolNotAllowedError(Exception):
    """In a run with `enforce=True`, a tool outside `allowed_tools` was requested."""

    def __init__(self, agent: str, tool: str) -> None:
        super().__init__(agent, tool)
        self.tool = tool

    def __str__(self) -> str:
        return 'Agent "{}" is not allowed to call the tool "{}"'.format(*self.args)


class ApprovalRefusedError(Exception):
    """A tool's `approve` said no, so the tool did not run."""

    def __init__(self, tool: str, decider: str | None) -> None:
        super().__init__(tool, decider)
        self.tool = tool
        self.decider = decider

    def __str__(self) -> str:
        return f'The call of "{self.tool}" was refused' + (f" by {self.decider}" if self.decider else "")


class SchemaError(Exception):
    """A tool with `enforce=True` got arguments, or gave a result, that its schema rejects."""

    def __init__(self, tool: str, subject: Literal["arguments", "result"], issues: dict[str, str]) -> None:
        super().__init__(tool, subject, issues)
        self.tool = tool
        self.subject = subject
        self.paths = list(issues)

    def __str__(self) -> str:
        listed = (f"{path}: {message}" if path else message for path, message in self.args[2].items())
        return f'Invalid {self.subject} for "{self.tool}": {"; ".join(listed)}'
