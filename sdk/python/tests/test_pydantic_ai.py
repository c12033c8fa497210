import asyncio

import pydantic
import pytest
from provider import Turn, call, say
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    Tool,
    UsageLimitExceeded,
    UsageLimits,
)
from tools import PARALLEL, get_weather, refund

import runlight


def agent(name="forecaster", tools=(get_weather,), **options):
    return Agent("openai-chat:gpt-4o", name=name, tools=tools, **options)


async def by_stream(forecaster):
    async with forecaster.run_stream("Weather?") as result:
        async for _ in result.stream_text():
            pass


async def by_nodes(forecaster):
    async with forecaster.iter("Weather?") as run:
        async for _ in run:
            pass


async def by_events(forecaster):
    async with forecaster.run_stream_events("Weather?") as events:
        async for _ in events:
            pass


def by_sync_stream(forecaster):
    with forecaster.run_stream_sync("Weather?") as result:
        result.get_output()


@pytest.mark.parametrize("way", [by_stream, by_nodes, by_events, by_sync_stream])
def test_every_way_to_run_with_parallel_tools(provider, stored, way):
    provider.plays(PARALLEL, say())
    if running := way(agent()):
        asyncio.run(running)
    [run] = stored()
    assert run.summary == ("forecaster", "normal", 2, 2, []) and all(run.of("tool", "span_id"))


def test_an_agent_keeps_the_name_of_its_variable_and_turns_share_a_conversation(provider, stored):
    provider.plays(say(), say("Still sunny."))
    guide = agent(None)
    guide.run_sync("And now?", message_history=guide.run_sync("Weather?").all_messages())
    first, second = stored()
    assert (first.agent, first.conversation_id) == ("guide", second.conversation_id) and first.conversation_id


def test_retries_invalid_arguments_and_structured_output(provider, stored):
    class Forecast(pydantic.BaseModel):
        sky: str

    def find_city(name: str) -> str:
        raise ModelRetry("No such city")

    provider.plays(call("find_city", name="X"), call(town="Paris"), call("final_result", sky="clear"))
    assert agent(tools=[get_weather, find_city], output_type=Forecast).run_sync("Weather?").output.sky == "clear"
    [run] = stored()
    assert run.summary == ("forecaster", "normal", 3, 3, ["invalid_arguments", "tool_error"])
    assert run.of("tool", "error_message")[0] == "No such city"


def test_a_limit_on_tokens(provider, stored):
    provider.plays(say())
    with pytest.raises(UsageLimitExceeded):
        agent().run_sync("Weather?", usage_limits=UsageLimits(total_tokens_limit=10))
    assert [run.summary for run in stored()] == [("forecaster", "limit", 1, 0, ["budget_exceeded"])]


@pytest.mark.parametrize("is_approved", [True, False])
def test_a_pause_and_its_resumption(provider, stored, is_approved):
    support = agent("support", [Tool(refund, requires_approval=True)], output_type=[str, DeferredToolRequests])
    provider.plays(call("refund", order="A"), say("Noted."))
    paused = support.run_sync("Refund A")
    results = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: is_approved})
    support.run_sync(message_history=paused.all_messages(), deferred_tool_results=results)
    [run] = stored()
    assert run.summary == ("support", "normal", 2, 1, [])
    assert run.of("approval", "name", "outcome") == [("refund", "approved" if is_approved else "refused")]


def test_an_abandoned_stream(provider, stored):
    async def main():
        async with agent().run_stream("Weather?") as result:
            async for _ in result.stream_text(debounce_by=None):
                break

    provider.plays(Turn("It is", stalls=True))
    asyncio.run(main())
    assert [run.summary for run in stored()] == [("forecaster", "cancelled", 1, 0, [])]


def test_an_enforcing_run_stops_a_tool_that_is_not_allowed(provider, stored):
    refunded = []

    def refund(order: str) -> None:
        """Refunds an order."""
        refunded.append(order)

    provider.plays(call("refund", order="A"))
    with pytest.raises(runlight.ToolNotAllowedError), runlight.run("forecaster", allowed_tools=[], enforce=True):
        agent(tools=[refund]).run_sync("Refund A")
    [run] = stored()
    assert (refunded, run.ending) == ([], "error") and "forbidden_tool" in run.labels
