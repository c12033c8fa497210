import asyncio
from concurrent.futures import ThreadPoolExecutor

import pydantic
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ToolCallLimitMiddleware,
    ToolRetryMiddleware,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import create_react_agent
from langgraph.types import Command, interrupt
from provider import Turn, call, say
from tools import PARALLEL, get_weather, refund

import runlight

QUESTION = {"messages": [("user", "Weather?")]}


def thread(request):
    return {"configurable": {"thread_id": request.node.name}}


def agent(name="forecaster", tools=(get_weather,), **options):
    return create_agent(ChatOpenAI(model="gpt-4o", stream_usage=True), list(tools), name=name, **options)


async def drain(stream):
    return [item async for item in stream]


WAYS = {
    "invoke": lambda graph, *args: graph.invoke(*args),
    "messages": lambda graph, *args: list(graph.stream(*args, stream_mode="messages")),
    "ainvoke": lambda graph, *args: asyncio.run(graph.ainvoke(*args)),
    "events": lambda graph, *args: asyncio.run(drain(graph.astream_events(*args, version="v2"))),
}


@pytest.mark.parametrize("way", WAYS)
def test_create_agent_with_parallel_tools(provider, stored, request, way):
    provider.plays(PARALLEL, say())
    WAYS[way](agent(), QUESTION, thread(request))
    [run] = stored()
    assert (run.summary, run.conversation_id) == (("forecaster", "normal", 2, 2, []), request.node.name)
    assert all(run.of("tool", "span_id"))


def test_a_named_subgraph_is_a_sub_agent_and_a_nameless_one_is_not(provider, stored):
    builder = StateGraph(MessagesState).add_sequence([("first", agent()), ("second", agent(None))])
    provider.plays(say(), say("Enjoy."))
    builder.add_edge(START, "first").compile(name="planner").invoke(QUESTION)
    [run] = stored()
    assert (run.of("agent", "name"), run.of("model", "step_agent")) == (
        ["planner", "forecaster"],
        ["forecaster", "planner"],
    )


def test_a_handoff_by_command_is_no_error(provider, stored):
    @tool
    def transfer() -> Command:
        """Hands over to the forecaster."""
        return Command(goto="forecaster", graph=Command.PARENT)

    builder = (
        StateGraph(MessagesState).add_node("planner", agent("planner", [transfer])).add_node("forecaster", agent())
    )
    provider.plays(call("transfer"), say())
    builder.add_edge(START, "planner").compile(name="team").invoke(QUESTION)
    assert [run.summary for run in stored()] == [("team", "normal", 2, 1, [])]


def test_invalid_arguments_and_structured_output(provider, stored):
    class Forecast(pydantic.BaseModel):
        sky: str

    provider.plays(call(town="Paris"), call(city="Paris"), call("Forecast", sky="clear"))
    assert agent(response_format=ToolStrategy(Forecast)).invoke(QUESTION)["structured_response"].sky == "clear"
    assert [run.summary for run in stored()] == [("forecaster", "normal", 3, 3, ["invalid_arguments"])]


def test_a_limit_of_a_middleware(provider, stored):
    provider.plays(call(city="Paris"))
    with pytest.raises(Exception, match="limit"):
        agent(middleware=[ModelCallLimitMiddleware(run_limit=1, exit_behavior="error")]).invoke(QUESTION)
    assert [run.summary for run in stored()] == [("forecaster", "limit", 1, 1, ["step_limit"])]


@pytest.mark.parametrize(
    ("way", "middleware", "calls"),
    [
        ("invoke", ModelCallLimitMiddleware(run_limit=1), 1),
        ("events", ModelCallLimitMiddleware(run_limit=1), 1),
        ("messages", ToolCallLimitMiddleware(run_limit=1, exit_behavior="end"), 2),
        ("ainvoke", None, 2),
    ],
)
def test_a_limit_that_raises_nothing(provider, stored, way, middleware, calls):
    provider.plays(*[call(city="Paris"), call(city="Oslo")][:calls])
    if middleware:
        WAYS[way](agent(middleware=[middleware]), QUESTION)
    else:
        WAYS[way](create_react_agent(ChatOpenAI(model="gpt-4o"), [get_weather]), QUESTION, {"recursion_limit": 4})
    assert [run.summary[1:] for run in stored()] == [("limit", calls, calls, ["step_limit"])]


