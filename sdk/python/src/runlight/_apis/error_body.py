"""Reads the error objects of all providers, which differ only in where they put the code."""

from typing import Any

from .._failure import Failure
from .._json import dumps, parsed
from .messages import child, first


def error_in(payload: Any) -> Failure:
    outer = payload[0] if isinstance(payload, list) and payload else payload
    error = first(outer.get("error") if isinstance(outer, dict) else None, outer, "")
    if not isinstance(error, dict):
        return Failure("", str(error))
    words = (error.get(name) for name in ("code", "status", "type"))
    kind = next((word for word in words if isinstance(word, str) and word != "error" and word[:1].isalpha()), "")
    # Gemini names the exhausted quota only in `details`, and OpenRouter quotes the provider only in `metadata.raw`.
    content = (
        first(error.get("message"), error.get("detail")),
        error.get("details"),
        child(error, "metadata").get("raw"),
    )
    message = " ".join(item if isinstance(item, str) else dumps(item) for item in content if item)
    code = str(error.get("code"))
    return Failure(kind, message, int(code) if code.isdecimal() and 400 <= int(code) < 600 else None)


def error_in_text(body: str) -> Failure:
    failure = error_in(parsed(body))
    failure.message = failure.message or body
    return failure
