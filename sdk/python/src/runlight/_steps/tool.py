"""`tool`, which records the calls of a function with their arguments and results."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, aclosing, contextmanager
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Literal, cast, overload

from .._errors import SchemaError
from .._tracing.scope import Scope, current_scope, using
from .approval import Approval, Decision
from .decorator import F, wrapper_for
from .step import traced_async_generator, traced_generator
from .tool_step import ToolStep, ToolUse, place_tool

Approve = Callable[[Any], bool | Decision | Awaitable[bool | Decision]]


@dataclass(frozen=True)
class _Options:
    effect: str | None
    approve: Approve | None
    parameters: Any
    returns: Any
    enforce: bool


class _Call:
    """One call, from the check of its arguments to its result."""

    def __init__(self, name: str, options: _Options, arguments: Any, call_id: str | None = None) -> None:
        self._options = options
        self._arguments = arguments
        self._issues = _issues_in(options.parameters, arguments)
        scope = current_scope.get()
        self._agent = scope.agent if scope else None
        # A framework that called this function has already begun a span for it.
        is_framework_call = scope and scope.tool and scope.tool.use.name == name and type(scope.tool) is not ToolStep
        self._framework_step = scope.tool if scope and is_framework_call else None
        found = self._framework_step.use if self._framework_step else place_tool(name, arguments, call_id)
        self._use = cast(ToolUse, found)
        self.result: Any = None

    def _approve(self) -> Approve | None:
        """Nobody is asked about a call that would be stopped anyway."""
        if not self._options.approve or (self._options.enforce and self._issues):
            return None
        try:
            if self._agent:
                self._agent.admit_tool(self._use.name)
        except Exception:
            return None
        return self._options.approve

    @contextmanager
    def _waiting(self) -> Iterator[Approval]:
        try:
            with Approval(self._use) as approval:
                yield approval
        except BaseException:
            if self._framework_step:
                self._framework_step.is_omitted = True
            else:
                self._use.release()
            raise

    def ask(self) -> None:
        if approve := self._approve():
            with self._waiting() as approval:
                answer = approve(self._arguments)
                if inspect.iscoroutine(answer):
                    answer.close()
                    raise TypeError(f'tool "{self._use.name}": an async approve needs an async tool')
                approval.decide(answer)

    async def ask_async(self) -> None:
        if approve := self._approve():
            with self._waiting() as approval:
                answer = approve(self._arguments)
                approval.decide(await answer if inspect.isawaitable(answer) else answer)

    @contextmanager
    def executing(self) -> Iterator[ToolStep]:
        with ExitStack() as stack:
            step = self._framework_step or stack.enter_context(ToolStep(self._use))
            step.span.set("runlight.tool.effect", self._options.effect)
            # A framework's span began before the approval, so there the tool would seem to have run without one.
            step.span.set(
                "runlight.tool.needs_approval", bool(self._options.approve and not self._framework_step) or None
            )
            if self._agent:
                self._agent.admit_tool(self._use.name)
            self._report(step, "arguments", self._issues)
            yield step
            step.record_result(self.result)
            self._report(step, "result", _issues_in(self._options.returns, self.result))

    @contextmanager
    def generating(self) -> Iterator["_Items"]:
        """The code that reads a generator is not part of the call, so the call's scope is left at once."""
        outer = current_scope.get()
        with self.executing() as step, using(outer):
            yield _Items(self, step.scope)

    def _report(self, step: ToolStep, subject: Literal["arguments", "result"], issues: dict[str, str]) -> None:
        if issues:
            step.span.set(f"runlight.tool.invalid_{subject}", list(issues))
            if self._options.enforce:
                raise SchemaError(self._use.name, subject, issues)


@dataclass
class _Items:
    """Takes the last item of a generator as the call's result."""

    call: _Call
    scope: Scope

    def on_item(self, item: object) -> None:
        self.call.result = item

    def end(self, error: BaseException | None = None) -> None:
        """The call ends its own step, after it has checked the result."""


def _issues_in(adapter: Any, value: Any) -> dict[str, str]:
    if adapter is None:
        return {}
    from pydantic import ValidationError

    try:
        adapter.validate_python(value)
    except ValidationError as error:
        return {".".join(map(str, issue["loc"])): issue["msg"] for issue in error.errors()}
    return {}


