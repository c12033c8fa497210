"""Turns messages and tool definitions into attribute values. With content off they keep their shape and names."""

from collections.abc import Callable
from typing import Any

from .._apis.messages import Json
from .._json import dumps, map_strings
from .._settings import options, settings
from .lists import scrubbed_list
from .text import fingerprint, redacted, redacted_value, scrub

_CONTENT_FIELDS = ("content", "arguments", "response", "uri")


def sanitize_messages(items: list[Json] | None) -> str | None:
    """Takes messages, or the parts of system instructions."""
    if not items:
        return None
    if not settings().content:
        return dumps([_transform(item, lambda value: value and fingerprint(value)) for item in items])
    if options.redact:
        items = [_transform(item, redacted_value) for item in items]
    if whole := scrubbed_list(items):
        return whole
    text, limit = dumps(items), settings().max_length
    if len(text) > limit:
        # Cutting the longest texts keeps the JSON whole, and with it the newest messages.
        share = max(limit // len(items) // 2, 100)
        text = dumps(map_strings(items, lambda each: each if len(each) <= share else f"{scrub(each)[:share]}… [cut]"))
    return scrub(text)


def sanitize_tools(tools: list[Json] | None) -> str | None:
    if not tools:
        return None
    if not settings().content:
        return dumps([{"type": tool.get("type"), "name": tool.get("name")} for tool in tools])
    described = _redact_descriptions(tools) if options.redact else tools
    return scrubbed_list(described) or scrub(dumps(described))


def _transform(item: Json, change: Callable[[Any], Any]) -> Json:
    if "parts" not in item:
        return {key: change(value) if key in _CONTENT_FIELDS else value for key, value in item.items()}
    message = {**item, "parts": [_transform(part, change) for part in item["parts"]]}
    # A speaker's name can be a person's.
    if item.get("role") == "user" and "name" in item:
        message["name"] = change(item["name"])
    return message


def _redact_descriptions(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _redact_descriptions(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_redact_descriptions(item) for item in value]
    return redacted(value) if key == "description" and isinstance(value, str) else value
