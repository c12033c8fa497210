"""OpenAI's Responses API."""

from .api import Api, Reply, Request, uses_of
from .error_body import error_in
from .messages import Json, child, first, server_call, text_parts
from .openai_items import call_of, definitions_of, is_call, messages_of, output_of, tools_in
from .openai_parts import read_usage

_DELTAS = {
    "response.output_text.delta": "text",
    "response.refusal.delta": "refusal",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.reasoning_text.delta": "reasoning",
    "response.function_call_arguments.delta": "arguments",
    "response.custom_tool_call_input.delta": "arguments",
}


def _request(body: Json, path: str) -> Request:
    given = body.get("input")
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given or []
    last = items[-1] if items else {}
    return Request(
        model=body.get("model"),
        stream=body.get("stream"),
        is_background=bool(body.get("background")),
        max_tokens=body.get("max_output_tokens"),
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        wants_json=str(child(body.get("text"), "format").get("type")).startswith("json"),
        forces_tool=bool(child(body, "tool_choice").get("name")),
        system=text_parts(body.get("instructions")),
        messages=messages_of(items),
        tools=definitions_of([*(body.get("tools") or ()), *(tool for item in items for tool in tools_in(item))]),
        continuation=last.get("id" if last.get("type") == "compaction" else "approval_request_id"),
    )


def _read(reply: Reply, payload: Json, request: Request) -> None:
    kind, key, item = payload.get("type", ""), payload.get("output_index", 0), payload.get("item")
    growing = _DELTAS.get(kind)
    if growing == "arguments":
        reply.choice().append_arguments(key, payload.get("delta"))
    elif growing:
        reply.choice().append(key, growing, payload.get("delta"))
    elif item and is_call(item):
        reply.choice().parts[key] = call_of(item)
    elif kind == "error":
        reply.failure = error_in(payload)
    elif payload.get("response") or not kind:
        _read_response(reply, payload.get("response") or payload)


def _read_response(reply: Reply, response: Json) -> None:
    reply.identify(response.get("id"), response.get("model"))
    if response.get("error"):
        reply.failure = error_in(response["error"])
    status = response.get("status")
    if status in ("in_progress", "queued"):
        return
    read_usage(reply, response.get("usage"))
    reply.service_tier = response.get("service_tier")
    if response.get("created_at") and response.get("completed_at"):
        reply.work_seconds = response["completed_at"] - response["created_at"]
    if output := response.get("output"):
        reply.choice().parts.clear()
        reply.choice().add(output_of(output))
        reply.hosted_tools = _hosted_tools(output, child(response.get("tool_usage"), "web_search").get("num_requests"))
        reply.continuation = _last_id(output, "mcp_approval_request")
    done = "tool_calls" if reply.tool_calls() else "stop"
    reply.finish(child(response, "incomplete_details").get("reason") or (done if status == "completed" else status))


def _last_id(items: list[Json], kind: str) -> str | None:
    return next((item.get("id") for item in reversed(items) if item.get("type") == kind), None)


def _hosted_tools(output: list[Json], stated_searches: int | None) -> dict[str, int] | None:
    def calls(tool: str) -> list[Json]:
        return [item for item in output if item.get("type") == f"{tool}_call" and item.get("status") != "failed"]

    # Opening a page, or looking through one, is free.
    searches = sum(child(item, "action").get("type", "search") == "search" for item in calls("web_search"))
    return uses_of(
        {
            "web_search": first(stated_searches, searches),
            **{tool: len(calls(tool)) for tool in ("file_search", "code_interpreter", "image_generation")},
            "shell": sum(not is_call(item) for item in calls("shell")),
        }
    )


def _read_compaction(reply: Reply, payload: Json, request: Request) -> None:
    """In `responses.compact()`, the model turns a conversation into an item that only the provider can read."""
    if payload.get("error"):
        reply.failure = error_in(payload["error"])
    reply.id, reply.service_tier = payload.get("id"), payload.get("service_tier")
    read_usage(reply, payload.get("usage"))
    if payload.get("output") is None:
        return
    # The other items of the output repeat the user's messages.
    reply.choice().add([server_call("compaction")])
    reply.finish("compaction")
    if request.messages and request.messages[-1]["role"] == "tool":
        reply.continuation = _last_id(payload["output"], "compaction")


OPENAI_RESPONSES = Api("openai.responses", "chat", "openai", _request, _read)
OPENAI_COMPACTION = Api("openai.responses.compact", "chat", "openai", _request, _read_compaction)