def _adapter_for(schema: Any) -> Any:
    if schema is None:
        return None
    from pydantic import TypeAdapter

    return TypeAdapter(schema)


@dataclass
class Tool:
    """What `tool` returns: a decorator, and a context manager for one call, in which you set `result`."""

    _name: str | None
    _options: _Options
    _arguments: Any = None
    _call_id: str | None = None
    result: Any = field(default=None, init=False)

    def _new_call(self) -> _Call:
        if not self._name:
            raise TypeError('tool needs a name when it is used in a `with` block: tool("refund")')
        self._call = _Call(self._name, self._options, self._arguments, self._call_id)
        return self._call

    def _begin(self) -> "Tool":
        self._executing = self._call.executing()
        self._executing.__enter__()
        return self

    def __enter__(self) -> "Tool":
        self._new_call().ask()
        return self._begin()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._call.result = self.result
        self._executing.__exit__(kind, error, trace)

    async def __aenter__(self) -> "Tool":
        await self._new_call().ask_async()
        return self._begin()

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.__exit__(kind, error, trace)

    def __call__(self, function: F) -> F:
        name, options = self._name or function.__name__, self._options
        signature = inspect.signature(function)

        def in_function(*args: Any, **kwargs: Any) -> Any:
            call = _Call(name, options, _named_arguments(signature, args, kwargs))
            call.ask()
            with call.executing():
                call.result = function(*args, **kwargs)
            return call.result

        async def in_coroutine(*args: Any, **kwargs: Any) -> Any:
            call = _Call(name, options, _named_arguments(signature, args, kwargs))
            await call.ask_async()
            with call.executing():
                call.result = await function(*args, **kwargs)
            return call.result

        def in_generator(*args: Any, **kwargs: Any) -> Any:
            call = _Call(name, options, _named_arguments(signature, args, kwargs))
            call.ask()
            with call.generating() as items:
                return (yield from traced_generator(lambda: items, function(*args, **kwargs)))

        async def in_async_generator(*args: Any, **kwargs: Any) -> Any:
            call = _Call(name, options, _named_arguments(signature, args, kwargs))
            await call.ask_async()
            with call.generating() as items:
                async with aclosing(traced_async_generator(lambda: items, function(*args, **kwargs))) as generator:
                    async for item in generator:
                        yield item

        return wrapper_for(function, in_function, in_coroutine, in_generator, in_async_generator)


def _named_arguments(signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """The arguments as a model would write them. A call that does not fit the signature is recorded too."""
    named = dict(zip(signature.parameters, args, strict=False)) | kwargs
    return {name: value for name, value in named.items() if name not in ("self", "cls")}


@overload
def tool(name: F, /) -> F: ...
@overload
def tool(
    name: str | None = None,
    /,
    *,
    effect: Literal["read", "write"] | None = None,
    approve: Approve | None = None,
    parameters: Any = None,
    returns: Any = None,
    enforce: bool = False,
    arguments: Any = None,
    call_id: str | None = None,
) -> Tool: ...
def tool(
    name: Any = None,
    /,
    *,
    effect: Literal["read", "write"] | None = None,
    approve: Approve | None = None,
    parameters: Any = None,
    returns: Any = None,
    enforce: bool = False,
    arguments: Any = None,
    call_id: str | None = None,
) -> Any:
    """Records each call of a function, or one block, as a tool call.

        @runlight.tool(effect="write", approve=ask_supervisor)
        def refund(order_id: str) -> str: ...

    `parameters` and `returns` are types that Pydantic can validate. `arguments` and `call_id` are for a `with` block.
    """
    if effect not in (None, "read", "write"):
        raise TypeError('tool: effect must be "read" or "write"')
    if approve is not None and not callable(approve):
        raise TypeError("tool: approve must be a function")
    options = _Options(effect, approve, _adapter_for(parameters), _adapter_for(returns), enforce)
    if callable(name):
        return Tool(None, options)(name)
    if name is not None and (not isinstance(name, str) or not name):
        raise TypeError('tool needs a function or a name: tool("refund")')
    return Tool(name, options, arguments, call_id)
