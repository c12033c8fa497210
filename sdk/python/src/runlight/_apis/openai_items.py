"""The items and tools of OpenAI's Responses API. New kinds come often, so each is read by its shape if it can be."""

import re
from typing import Any

from .._json import map_strings
from .messages import Json, child, definition, first, media, present, server_call, text, tool_call, tool_result
from .openai_parts import parts_of

# The provider runs these, although they have a call id and do not say who runs them.
_HOSTED = ("program", "clock_call")
# These change the model's settings or point to a stored item, and say nothing themselves.
_SILENT = ("item_reference", "additional_tools", "configuration_update", "compaction_trigger")
_WITH_ARGUMENTS = ("function_call", "custom_tool_call", "tool_search_call")
# The fields of any other call that do not say what to do. Two equal calls differ in them.
_ENVELOPE = ("type", "id", "call_id", "status", "created_by")
_CONTENT_TYPE = re.compile(r"input_\w+|(?:output_)?text|computer_screenshot")


def _kind(item: Json) -> str:
    return item.get("type") or ("message" if item.get("role") else "item_reference")


def _is_hosted(item: Json) -> bool:
    in_container = str(child(item, "environment").get("type")).startswith("container")
    return item.get("execution") == "server" or _kind(item) in _HOSTED or in_container


def is_call(item: Json) -> bool:
    """Whether the application has to carry this item out."""
    kind = _kind(item)
    return kind == "function_call" or (bool(item.get("call_id")) and kind.endswith("_call") and not _is_hosted(item))


def messages_of(items: list[Json]) -> list[Json]:
    """The API lists an assistant's turn as separate items, and the conventions want one message."""
    messages: list[Json] = []
    hosted = set()
    for item in items:
        kind, call_id = _kind(item), item.get("call_id")
        if kind in _SILENT:
            continue
        if call_id and _is_hosted(item):
            hosted.add(call_id)
        is_result = kind.endswith("_output") and not _is_hosted(item) and call_id not in hosted
        role = item.get("role") or ("tool" if is_result else "assistant")
        parts = [_result_of(item)] if is_result else _parts_of_item(item)
        if role == "assistant" and messages and messages[-1]["role"] == role:
            messages[-1]["parts"] += parts
        else:
            messages.append({"role": "system" if role == "developer" else role, "parts": parts})
    return messages


def output_of(items: list[Json]) -> list[Json]:
    """The parts of a reply. A call whose result is in the same reply was run by the provider, whatever its kind."""
    answered = {item.get("call_id") for item in items if _kind(item).endswith("_output")} - {None}
    each = ([server_call(_kind(item))] if item.get("call_id") in answered else _parts_of_item(item) for item in items)
    return [part for parts in each for part in parts]


def _parts_of_item(item: Json) -> list[Json]:
    kind, content = item.get("type") or "message", item.get("content")
    if kind == "message":
        return parts_of(content)
    if kind != "reasoning":
        return [call_of(item) if is_call(item) else server_call(kind)]
    # Servers of open models give the reasoning itself, and no summary.
    pieces = item.get("summary") or (content if isinstance(content, list) else [])
    return [text(piece.get("text") or "", kind) for piece in pieces]


def call_of(item: Json) -> Json:
    kind = _kind(item)
    if kind in _WITH_ARGUMENTS:
        arguments = first(item.get("arguments"), item.get("input"), "")
    else:
        arguments = {key: value for key, value in item.items() if key not in _ENVELOPE}
    call = tool_call(item.get("call_id"), item.get("name") or kind.removesuffix("_call"), arguments)
    return call | present(namespace=item.get("namespace"), item_type=None if kind == "function_call" else kind)


def _result_of(item: Json) -> Json:
    # The result of a local shell call has the call's id as its own.
    call_id, output = item.get("call_id") or item.get("id"), item.get("output")
    if isinstance(output, str):
        return tool_result(call_id, parts_of(output), item.get("status") == "failed")
    entries = output if isinstance(output, list) else [output] if output else []
    outcomes = [outcome for entry in entries if (outcome := child(entry, "outcome"))]
    failed = item.get("status") == "failed" or any(outcome.get("exit_code") != 0 for outcome in outcomes)
    if item.get("tools") is not None:
        # A tool search may return a server's entry with its credentials, so only the names are kept.
        response = [tool["name"] for tool in definitions_of(tools_in(item))]
    elif all(isinstance(entry, dict) and _CONTENT_TYPE.fullmatch(str(entry.get("type"))) for entry in entries):
        return tool_result(call_id, parts_of(entries), failed)
    else:
        response = map_strings(output, _without_media)
    return tool_result(call_id, [], failed) | {"response": response}


def _without_media(value: str) -> Any:
    return media("file", value) if re.match(r"data:[^,\s]+;base64,", value) else value


def tools_in(item: Json) -> list[Json]:
    """The tools that an item adds to those of the request."""
    tools = item.get("tools")
    if not tools or _kind(item) == "mcp_list_tools":
        return []
    if isinstance(tools, list):
        return tools
    return [entry["definition"] for entry in tools.get("add") or tools.get("replace") or () if "definition" in entry]


def definitions_of(tools: list[Json]) -> list[Json]:
    """A built-in tool gets the name that `call_of` gives to its calls."""
    definitions = []
    for tool in tools:
        kind = tool.get("type")
        if tool.get("tools") is not None:
            definitions += [each | {"namespace": tool.get("name")} for each in definitions_of(tool["tools"])]
        else:
            definitions.append(
                definition(kind, "computer" if kind == "computer_use_preview" else tool.get("name"), tool)
            )
    return definitions
