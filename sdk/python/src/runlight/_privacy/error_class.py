"""Applies the collector's table of error wordings, for the two decisions that cannot wait for the collector.

`route` decides whether to try the next model, and with content off a phrase for the class replaces the message.
"""

import re
from typing import Any, Literal

from .._contract import CONTRACT
from .._failure import Failure

ErrorClass = Literal[
    "rate_limit",
    "quota_exhausted",
    "overloaded",
    "timeout",
    "connection",
    "server_error",
    "context_overflow",
    "bad_request",
    "content_filter",
    "auth",
    "model_not_found",
    "unknown",
]

_TABLE = CONTRACT["errors"]
_END_LENGTH = 2000
_HOUR_MS = 3_600_000
_STATED_STATUS = r"""(?:^|\b(?:code|status|http|error|exception)["'\\:= (]{1,6})([45]\d\d)(?![\w-]|[.,]\d)"""


def classify(failure: Failure) -> tuple[ErrorClass, bool]:
    """Returns the class, and whether the wording says that a retry cannot help."""
    kind, message = _normalize(failure.type), _normalize(failure.message)
    statuses = re.findall(_STATED_STATUS, message)[::-1] or [failure.status] * bool(failure.status)
    status = int(next(iter(statuses or re.findall(r"\b[45]\d\d\b", kind)), 0) or 0)
    general = _general_class(kind, message, status)
    wording: dict[str, Any] = next(
        (rule for rule in _TABLE["wordings"] if _applies(rule, f"{kind} {message}", general)), {}
    )
    found: ErrorClass = wording.get("class", general)
    if found == "rate_limit" and _wait_ms(failure, message) > _HOUR_MS:
        return "quota_exhausted", True
    return found, bool(wording.get("permanent")) or status == 501


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.ASCII)


def _applies(rule: dict[str, Any], text: str, general: str) -> bool:
    if (rule.get("weak") and general == "bad_request") or not _search(rule["pattern"], text):
        return False
    return bool(_search(rule.get("with", ""), text)) and not ("unless" in rule and _search(rule["unless"], text))


def _normalize(text: str) -> str:
    if len(text) > 2 * _END_LENGTH:
        text = f"{text[:_END_LENGTH]} {text[-_END_LENGTH:]}"
    for noise in _TABLE["noise"]:
        text = re.sub(noise, r"\1x", text, flags=re.ASCII)
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", text)
    return re.sub(r"(?:[\s_-]|\\n)+", " ", text).replace("’", "'").lower()


def _general_class(kind: str, message: str, status: int) -> str:
    fallback = "server_error" if status >= 500 else "bad_request" if status >= 400 else None
    by_status: str | None = _TABLE["statuses"].get(str(status), fallback)
    if by_status == "server_error":
        return _innermost_code(message) or by_status
    if by_status == "bad_request" and _innermost_code(kind) == "rate_limit":
        return "rate_limit"
    return by_status or _innermost_code(message) or _innermost_code(kind) or "unknown"


def _innermost_code(text: str) -> str | None:
    found = [(match.start(), name) for name, pattern in _TABLE["codes"] if (match := _search(pattern, text))]
    return max(found, key=lambda each: each[0])[1] if found else None


def _wait_ms(failure: Failure, message: str) -> float:
    if failure.retry_after_ms is not None:
        return failure.retry_after_ms
    stated = _search(r"\b(?:retry|try again) (?:in|after) (\d{1,9}) ?(s|h)", message)
    return int(stated[1]) * (_HOUR_MS if stated[2] == "h" else 1000) if stated else 0