def test_a_thread_pool_works_for_the_tool_that_submits_to_it(provider, stored):
    model = ChatOpenAI(model="gpt-4o")

    def research() -> str:
        """Asks two questions at once."""
        return str([reply.content for reply in pool.map(model.invoke, ["Paris?", "Oslo?"])])

    provider.plays(call("research"), say("Sunny."), say("Cold."), say(), say())
    with ThreadPoolExecutor(1) as pool:
        agent(tools=[research]).invoke(QUESTION)
        pool.submit(model.invoke, input="Hello").result()
    assert [run.summary for run in stored()] == [("forecaster", "normal", 4, 1, []), ("app", "normal", 1, 0, [])]


@tool("refund")
def refund_if_approved(order: str) -> str:
    """Refunds an order."""
    return refund(order) if interrupt("Refund?") else "Declined"


HELD = {"tools": [refund], "middleware": [HumanInTheLoopMiddleware({"refund": True})]}


@pytest.mark.parametrize(
    ("way", "options", "resumption", "outcome"),
    [
        ("ainvoke", {"tools": [refund_if_approved]}, Command(resume=True), "approved"),
        ("events", {"tools": [refund_if_approved]}, Command(resume=False), "refused"),
        ("messages", {"tools": [refund], "interrupt_before": ["tools"]}, None, "approved"),
        ("invoke", HELD, Command(resume={"decisions": [{"type": "approve"}]}), "approved"),
        ("invoke", HELD, Command(resume={"decisions": [{"type": "reject", "message": "Too late"}]}), "refused"),
    ],
)
def test_a_pause_and_its_resumption(provider, stored, request, way, options, resumption, outcome):
    support = agent("support", checkpointer=InMemorySaver(), **options)
    provider.plays(call("refund", order="A"), say("Refunded."))
    WAYS[way](support, QUESTION, thread(request))
    [run] = stored()
    assert (run.summary, run.of("approval", "outcome")) == (("support", "waiting", 1, 1, []), ["pending"])
    WAYS[way](support, resumption, thread(request))
    [run] = stored()
    assert (run.summary, run.of("approval", "outcome")) == (("support", "normal", 2, 1, []), [outcome])


def test_a_new_message_on_a_paused_thread_is_a_refusal_and_a_run_of_its_own(provider, stored, request):
    support = agent("support", checkpointer=InMemorySaver(), **HELD)
    provider.plays(call("refund", order="A"), say("As you wish."))
    support.invoke(QUESTION, thread(request))
    support.invoke({"messages": [("user", "Never mind")]}, thread(request))
    assert [(run.ending, run.of("approval", "outcome")) for run in stored()] == [
        ("normal", ["refused"]),
        ("normal", []),
    ]


def test_a_pause_that_another_process_resumed_is_not_refused_later(provider, spans, request, monkeypatch):
    support = agent("support", [refund_if_approved], checkpointer=InMemorySaver())
    provider.plays(call("refund", order="A"), say("Refunded."), say())
    support.invoke(QUESTION, thread(request))
    with monkeypatch.context() as other_process:
        other_process.setattr("runlight._frameworks.langgraph_interrupts._pauses", {})
        support.invoke(Command(resume=True), thread(request))
    support.invoke(QUESTION, thread(request))
    decisions = [span.attributes["runlight.approval.decision"] for span in spans if "approve" in span.name]
    assert decisions == ["pending", "approved"]


