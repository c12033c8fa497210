"""Google's Interactions API, on the Gemini API and on Vertex."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from .api import Api, Choice, Reply, Request, total, uses_of
from .error_body import error_in
from .gemini import media_usage
from .messages import (
    Json,
    blob,
    child,
    definition,
    media,
    present,
    server_call,
    text,
    text_parts,
    tool_call,
    tool_result,
)

_MEDIA = ("image", "audio", "video", "document")
_FINISH_REASONS = {"completed": "stop", "requires_action": "tool_calls"}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _request(body: Json, path: str) -> Request:
    config, given = child(body, "generation_config"), body.get("input")
    allowed = child(config.get("tool_choice"), "allowed_tools")
    formats = [
        body.get("response_mime_type"),
        *(each.get("mime_type") for each in _as_list(body.get("response_format"))),
    ]
    return Request(
        model=body.get("model") or body.get("agent"),
        stream=body.get("stream"),
        is_background=bool(body.get("background")),
        max_tokens=config.get("max_output_tokens"),
        temperature=config.get("temperature"),
        top_p=config.get("top_p"),
        wants_json="application/json" in formats,
        forces_tool=allowed.get("mode") == "any" and len(allowed.get("tools") or ()) == 1,
        system=text_parts(body.get("system_instruction")),
        messages=_messages_of([{"type": "text", "text": given}] if isinstance(given, str) else _as_list(given)),
        tools=[definition(tool.get("type"), tool.get("name"), tool) for tool in body.get("tools") or ()],
        continuation=body.get("continuation_token"),
    )


def _is_content(step: Any) -> bool:
    return isinstance(step, dict) and step.get("type") in ("text", *_MEDIA)


def _role_of(step: Json) -> str:
    if step.get("type") == "function_result":
        return "tool"
    return "user" if step.get("type") == "user_input" or _is_content(step) else "assistant"


def _messages_of(steps: list[Json]) -> list[Json]:
    messages: list[Json] = []
    for step in steps:
        role = _role_of(step)
        if messages and messages[-1]["role"] == role and (role == "assistant" or _is_content(step)):
            messages[-1]["parts"] += _parts_of([step])
        else:
            messages.append({"role": role, "parts": _parts_of([step])})
    return messages


def _parts_of(steps: list[Json]) -> list[Json]:
    parts = []
    for step in steps:
        kind = step.get("type", "")
        if kind == "text":
            parts.append(text(step.get("text") or ""))
        elif kind in _MEDIA:
            uri = step.get("uri")
            parts.append(media(kind, uri) if uri else blob(kind, step.get("mime_type"), step.get("data")))
        elif kind in ("user_input", "model_output"):
            parts += _parts_of(step.get("content") or [])
        elif kind == "thought":
            parts += [text(each["text"], "reasoning") for each in step.get("summary") or () if each.get("text")]
        elif kind == "function_call":
            parts.append(tool_call(step.get("id"), step.get("name"), step.get("arguments") or {}))
        else:
            parts.append(_result_of(step) if kind == "function_result" else server_call(kind))
    return parts


def _result_of(step: Json) -> Json:
    result: Any = step.get("result")
    is_parts = isinstance(result, list) and result and all(map(_is_content, result))
    part = tool_result(step.get("call_id"), _parts_of(result) if is_parts else [], step.get("is_error"))
    return present(**part | {"name": step.get("name"), "response": part["response"] if is_parts else result})


def _read(reply: Reply, payload: Json, request: Request) -> None:
    event, index = payload.get("event_type"), payload.get("index", 0)
    if delta := payload.get("delta"):
        _read_delta(reply.choice(), index, delta)
    elif step := payload.get("step"):
        _read_step(reply, index, step)
    elif event == "error":
        failure = error_in(payload)
        # A stream's time limit does not stop an interaction in the background, and the application resumes it.
        if not (request.is_background and reply.id and failure.type == "gateway_timeout"):
            reply.failure = failure
    elif payload.get("interaction") or not event:
        _read_interaction(reply, payload.get("interaction") or payload)


def _read_delta(choice: Choice, index: int, delta: Json) -> None:
    kind = delta.get("type", "")
    if kind == "text":
        choice.append(index, "text", delta.get("text"))
    elif kind == "thought_summary":
        choice.append(index, "reasoning", child(delta, "content").get("text"))
    elif kind == "arguments_delta":
        choice.append_arguments(index, delta.get("arguments"))
    elif kind in _MEDIA:
        choice.parts[index, kind] = blob(kind, delta.get("mime_type"))


def _read_step(reply: Reply, index: int, step: Json) -> None:
    """A stream that is resumed may begin a step again, which then replaces what was read of it."""
    if step.get("error"):
        reply.failure = error_in(step["error"])
    parts = reply.choice().parts
    parts.pop(index, None)
    if _role_of(step) == "assistant":
        parts.update(((index, at) if at else index, part) for at, part in enumerate(_parts_of([step])))


def _read_interaction(reply: Reply, interaction: Json) -> None:
    reply.identify(interaction.get("id"), interaction.get("model"))
    reply.service_tier = reply.service_tier or interaction.get("service_tier")
    if interaction.get("error"):
        reply.failure = error_in(interaction["error"])
    status, steps = interaction.get("status"), interaction.get("steps") or []
    if not status or status in ("in_progress", "queued"):
        return
    if steps:
        # A stored interaction lists its input first.
        start = max((at + 1 for at, step in enumerate(steps) if _role_of(step) != "assistant"), default=0)
        reply.choice().parts.clear()
        reply.choice().add(_parts_of(steps[start:]))
    if status == "failed" and not reply.failure:
        causes = interaction.get("errors") or [step["error"] for step in reversed(steps) if step.get("error")]
        reply.failure = error_in(causes or "The interaction failed")
    if status == "requires_continuation":
        reply.continuation = interaction.get("continuation_token")
    with suppress(KeyError, ValueError, TypeError):
        created, updated = (datetime.fromisoformat(interaction[name][:19]) for name in ("created", "updated"))
        reply.work_seconds = (updated - created).total_seconds() or None
    reply.finish(_FINISH_REASONS.get(status, status))
    _read_usage(reply, child(interaction, "usage"))


def _read_usage(reply: Reply, usage: Json) -> None:
    if usage.get("total_input_tokens") is None:
        return
    reply.usage = {
        "input": total(usage["total_input_tokens"], usage.get("total_tool_use_tokens")),
        "cache_read": usage.get("total_cached_tokens"),
        "output": total(usage.get("total_output_tokens") or 0, usage.get("total_thought_tokens")),
        "reasoning": usage.get("total_thought_tokens"),
        **media_usage(*(usage.get(f"{part}_tokens_by_modality") for part in ("input", "cached", "output"))),
    }
    uses = {each.get("type"): each.get("count") for each in usage.get("grounding_tool_count") or ()}
    reply.hosted_tools = uses_of({"web_search" if name == "google_search" else name: uses[name] for name in uses})


GEMINI_INTERACTIONS = Api("gemini.interactions", "chat", "gcp.gemini", _request, _read)
