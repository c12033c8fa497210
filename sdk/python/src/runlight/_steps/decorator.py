"""What `run` and `tool` share as decorators."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
_Wrapper = Callable[..., Any]


def wrapper_for(
    function: F, in_function: _Wrapper, in_coroutine: _Wrapper, in_generator: _Wrapper, in_async_generator: _Wrapper
) -> F:
    """Chooses the wrapper of the function's own kind, because frameworks inspect it to decide how to call it."""
    wrapper = in_function
    if inspect.iscoroutinefunction(function):
        wrapper = in_coroutine
    elif inspect.isgeneratorfunction(function):
        wrapper = in_generator
    elif inspect.isasyncgenfunction(function):
        wrapper = in_async_generator
    return cast(F, functools.wraps(function)(wrapper))
