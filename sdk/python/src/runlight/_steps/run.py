"""`run`, which makes everything that happens inside it one run of an agent."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, cast

from .._privacy.attributes import run_attributes
from .agent import AgentStep
from .decorator import F, wrapper_for
from .limits import Budget, Limits
from .step import traced_async_generator, traced_generator


class Run:
    """What `run` returns: a context manager, for `with` and `async with`, and a decorator."""

    def __init__(self, begin: Callable[[], AgentStep]) -> None:
        self._begin = begin
        self._step: AgentStep | None = None

    @property
    def id(self) -> str:
        """The run's id in Runlight, for `feedback` and links. A sub-agent has the id of the run that it is part of."""
        if not self._step:
            raise RuntimeError("a run has an id only once its `with` block has begun")
        return self._step.run_id

    def __enter__(self) -> "Run":
        self._step = self._begin().__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        step = cast(AgentStep, self._step)
        # Clients wrap, retry or swallow an exception from their transport, so the caller is told directly.
        stop = step.stopped_by() if error is None or isinstance(error, Exception) else None
        step.__exit__(kind, stop or error, trace)
        if stop and stop is not error:
            raise stop from None

    async def __aenter__(self) -> "Run":
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.__exit__(kind, error, trace)

    def __call__(self, function: F) -> F:
        async def in_coroutine(*args: Any, **kwargs: Any) -> Any:
            with copy.copy(self):
                return await function(*args, **kwargs)

        def in_function(*args: Any, **kwargs: Any) -> Any:
            with copy.copy(self):
                return function(*args, **kwargs)

        def in_generator(*args: Any, **kwargs: Any) -> Any:
            return (yield from traced_generator(self._begin, function(*args, **kwargs)))

        async def in_async_generator(*args: Any, **kwargs: Any) -> Any:
            generator = traced_async_generator(self._begin, function(*args, **kwargs))
            try:
                async for item in generator:
                    yield item
            finally:
                await generator.aclose()

        return wrapper_for(function, in_function, in_coroutine, in_generator, in_async_generator)


def run(
    agent: str,
    *,
    task_id: str | None = None,
    trial: int | None = None,
    user_id: str | None = None,
    conversation_id: str | None = None,
    release: str | None = None,
    attributes: Mapping[str, str | float | bool | None] | None = None,
    allowed_tools: Sequence[str] | None = None,
    limits: Limits | None = None,
    enforce: bool = False,
) -> Run:
    """Records a block or each call of a function as one run. A run inside another is a sub-agent.

        with runlight.run("support", limits=runlight.Limits(steps=20)) as run:
            answer(question)

    Without `enforce`, a run that passes a limit or uses a tool that is not allowed only gets a label.
    """
    if not isinstance(agent, str) or not agent:
        raise TypeError('run needs the name of an agent: run("support")')
    if limits is not None and not isinstance(limits, Limits):
        raise TypeError("run: limits must be a runlight.Limits")
    if attributes is not None and not isinstance(attributes, Mapping):
        raise TypeError('run: attributes must be a mapping, such as {"tenant.id": "acme"}')
    if isinstance(allowed_tools, str):
        raise TypeError("run: allowed_tools must be a list of names")
    tools = None if allowed_tools is None else list(allowed_tools)
    # An id is often a UUID or a number, whatever its annotation says.
    ids = {"gen_ai.conversation.id": conversation_id, "user.id": user_id, "runlight.task.id": task_id}
    identity: dict[str, Any] = {key: str(value) for key, value in ids.items() if value is not None}
    identity |= {"runlight.trial": trial, "runlight.release": release and str(release)}

    def begin() -> AgentStep:
        budget = Budget(agent, limits or Limits(), tools) if enforce else None
        step = AgentStep(agent, identity, run_attributes(attributes or {}), budget)
        step.span.set("runlight.allowed_tools", tools)
        step.span.set_all({f"runlight.limit.{name}": value for name, value in asdict(limits or Limits()).items()})
        return step

    return Run(begin)
