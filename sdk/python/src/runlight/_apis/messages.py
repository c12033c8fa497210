"""Messages in the shape of the GenAI conventions, which is how they travel on a span."""

from typing import Any

from .._privacy.text import base64_size

Json = dict[str, Any]


def present(**fields: Any) -> Json:
    """An object without the fields that are None."""
    return {name: value for name, value in fields.items() if value is not None}


def first(*values: Any) -> Any:
    """The first value that is not None. Unlike `or`, it keeps a count of zero."""
    for value in values:
        if value is not None:
            return value
    return None


def child(value: Any, name: str) -> Json:
    """The object in a field, or an empty one."""
    found = value.get(name) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def text(content: str, kind: str = "text") -> Json:
    return {"type": kind, "content": content}


def text_parts(content: str | None) -> list[Json]:
    return [text(content)] if content else []


def blob(modality: str, mime_type: str | None = None, data: str | None = None) -> Json:
    """Stands for an image, a sound or a file. The bytes themselves are never sent."""
    size = base64_size(data) if isinstance(data, str) else None
    return present(type="blob", modality=modality, mime_type=mime_type, size=size)


def media(modality: str, url: str | None) -> Json:
    """A link, or the bytes themselves as a `data:` URL. A link loses its query, where a signature would be."""
    if not url or not url.startswith("data:"):
        return present(type="uri", modality=modality, uri=url and url.partition("?")[0])
    head, _, data = url.removeprefix("data:").partition(",")
    return blob(modality, head.partition(";")[0], data)


def tool_call(call_id: str | None, name: str | None, arguments: Any) -> Json:
    return present(type="tool_call", id=call_id or "", name=name or "", arguments=arguments)


def tool_result(call_id: str | None, parts: list[Json], failed: object = False) -> Json:
    is_text = all(part["type"] == "text" for part in parts)
    response = "\n".join(part["content"] for part in parts) if is_text else parts
    return present(type="tool_call_response", id=call_id or "", response=response, is_error=True if failed else None)


def server_call(name: str) -> Json:
    """Something that the provider did by itself, such as a web search. Only its kind is kept."""
    return {"type": "server_tool_call", "name": name}


def definition(kind: str | None, name: str | None, tool: Json, parameters: Any = None) -> Json:
    parameters = first(parameters, tool.get("parameters"))
    return present(type=kind, name=name or kind, description=tool.get("description"), parameters=parameters)
