"""Beside the application's own OpenTelemetry, wherever that sends its spans, nothing counts twice."""

import asyncio
from contextlib import contextmanager, nullcontext

import agents
import openai.resources.chat
import openai.resources.responses
import pytest
import test_langgraph
import test_openai_agents
import test_pydantic_ai
from langgraph.types import Command
from openinference.instrumentation.langchain import LangChainInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.openai import OpenAIInstrumentor as OpenLLMetry
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from provider import INPUT, call, error, say
from pydantic_ai import Agent, InstrumentationSettings
from test_clients import chat_loop

import runlight


@pytest.fixture(params=["direct", "forwarded", "elsewhere"])
def own(request, collector):
    """The application's tracer provider."""
    processors = {
        "direct": lambda: BatchSpanProcessor(OTLPSpanExporter(f"{collector}/v1/traces")),
        "forwarded": runlight.span_processor,
        "elsewhere": lambda: SimpleSpanProcessor(InMemorySpanExporter()),
    }
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(processors[request.param]())
    yield provider
    provider.shutdown()


@contextmanager
def instrumented(instrumentor, own):
    instrumentor.instrument(tracer_provider=own, skip_dep_check=True)
    try:
        yield
    finally:
        instrumentor.uninstrument()
        own.force_flush()


@pytest.fixture(autouse=True)
def restored_client(monkeypatch):
    """OpenLLMetry leaves its wrappers in place when it is told to remove them."""
    chat, responses = openai.resources.chat, openai.resources.responses
    for resource in (chat.Completions, chat.AsyncCompletions, responses.Responses, responses.AsyncResponses):
        monkeypatch.setattr(resource, "create", vars(resource)["create"])


def totals(runs):
    return [sum(run[column] or 0 for run in runs) for column in ("model_calls", "tool_calls", "input_tokens")]


@pytest.mark.parametrize(("instrumentor", "in_request"), [(OpenAIInstrumentor, False), (OpenLLMetry, True)])
def test_a_loop_beside_an_instrumented_client(provider, stored, own, instrumentor, in_request):
    provider.plays(call(city="Paris"), error(), say())
    request = own.get_tracer("web").start_as_current_span("GET /") if in_request else nullcontext()
    with instrumented(instrumentor(), own), request:
        chat_loop(openai.OpenAI())
    runs = stored()
    assert totals(runs) == [3, 1, 2 * INPUT]
    assert {run.ending for run in runs} == {"normal"}


def test_a_span_that_is_created_after_its_call(provider, stored, own):
    provider.plays(say())
    with instrumented(OpenLLMetry(), own):
        openai.OpenAI().responses.create(model="gpt-4o", input="Hello")
    assert totals(stored()) == [1, 0, INPUT]


def run_graph(own):
    with instrumented(LangChainInstrumentor(), own):
        test_langgraph.agent().invoke(test_langgraph.QUESTION)


def run_graph_with_client(own):
    with instrumented(OpenAIInstrumentor(), own):
        test_langgraph.agent().invoke(test_langgraph.QUESTION)


def run_openai_agent(own):
    # The instrumentation replaces the framework's own exporter, so nothing is uploaded.
    with instrumented(OpenAIAgentsInstrumentor(), own):
        agents.set_tracing_disabled(False)
        try:
            asyncio.run(test_openai_agents.plain(test_openai_agents.agent()))
        finally:
            agents.set_tracing_disabled(True)


def run_pydantic_agent(own):
    forecaster = test_pydantic_ai.agent()
    forecaster.instrument = InstrumentationSettings(tracer_provider=own)
    forecaster.run_sync("Weather?")
    own.force_flush()


@pytest.mark.parametrize("run_agent", [run_graph, run_graph_with_client, run_openai_agent, run_pydantic_agent])
def test_a_framework_that_is_instrumented_twice(provider, stored, own, run_agent):
    provider.plays(call(city="Paris"), error(), say())
    run_agent(own)
    [run] = stored()
    assert (run.summary, run.input_tokens) == (("forecaster", "normal", 3, 1, ["capacity_error"]), 2 * INPUT)


@pytest.mark.parametrize("own", ["direct"], indirect=True)
@pytest.mark.parametrize("framework", ["middleware", "interrupt", "pydantic", "agents"])
def test_an_approval_counts_once(provider, stored, own, request, monkeypatch, framework):
    def stored_by_both():
        own.force_flush()
        return stored()

    if framework == "pydantic":
        monkeypatch.setattr(Agent, "_instrument_default", InstrumentationSettings(tracer_provider=own))
        test_pydantic_ai.test_a_pause_and_its_resumption(provider, stored_by_both, True)
    elif framework == "agents":
        with instrumented(OpenAIAgentsInstrumentor(), own):
            agents.set_tracing_disabled(False)
            try:
                test_openai_agents.test_a_pause_and_its_resumption(provider, stored_by_both, test_openai_agents.plain)
            finally:
                agents.set_tracing_disabled(True)
    else:
        options = test_langgraph.HELD if framework == "middleware" else {"tools": [test_langgraph.refund_if_approved]}
        answer = Command(resume={"decisions": [{"type": "approve"}]})
        with instrumented(LangChainInstrumentor(), own):
            test_langgraph.test_a_pause_and_its_resumption(
                provider, stored_by_both, request, "invoke", options, answer, "approved"
            )


def test_the_spans_of_the_mcp_client_add_no_tool_call(provider, stored, own, monkeypatch):
    monkeypatch.setattr("mcp.shared._otel._tracer", own.get_tracer("mcp-python-sdk"))

    def stored_by_both():
        own.force_flush()
        return stored()

    test_openai_agents.test_an_mcp_result_with_is_error_is_a_tool_error(provider, stored_by_both)


def test_without_a_tracer_provider_the_spans_of_libraries_go_to_runlight(stored):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "aws.bedrock",
        "gen_ai.usage.input_tokens": 7,
    }
    with runlight.run("support"):
        trace.get_tracer("botocore").start_span("chat nova", attributes=attributes).end()
    [run] = stored()
    assert (run.summary, run.input_tokens) == (("support", "normal", 1, 0, []), 7)
