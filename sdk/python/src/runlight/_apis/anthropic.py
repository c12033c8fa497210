"""Anthropic's Messages API, also as Vertex serves it."""

from typing import Any

from .api import Api, Reply, Request, total, uses_of
from .error_body import error_in
from .gemini import model_in_path
from .messages import Json, blob, child, definition, first, media, server_call, text, text_parts, tool_call, tool_result
from .openai_parts import bill_of


def _request(body: Json, path: str) -> Request:
    return Request(
        model=body.get("model") or model_in_path(path),
        stream=body.get("stream"),
        max_tokens=body.get("max_tokens"),
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        wants_json=bool(child(body, "output_config").get("format")),
        forces_tool=child(body, "tool_choice").get("type") == "tool",
        system=_parts_of(body.get("system")),
        messages=[
            {"role": each["role"], "parts": _parts_of(each.get("content"))} for each in body.get("messages") or ()
        ],
        tools=[_definition_of(tool) for tool in body.get("tools") or ()],
    )


def _definition_of(tool: Json) -> Json:
    schema = tool.get("input_schema")
    kind = "function" if schema is not None else tool.get("type") or "function"
    return definition(kind, tool.get("name"), tool, schema)


def _parts_of(content: Any) -> list[Json]:
    return [_part_of(block) for block in content] if isinstance(content, list) else text_parts(content)


def _part_of(block: Json) -> Json:
    kind = block["type"]
    if kind == "text":
        return text(block.get("text") or "")
    if kind.endswith("thinking"):
        return text(block.get("thinking") or "", "reasoning")
    if kind == "tool_use":
        return tool_call(block.get("id"), block.get("name"), block.get("input"))
    if kind == "tool_result":
        return tool_result(block.get("tool_use_id"), _parts_of(block.get("content")), block.get("is_error"))
    if block.get("source"):
        source = child(block, "source")
        return (
            media(kind, source["url"]) if "url" in source else blob(kind, source.get("media_type"), source.get("data"))
        )
    return server_call(block.get("name") or kind)


def _read(reply: Reply, payload: Json, request: Request) -> None:
    kind, index = payload.get("type"), payload.get("index", 0)
    if kind == "content_block_delta":
        choice, delta = reply.choice(), payload["delta"]
        choice.append(index, "text", delta.get("text"))
        choice.append(index, "reasoning", delta.get("thinking"))
        choice.append_arguments(index, delta.get("partial_json"))
    elif block := payload.get("content_block"):
        if block.get("text") != "" and block.get("thinking") != "":
            reply.choice().parts[index] = _part_of(block)
    elif kind == "error":
        reply.failure = error_in(payload)
    elif message := child(payload, "message"):
        # The opening event's output count is a placeholder, and would be wrong for a stream that is cut.
        _read_message(reply, message | {"usage": child(message, "usage") | {"output_tokens": None, "iterations": None}})
    else:
        _read_message(reply, payload)


def _read_message(reply: Reply, message: Json) -> None:
    reply.identify(message.get("id"), message.get("model"))
    if content := message.get("content"):
        reply.choice().add(_parts_of(content))
    reply.finish(message.get("stop_reason") or child(message, "delta").get("stop_reason"))
    if usage := message.get("usage"):
        _read_usage(reply, usage)


def _read_usage(reply: Reply, usage: Json) -> None:
    iterations = usage.get("iterations") or []
    stated = _counts_of(usage, reply.usage)
    reply.usage = _with_iterations(stated, iterations) if iterations else stated
    reply.service_tier = "fast" if usage.get("speed") == "fast" else reply.service_tier or usage.get("service_tier")
    reply.billed_usd = first(bill_of(usage), reply.billed_usd)
    # An advisor is another model with other prices, so its tokens cannot be added to this one's.
    advice = sum(each.get("type") == "advisor_message" for each in iterations)
    searches = child(usage, "server_tool_use").get("web_search_requests")
    reply.hosted_tools = uses_of({"web_search": searches, "advisor": advice}) or reply.hosted_tools


def _counts_of(usage: Json, earlier: Json) -> Json:
    """A stream's counts are cumulative, and a later event may repeat only some of them."""
    stated = {
        "cache_read": usage.get("cache_read_input_tokens"),
        "cache_write": usage.get("cache_creation_input_tokens"),
        "cache_write_hour": child(usage, "cache_creation").get("ephemeral_1h_input_tokens"),
        "output": usage.get("output_tokens"),
        "reasoning": child(usage, "output_tokens_details").get("thinking_tokens"),
    }
    counts = {name: first(count, earlier.get(name)) for name, count in stated.items()}
    whole_input = total(usage.get("input_tokens"), counts["cache_read"], counts["cache_write"])
    return counts | {"input": first(whole_input, earlier.get("input"))}


def _with_iterations(stated: Json, iterations: list[Json]) -> Json:
    """The stated counts leave out compactions, and can leave out the turns after an advisor's."""

    def of_type(kind: str) -> list[Json]:
        return [_counts_of(each, {}) for each in iterations if each.get("type") == kind]

    # After a fallback, some turns are those of the model that declined, so the stated counts stand for the answer.
    turns = [] if of_type("fallback_message") else of_type("message")
    parts = (turns if len(turns) > 1 else [stated]) + of_type("compaction")
    usage = dict(stated)
    for name in ("input", "cache_read", "cache_write", "cache_write_hour", "output"):
        if counts := [part[name] for part in parts if part[name] is not None]:
            usage[name] = sum(counts)
    return usage


ANTHROPIC = Api("anthropic.messages", "chat", "anthropic", _request, _read)
