"""The span of an agent, a tool or a route, which ends once: when its work ends, or when the process exits."""

from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, Protocol, TypeVar

from .._failure import is_cancellation
from .._safety import safely
from .._tracing.lifecycle import open_work
from .._tracing.scope import Scope, current_scope, using
from .._tracing.span import Span

T = TypeVar("T")
StepT = TypeVar("StepT", bound="Step")


class Step:
    """As a context manager, a step is the current scope for the block, and ends with it."""

    def __init__(self, span: Span, scope: Scope) -> None:
        self.span = span
        self.scope = scope
        open_work[self] = None

    def __enter__(self: StepT) -> StepT:
        self._using = using(self.scope)
        self._using.__enter__()
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._using.__exit__()
        self.end(error)

    def end(self, error: BaseException | None = None) -> None:
        if open_work.pop(self, False) is False:
            return
        if isinstance(error, SystemExit) and not error.code:
            error = None
        with safely:
            self.record_outcome(error)
        with safely:
            self.export()

    def record_outcome(self, error: BaseException | None) -> None:
        if error and is_cancellation(error):
            self.span.set("runlight.cancelled", True)
        elif error:
            self.span.record_exception(error)

    def export(self) -> None:
        self.span.end()

    def on_item(self, item: object) -> None:
        """Called with each item, if the step's work is a generator."""

    def expire(self) -> None:
        pass

    def interrupt(self, crash: BaseException | None) -> None:
        self.end(crash or GeneratorExit())


class GeneratorStep(Protocol):
    scope: Scope

    def on_item(self, item: object) -> None: ...

    def end(self, error: BaseException | None = None) -> None: ...


class _GeneratorScope:
    """Holds a generator's scope while it is suspended, which may be inside a block that it has opened."""

    def __init__(self, step: GeneratorStep | None) -> None:
        self._other = step.scope if step else current_scope.get()

    def __enter__(self) -> None:
        entered, self._other = self._other, current_scope.get()
        current_scope.set(entered)

    def __exit__(self, *exception: object) -> None:
        self.__enter__()


def traced_generator(
    begin: Callable[[], GeneratorStep | None], generator: Generator[T, Any, Any]
) -> Generator[T, Any, Any]:
    """Runs a generator as a step. The code that reads the generator is not part of the step."""
    if not (step := begin()):
        return (yield from generator)
    scope = _GeneratorScope(step)
    resume: Any = generator.send
    value = None
    try:
        while True:
            with scope:
                item = resume(value)
            step.on_item(item)
            try:
                resume, value = generator.send, (yield item)
            except GeneratorExit:
                with scope:
                    generator.close()
                raise
            except BaseException as thrown:
                resume, value = generator.throw, thrown
    except StopIteration as stop:
        step.end()
        return stop.value
    except BaseException as error:
        step.end(error)
        raise


async def traced_async_generator(
    begin: Callable[[], GeneratorStep | None], generator: AsyncGenerator[T, Any]
) -> AsyncGenerator[T, Any]:
    step = begin()
    scope = _GeneratorScope(step)
    resume: Any = generator.asend
    value = None
    failure: BaseException | None = None
    try:
        while True:
            with scope:
                item = await resume(value)
            if step:
                step.on_item(item)
            try:
                resume, value = generator.asend, (yield item)
            except GeneratorExit:
                with scope:
                    await generator.aclose()
                raise
            except BaseException as thrown:
                resume, value = generator.athrow, thrown
    except StopAsyncIteration:
        pass
    except BaseException as error:
        failure = error
        raise
    finally:
        if step:
            step.end(failure)
