"""A model provider on loopback that gives prepared turns, in the formats of OpenAI, Anthropic and Gemini."""

import gzip
import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT, CACHED, OUTPUT = 1500, 1024, 40


@dataclass
class Turn:
    text: str = ""
    calls: list = field(default_factory=list)
    stalls: bool = False


def say(text="It is sunny."):
    return Turn(text)


def call(name="get_weather", /, **arguments):
    return Turn(calls=[(name, arguments)])


def error(status=429, message="Rate limit reached on requests per min", code="rate_limit_exceeded"):
    reply = {"error": {"code": code, "message": message}}
    return {"status": status, "reply": reply, "headers": {"retry-after-ms": "1"}}


def _id():
    return uuid.uuid4().hex[:20]


def _chat(turn, model):
    calls = [
        {
            "index": at,
            "id": f"call_{_id()}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(args)},
        }
        for at, (name, args) in enumerate(turn.calls)
    ]
    message = {"role": "assistant", "content": turn.text or None, **({"tool_calls": calls} if calls else {})}
    end = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": INPUT, "completion_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
    head = {"id": _id(), "model": model, "created": 1, "object": "chat.completion.chunk"}
    events = [
        head | {"choices": [{"index": 0, "delta": message}]},
        head | {"choices": [end | {"delta": {}}], "usage": usage},
        "[DONE]",
    ]
    return head | {"object": "chat.completion", "choices": [end | {"message": message}], "usage": usage}, events


def _responses(turn, model):
    done = {"status": "completed"}
    items = [
        done
        | {
            "id": _id(),
            "type": "function_call",
            "call_id": f"call_{_id()}",
            "name": name,
            "arguments": json.dumps(args),
        }
        for name, args in turn.calls
    ]
    part = {"type": "output_text", "text": turn.text, "annotations": []}
    items = items or [done | {"id": _id(), "type": "message", "role": "assistant", "content": [part]}]
    usage = {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT}
    usage["input_tokens_details"] = {"cached_tokens": CACHED, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    whole = done | {"id": _id(), "object": "response", "created_at": 1, "model": model, "output": items, "usage": usage}
    delta = {"delta": turn.text, "item_id": items[0]["id"], "output_index": 0, "content_index": 0}
    events = [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}},
        *([{"type": "response.output_text.delta", **delta}] if turn.text else []),
        *({"type": "response.output_item.done", "output_index": at, "item": item} for at, item in enumerate(items)),
        {"type": "response.completed", "response": whole},
    ]
    return whole, events


def _messages(turn, model):
    blocks = [{"type": "tool_use", "id": f"toolu_{_id()}", "name": name, "input": args} for name, args in turn.calls]
    blocks = blocks or [{"type": "text", "text": turn.text}]
    usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT}
    stop = {"stop_reason": "tool_use" if turn.calls else "end_turn"}
    head = {"id": _id(), "type": "message", "role": "assistant", "model": model, "usage": usage}
    events = [
        {"type": "message_start", "message": head | {"content": []}},
        *({"type": "content_block_start", "index": at, "content_block": block} for at, block in enumerate(blocks)),
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]
    return head | stop | {"content": blocks}, events


def _gemini(turn, model):
    parts = [{"functionCall": {"name": name, "args": args}} for name, args in turn.calls] or [{"text": turn.text}]
    usage = {"promptTokenCount": INPUT, "cachedContentTokenCount": CACHED, "candidatesTokenCount": OUTPUT}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    whole = {"responseId": _id(), "candidates": [candidate], "usageMetadata": usage}
    return whole, [whole]


_FORMATS = {"completions": _chat, "responses": _responses, "messages": _messages}


class Provider:
    """An entry of `script` is a `Turn`, a function of the request's text, or a reply in the vectors' format."""

    def __init__(self):
        self.script = []
        self.requests = []
        self.compresses = False
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                provider._serve(self)

            do_GET = do_POST

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *args: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def plays(self, *turns):
        self.script[:] = turns

    def _serve(self, handler):
        body = handler.rfile.read(int(handler.headers.get("content-length", 0)))
        self.requests.append((handler.headers, body))
        turn = self.script.pop(0) if self.script else error(400, "The script has ended", "unscripted")
        turn = turn(body.decode()) if callable(turn) else turn
        answer = turn
        if isinstance(turn, Turn):
            request, path = json.loads(body), handler.path.partition("?")[0]
            whole, events = _FORMATS.get(path.rpartition("/")[2], _gemini)(turn, request.get("model"))
            is_stream = request.get("stream") or "streamGenerate" in path
            answer = {"events": events[: 1 if turn.stalls else None]} if is_stream else {"reply": whole}
        self._write(handler, answer, stalls=getattr(turn, "stalls", False))

    def _write(self, handler, answer, stalls):
        is_stream = "events" in answer
        data = ("".join(map(_event, answer["events"])) if is_stream else json.dumps(answer["reply"])).encode()
        headers = {
            "content-type": "text/event-stream" if is_stream else "application/json",
            **answer.get("headers", {}),
        }
        if self.compresses:
            data, headers["content-encoding"] = gzip.compress(data), "gzip"
        handler.send_response(answer.get("status", 200))
        for name, value in (headers if is_stream else headers | {"content-length": len(data)}).items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(data)
        if stalls:
            # This returns when the client hangs up.
            handler.rfile.read(1)


def _event(data):
    name = f"event: {data['type']}\n" if isinstance(data, dict) and "type" in data else ""
    return f"{name}data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
