"""A refund agent that reports to Runlight with stock OpenTelemetry packages, and posts a state check."""

import copy
import json
import os
import urllib.error
import urllib.request
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

RUNLIGHT = os.environ.get("RUNLIGHT_URL", "http://localhost:4318")
RUNLIGHT_KEY = os.environ.get("RUNLIGHT_API_KEY")
RUNLIGHT_HEADERS = {"Authorization": f"Bearer {RUNLIGHT_KEY}"} if RUNLIGHT_KEY else {}
OPENAI = os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1")
OPENAI_HEADERS = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
MODEL = os.environ.get("MODEL", "gpt-4o-mini")

provider = TracerProvider(resource=Resource.create())
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{RUNLIGHT}/v1/traces", headers=RUNLIGHT_HEADERS)))
tracer = provider.get_tracer("refund-agent")

ORDERS = {"A-17": {"paid": 40, "refunded": 0}, "A-18": {"paid": 25, "refunded": 0}}
PARAMETERS = {
    "type": "object",
    "properties": {"orderId": {"type": "string"}, "amount": {"type": "number"}},
    "required": ["orderId", "amount"],
}
TOOLS = [{"type": "function", "function": {"name": "refund", "parameters": PARAMETERS}}]


def post(url: str, headers: dict[str, str], body: object) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        # Runlight classes a failure by the status and the provider's own words.
        raise RuntimeError(f"{error.code} {error.read().decode()}") from None


def chat(messages: list[Any]) -> Any:
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": MODEL,
        # Runlight reads messages and tools in OpenAI's shape as well as in the conventions'.
        "gen_ai.input.messages": json.dumps(messages),
        "gen_ai.tool.definitions": json.dumps(TOOLS),
    }
    with tracer.start_as_current_span(f"chat {MODEL}", attributes=attributes) as span:
        reply = post(
            f"{OPENAI}/chat/completions", OPENAI_HEADERS, {"model": MODEL, "messages": messages, "tools": TOOLS}
        )
        choice = reply["choices"][0]
        span.set_attributes(
            {
                "gen_ai.response.model": reply["model"],
                "gen_ai.response.finish_reasons": [choice["finish_reason"]],
                "gen_ai.output.messages": json.dumps([choice["message"]]),
                "gen_ai.usage.input_tokens": reply["usage"]["prompt_tokens"],
                "gen_ai.usage.output_tokens": reply["usage"]["completion_tokens"],
            }
        )
        return choice["message"]


def refund(call: Any) -> dict[str, str]:
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "refund",
        "gen_ai.tool.call.id": call["id"],
        "gen_ai.tool.call.arguments": call["function"]["arguments"],
        "runlight.tool.effect": "write",
    }
    with tracer.start_as_current_span("execute_tool refund", attributes=attributes) as span:
        arguments = json.loads(call["function"]["arguments"])
        order = ORDERS.get(arguments["orderId"])
        if order:
            order["refunded"] += arguments["amount"]
        result = json.dumps(order or {"error": "no such order"})
        span.set_attribute("gen_ai.tool.call.result", result)
        return {"role": "tool", "tool_call_id": call["id"], "content": result}


def agent(request: str) -> Any:
    messages = [{"role": "user", "content": request}]
    for _ in range(6):
        message = chat(messages)
        if not message.get("tool_calls"):
            return message["content"]
        messages += [message, *map(refund, message["tool_calls"])]
    raise RuntimeError("Max turns (6) exceeded")


before = copy.deepcopy(ORDERS)
run = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "refunds", "runlight.task.id": "refund-A-17"}
with tracer.start_as_current_span("invoke_agent refunds", attributes=run) as root:
    print(agent("Refund the $40 that I paid for order A-17."))

check = {
    "run_id": format(root.get_span_context().trace_id, "032x"),
    "name": "order refunded",
    "before": before,
    "after": ORDERS,
    "expected": {**before, "A-17": {"paid": 40, "refunded": 40}},
}
result = post(f"{RUNLIGHT}/api/v1/checks", RUNLIGHT_HEADERS, check)
print("The orders agree." if result["passed"] else result["differences"])
provider.shutdown()
