"""OpenAI's chat completions, which Azure, most gateways and most model servers speak too."""

from .api import Api, Choice, Reply, Request
from .error_body import error_in
from .messages import Json, child, definition, first, present, tool_call, tool_result
from .openai_parts import parts_of, read_usage


def _request(body: Json, path: str) -> Request:
    return Request(
        model=body.get("model"),
        stream=body.get("stream"),
        max_tokens=first(body.get("max_completion_tokens"), body.get("max_tokens")),
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        wants_json=str(child(body, "response_format").get("type")).startswith("json"),
        forces_tool=bool(child(body, "tool_choice").get("function")),
        messages=[_message_of(message) for message in body.get("messages") or ()],
        tools=[
            definition(tool.get("type"), _inner(tool).get("name"), _inner(tool)) for tool in body.get("tools") or ()
        ],
    )


def _inner(tool: Json) -> Json:
    return tool.get("function") or tool.get("custom") or {}


def _message_of(message: Json) -> Json:
    role, parts = message.get("role"), parts_of(message.get("content"))
    if role == "tool":
        parts = [tool_result(message.get("tool_call_id"), parts)]
    elif calls := message.get("tool_calls"):
        parts += map(_call_of, calls)
    return present(role="system" if role == "developer" else role, name=message.get("name"), parts=parts)


def _call_of(call: Json) -> Json:
    inner = _inner(call)
    return tool_call(call.get("id"), inner.get("name"), first(inner.get("arguments"), inner.get("input"), ""))


def _read(reply: Reply, payload: Json, request: Request) -> None:
    if payload.get("error"):
        reply.failure = error_in(payload)
    reply.identify(payload.get("id"), payload.get("model"))
    reply.service_tier = payload.get("service_tier") or reply.service_tier
    read_usage(reply, payload.get("usage") or child(payload, "x_groq").get("usage"))
    for entry in payload.get("choices") or ():
        choice = reply.choice(entry.get("index"))
        if entry.get("error"):
            reply.failure = error_in(entry["error"])
        if message := entry.get("message"):
            _read_asides(choice, message)
            choice.add(_message_of(message)["parts"])
        elif delta := entry.get("delta"):
            _read_delta(choice, delta)
        reply.finish(entry.get("finish_reason"), entry.get("index"))


def _read_asides(choice: Choice, message: Json) -> None:
    choice.append("reasoning", "reasoning", message.get("reasoning_content") or message.get("reasoning"))
    choice.append("refusal", "refusal", message.get("refusal"))


def _read_delta(choice: Choice, delta: Json) -> None:
    _read_asides(choice, delta)
    choice.append("text", "text", delta.get("content"))
    for entry in delta.get("tool_calls") or ():
        key, call = entry.get("index") or 0, _call_of(entry)
        begun = choice.parts.get(key)
        if not begun:
            choice.parts[key] = call
        elif call["id"] and call["name"] and call["id"] != begun["id"]:
            # Some servers send each call whole and give all the same index.
            choice.add([call])
        else:
            choice.append_arguments(key, call["arguments"])


OPENAI_CHAT = Api("openai.chat", "chat", "openai", _request, _read)
