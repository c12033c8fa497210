"""A fault in the SDK costs some telemetry and one warning. It never reaches the application."""

import logging
from types import TracebackType

_logger = logging.getLogger("runlight")
_warned: set[str] = set()


def warn(topic: str, message: str) -> None:
    """Warns once for each topic."""
    if topic not in _warned:
        _warned.add(topic)
        _logger.warning("runlight: %s", message)


class _Safely:
    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if not isinstance(error, Exception):
            return False
        while trace and trace.tb_next:
            trace = trace.tb_next
        # The error's message is left out, because it could quote content.
        place = f"{trace.tb_frame.f_code.co_filename}:{trace.tb_lineno}" if trace else ""
        warn("internal", f"a step was not fully recorded, because of a {type(error).__name__} at {place}")
        return True


safely = _Safely()
"""`with safely:` turns an exception into a warning."""
