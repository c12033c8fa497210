"""The Python application under test: python app.py INSTRUMENTATION. It follows the same orders as app.cjs."""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from itertools import count
from typing import Any

PEERS = {
    "openinference": "openinference.instrumentation.openai",
    "openllmetry": "opentelemetry.instrumentation.openai",
}
REPLY_FD = 3


def start(name: str) -> Callable[[], object]:
    """Starts an instrumentation, and returns the way to flush it. A process loads only its own."""
    load = importlib.import_module
    if name == "bare":
        return lambda: None
    if name == "runlight":
        load("runlight.auto")
        return lambda: load("runlight").flush()
    # The set-up that both peers document: a provider that batches, and exports as its variables say.
    provider = load("opentelemetry.sdk.trace").TracerProvider()
    exporter = load("opentelemetry.exporter.otlp.proto.http.trace_exporter").OTLPSpanExporter()
    provider.add_span_processor(load("opentelemetry.sdk.trace.export").BatchSpanProcessor(exporter))
    load(PEERS[name]).OpenAIInstrumentor().instrument(tracer_provider=provider)
    return lambda: provider.force_flush()


def call(client: Any, request: dict[str, Any], serial: int) -> None:
    messages = [dict(message) for message in request["messages"]]
    messages[0]["content"] += f" first-{serial}."
    messages[-1]["content"] += f" last-{serial}."
    reply = client.chat.completions.create(**{**request, "messages": messages})
    if request.get("stream"):
        text = ""
        for chunk in reply:
            text += (chunk.choices[0].delta.content or "") if chunk.choices else ""
            # Asks the backend for the next event.
            os.write(1, b".")
    else:
        text = reply.choices[0].message.content
    if "answer-" not in text:
        raise RuntimeError("the application did not get its answer")


def main() -> None:
    flush = start(sys.argv[1])
    client = importlib.import_module("openai").OpenAI(max_retries=0)
    serials = count(1)
    request: dict[str, Any] = {}
    for line in sys.stdin:
        order, given = json.loads(line)
        if order == "prepare":
            request = given
        elif order == "call":
            for _ in range(given):
                call(client, request, next(serials))
        else:
            flush()
        # The count is of all threads since the start, so that exports between orders are paid for.
        os.write(REPLY_FD, b"%d\n" % (time.process_time_ns() // 1000))


main()
