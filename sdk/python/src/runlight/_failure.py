"""Describes a failure, whether a provider reported it or Python raised it."""

import asyncio
from dataclasses import dataclass

_MAX_CAUSES = 5


@dataclass
class Failure:
    type: str
    message: str
    status: int | None = None
    retry_after_ms: float | None = None


def causes_of(error: BaseException) -> list[BaseException]:
    chain = [error]
    while len(chain) < _MAX_CAUSES and chain[-1].__cause__:
        chain.append(chain[-1].__cause__)
    return chain


def failure_of(error: BaseException) -> Failure:
    """Includes the causes, because a wrapper such as "Connection error." says little by itself."""
    code, status = "", None
    messages: list[str] = []
    for link in causes_of(error):
        for value in (getattr(link, name, None) for name in ("code", "status", "status_code")):
            if isinstance(value, int) and 400 <= value < 600:
                status = value
            elif isinstance(value, str) and value.isidentifier():
                code = value
        if str(link) and not any(str(link) in message for message in messages):
            messages.append(str(link))
    name = type(error).__name__
    return Failure(f"{name} {code}".strip(), ": ".join(messages) or name, status)


def is_cancellation(error: BaseException) -> bool:
    return isinstance(error, asyncio.CancelledError | KeyboardInterrupt | GeneratorExit) or (
        type(error).__module__.startswith("trio") and type(error).__name__ == "Cancelled"
    )


def class_names(error: BaseException) -> set[str]:
    """Lets a framework's exception be recognised without importing the framework."""
    return {kind.__name__ for kind in type(error).__mro__}
