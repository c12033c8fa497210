"""Google's generateContent, on the Gemini API and on Vertex."""

import re
from typing import Any

from .api import Api, Reply, Request, total, uses_of
from .error_body import error_in
from .messages import Json, blob, child, definition, first, media, present, server_call, text, tool_call


def model_in_path(path: str) -> str | None:
    match = re.search(r"/([^/:]+):\w+$", path)
    return match[1] if match else None


def _field(value: Json, camel: str, snake: str) -> Any:
    """The API takes both spellings, and Google's Python client sends some inner fields in the second."""
    return first(value.get(camel), value.get(snake))


def _request(body: Json, path: str) -> Request:
    config, calling = child(body, "generationConfig"), child(body.get("toolConfig"), "functionCallingConfig")
    allowed = _field(calling, "allowedFunctionNames", "allowed_function_names") or ()
    return Request(
        model=model_in_path(path),
        stream=path.endswith(":streamGenerateContent"),
        max_tokens=config.get("maxOutputTokens"),
        temperature=config.get("temperature"),
        top_p=config.get("topP"),
        wants_json=config.get("responseMimeType") == "application/json",
        forces_tool=calling.get("mode") == "ANY" and len(allowed) == 1,
        system=_parts_of(child(body, "systemInstruction")),
        messages=[
            {"role": "assistant" if content.get("role") == "model" else "user", "parts": _parts_of(content)}
            for content in body.get("contents") or ()
        ],
        tools=[each for tool in body.get("tools") or () for each in _definitions_of(tool)],
    )


def _parts_of(content: Json) -> list[Json]:
    return [_part_of(part) for part in content.get("parts") or ()]


def _part_of(part: Json) -> Json:
    if part.get("text") is not None:
        return text(part["text"], "reasoning" if part.get("thought") else "text")
    if call := part.get("functionCall"):
        return tool_call(call.get("id"), call.get("name"), call.get("args") or {})
    if result := part.get("functionResponse"):
        failed = True if child(result, "response").get("error") else None
        fields = present(name=result.get("name"), response=result.get("response"), is_error=failed)
        return {"type": "tool_call_response", "id": result.get("id") or "", **fields}
    if file := part.get("inlineData") or part.get("fileData"):
        mime_type, uri = _field(file, "mimeType", "mime_type"), _field(file, "fileUri", "file_uri")
        modality = (mime_type or "file").partition("/")[0]
        return media(modality, uri) if uri else blob(modality, mime_type, file.get("data"))
    return server_call(next(iter(part), ""))


def _definitions_of(tool: Json) -> list[Json]:
    functions = [
        definition("function", each.get("name"), each, _schema_of(each))
        for each in tool.get("functionDeclarations") or ()
    ]
    return functions + [{"type": name, "name": name} for name in tool if name != "functionDeclarations"]


def _schema_of(function: Json) -> Any:
    return _field(function, "parametersJsonSchema", "parameters_json_schema") or _lowered(function.get("parameters"))


def _lowered(schema: Any, key: str = "") -> Any:
    """Google's schemas spell types in capitals, which no JSON Schema validator reads."""
    if isinstance(schema, dict):
        return {name: _lowered(value, name) for name, value in schema.items()}
    if isinstance(schema, list):
        return [_lowered(value) for value in schema]
    return schema.lower() if key == "type" and isinstance(schema, str) else schema


def _read(reply: Reply, payload: Json, request: Request) -> None:
    if payload.get("error"):
        reply.failure = error_in(payload["error"])
    reply.identify(payload.get("responseId"), payload.get("modelVersion"))
    if child(payload, "promptFeedback").get("blockReason"):
        reply.finish("content_filter")
    for candidate in payload.get("candidates") or ():
        choice = reply.choice(candidate.get("index"))
        for part in _parts_of(child(candidate, "content")):
            if "content" in part:
                choice.append(part["type"], part["type"], part["content"])
            else:
                choice.add([part])
        reply.finish(candidate.get("finishReason"), candidate.get("index"))
        if queries := sum(map(bool, child(candidate, "groundingMetadata").get("webSearchQueries") or ())):
            # Before Gemini 3, a grounded prompt is charged once, however many queries it takes.
            reply.hosted_tools = uses_of(
                {"web_search": 1 if re.search(r"gemini-[12]\.", reply.model or "") else queries}
            )

    usage = child(payload, "usageMetadata")
    if usage.get("promptTokenCount") is None:
        return
    # The API leaves out a count of zero.
    output = total(usage.get("candidatesTokenCount") or 0, usage.get("thoughtsTokenCount"))
    reply.usage = {
        "input": total(usage["promptTokenCount"], usage.get("toolUsePromptTokenCount")),
        "cache_read": usage.get("cachedContentTokenCount"),
        "output": output if reply.is_complete else None,
        "reasoning": usage.get("thoughtsTokenCount"),
        **media_usage(*(usage.get(f"{part}TokensDetails") for part in ("prompt", "cache", "candidates"))),
    }
    reply.service_tier = usage.get("serviceTier") or usage.get("trafficType")


def media_usage(*details: list[Json] | None) -> Json:
    """Takes the counts by modality of the input, the cache reads and the output."""
    return {
        f"{str(entry.get('modality')).lower()}_{part}": entry.get("tokenCount") or entry.get("tokens") or None
        for part, entries in zip(("input", "cache_read", "output"), details, strict=True)
        for entry in entries or ()
    }


GEMINI = Api("gemini.generate_content", "generate_content", "gcp.gemini", _request, _read)
