"""Keeps work that is submitted to a thread pool inside the run or tool that submitted it.

A pool does not pass context variables on. Only the SDK's own is passed here, so the application's behave as before.
"""

from typing import Any

from .._patching import wrap
from .scope import current_scope


def install(thread: Any) -> None:
    wrap(thread.ThreadPoolExecutor, "submit", _wrapper)


def _wrapper(original: Any) -> Any:
    def submit(self: Any, work: Any, /, *args: Any, **kwargs: Any) -> Any:
        scope = current_scope.get()
        # This subclass pickles its work, which fails for a closure.
        if not scope or any(kind.__name__ == "InterpreterPoolExecutor" for kind in type(self).__mro__):
            return original(self, work, *args, **kwargs)

        def in_scope() -> Any:
            token = current_scope.set(scope)
            try:
                return work(*args, **kwargs)
            finally:
                current_scope.reset(token)

        return original(self, in_scope)

    return submit