@pytest.mark.parametrize(
    ("options", "answer", "outcome"),
    [
        ({"tools": [refund_if_approved]}, False, "refused"),
        (HELD, {"decisions": [{"type": "approve"}]}, "approved"),
    ],
)
def test_another_process_gives_the_answer(provider, stored, request, monkeypatch, options, answer, outcome):
    support = agent("support", checkpointer=InMemorySaver(), **options)
    provider.plays(call("refund", order="A"), say("Done."))
    support.invoke(QUESTION, thread(request))
    monkeypatch.setattr("runlight._frameworks.langgraph_interrupts._pauses", {})
    support.invoke(Command(resume=answer), thread(request))
    [run] = stored()
    assert (run.summary, run.of("approval", "outcome")) == (("support", "normal", 2, 1, []), [outcome])


@pytest.mark.parametrize("mode", ["updates", "values"])
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(("last_seen", "ending"), [("It is sunny.", "normal"), ("Sunny in Paris", "cancelled")])
def test_a_stream_that_is_left_is_cancelled_only_if_work_remains(provider, spans, mode, is_async, last_seen, ending):
    async def main():
        async for item in graph.astream(QUESTION, stream_mode=mode):
            if last_seen in str(item):
                break

    builder = StateGraph(MessagesState).add_sequence(
        [
            ("look", lambda state: {"messages": [("ai", "Sunny in Paris")]}),
            ("answer", lambda state: {"messages": [("ai", "It is sunny.")]}),
        ]
    )
    graph = builder.add_edge(START, "look").compile()
    if is_async:
        asyncio.run(main())
    else:
        next(item for item in graph.stream(QUESTION, stream_mode=mode) if last_seen in str(item))
    assert ["cancelled" if span.attributes.get("runlight.cancelled") else "normal" for span in spans] == [ending]


def test_an_agents_stream_that_is_left_at_its_answer(provider, stored):
    provider.plays(call(city="Paris"), say())
    next(item for item in agent().stream(QUESTION) if "It is sunny." in str(item))
    assert [run.summary for run in stored()] == [("forecaster", "normal", 2, 1, [])]


def test_each_attempt_of_a_retried_tool_is_a_call(provider, stored):
    provider.plays(call(city="Atlantis"), say("Sorry."))
    agent(middleware=[ToolRetryMiddleware(max_retries=1, initial_delay=0)]).invoke(QUESTION)
    [run] = stored()
    assert run.of("tool", "error_message") == ["the weather service is down"] * 2


def test_an_abandoned_stream(provider, stored):
    async def main():
        async for _ in agent().astream(QUESTION, stream_mode="messages"):
            break

    provider.plays(Turn("It is", stalls=True))
    asyncio.run(main())
    assert [run.summary for run in stored()] == [("forecaster", "cancelled", 1, 0, [])]


def test_a_pause_inside_a_run_makes_that_run_wait(provider, stored, request):
    provider.plays(call("refund", order="A"))
    with runlight.run("support"):
        agent(None, [refund_if_approved], checkpointer=InMemorySaver()).invoke(QUESTION, thread(request))
    [run] = stored()
    assert (run.summary, run.conversation_id) == (("support", "waiting", 1, 1, []), request.node.name)


def test_a_loop_by_hand_with_langchains_tools(provider, stored):
    weather = tool(get_weather)
    model, messages = ChatOpenAI(model="gpt-4o").bind_tools([weather]), [("user", "Weather?")]
    provider.plays(call(city="Paris"), say())
    weather.invoke({"city": "Oslo"})
    reply = model.invoke(messages)
    model.invoke([*messages, reply, weather.invoke(reply.tool_calls[0])])
    [run] = stored()
    assert run.summary == ("app", "normal", 2, 1, []) and all(run.of("tool", "span_id"))


def test_an_enforcing_run_stops_a_tool_that_is_not_allowed(provider, stored):
    refunded = []

    def refund(order: str) -> None:
        """Refunds an order."""
        refunded.append(order)

    provider.plays(call("refund", order="A"))
    with pytest.raises(runlight.ToolNotAllowedError), runlight.run("forecaster", allowed_tools=[], enforce=True):
        agent(tools=[refund]).invoke(QUESTION)
    [run] = stored()
    assert (refunded, run.ending) == ([], "error") and "forbidden_tool" in run.labels
