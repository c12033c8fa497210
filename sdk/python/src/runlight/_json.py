"""JSON as the Node SDK writes it, and JSON values for the objects that an application holds."""

import base64
import dataclasses
import datetime
import enum
import json
import math
from collections.abc import Callable, Mapping
from typing import Any

MAX_DEPTH = 200

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_sorted_dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


def parsed(text: str) -> Any:
    """The object or array that a text holds, or else the text."""
    if text.lstrip()[:1] not in ("{", "["):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def canonical(value: Any) -> str:
    """The same text for the same value, whether it comes as JSON text or parsed, in any order of keys."""
    value = parsed(value) if isinstance(value, str) else value
    return value if isinstance(value, str) else _sorted_dumps(value)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _as_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def to_json_value(value: Any, on_bytes: Callable[[bytes], str] = _as_base64, ancestors: tuple[int, ...] = ()) -> Any:
    """Converts models, data classes, rows, dates, sets and bytes. Any other object becomes its `str`."""
    if isinstance(value, enum.Enum):
        value = value.value
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return on_bytes(bytes(value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if id(value) in ancestors:
        return "[circular]"
    if len(ancestors) >= MAX_DEPTH:
        raise ValueError(f"A value is nested more than {MAX_DEPTH} levels deep")

    inside = (*ancestors, id(value))
    if isinstance(value, list | tuple | set | frozenset):
        items = [to_json_value(item, on_bytes, inside) for item in value]
        return sorted(items, key=dumps) if isinstance(value, set | frozenset) else items
    fields = _fields_of(value)
    if fields is None:
        return str(value)
    return {str(key): to_json_value(item, on_bytes, inside) for key, item in fields.items()}


def _fields_of(value: Any) -> Mapping[Any, Any] | None:
    kind = type(value)
    if isinstance(value, Mapping):
        return value
    if isinstance(value, BaseException):
        return {"error": str(value)}
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind) if field.repr}
    if hasattr(kind, "model_dump"):
        dumped = value.model_dump()
        return dumped if isinstance(dumped, Mapping) else {"root": dumped}
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        return dict(value)
    # The default text of an object is its address, which says nothing and differs between equal objects.
    if "object at 0x" in str(value):
        return {key: item for key, item in getattr(value, "__dict__", {}).items() if not key.startswith("_")}
    return None
