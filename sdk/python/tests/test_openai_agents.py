"""These run with the framework's own tracing switched off."""

import asyncio
import sys
from pathlib import Path

import agents
import pytest
from agents import Agent, Runner, function_tool
from agents.mcp import MCPServerStdio
from provider import Turn, call, say
from tools import PARALLEL, get_weather, refund

import runlight


def agent(name="forecaster", **options):
    return Agent(name=name, **{"model": "gpt-4o", "tools": [function_tool(get_weather)], **options})


async def plain(starting, given="Weather?", **options):
    return await Runner.run(starting, given, **options)


async def streamed(starting, given="Weather?", **options):
    result = Runner.run_streamed(starting, given, **options)
    async for _ in result.stream_events():
        pass
    return result


both_ways = pytest.mark.parametrize("start", [plain, streamed])


@both_ways
def test_handoffs_there_and_back_with_the_applications_hooks(provider, stored, start):
    seen = []

    class Hooks(agents.RunHooks):
        async def on_handoff(self, context, from_agent, to_agent):
            seen.append(to_agent.name)

    planner = agent("planner", tools=[])
    planner.handoffs = [agent(handoffs=[planner])]
    provider.plays(call("transfer_to_forecaster"), PARALLEL, call("transfer_to_planner"), say())
    asyncio.run(start(planner, hooks=Hooks(), session=agents.SQLiteSession("thread-1")))
    [run] = stored()
    assert (run.summary, run.conversation_id) == (("planner", "normal", 4, 4, []), "thread-1")
    assert run.of("model", "step_agent") == ["planner", "forecaster", "forecaster", "planner"]
    assert seen == ["forecaster", "planner"]


def test_a_handled_exception_and_invalid_arguments(provider, stored):
    provider.plays(call(city="Atlantis"), call(town="Paris"), say("Sorry."))
    asyncio.run(plain(agent()))
    [run] = stored()
    assert run.summary == ("forecaster", "normal", 3, 2, ["invalid_arguments", "tool_error"])
    assert run.of("tool", "error_message")[0] == "the weather service is down"


def test_an_mcp_result_with_is_error_is_a_tool_error(provider, stored):
    async def main():
        command = {"command": sys.executable, "args": [str(Path(__file__).with_name("weather_server.py"))]}
        async with MCPServerStdio(command, client_session_timeout_seconds=60) as server:
            await plain(agent(tools=[], mcp_servers=[server]))

    provider.plays(call(city="Paris"), say("Sorry."))
    asyncio.run(main())
    [run] = stored()
    assert run.summary == ("forecaster", "normal", 2, 1, ["tool_error"])


@both_ways
def test_the_limit_on_turns(provider, stored, start):
    provider.plays(call(city="Paris"))
    with pytest.raises(agents.MaxTurnsExceeded):
        asyncio.run(start(agent(), max_turns=1))
    assert [run.summary for run in stored()] == [("forecaster", "limit", 1, 1, ["step_limit"])]


@both_ways
def test_a_limit_that_a_handler_answers(provider, stored, start):
    provider.plays(call(city="Paris"))
    asyncio.run(start(agent(), max_turns=1, error_handlers={"max_turns": lambda details: "I gave up."}))
    assert [run.ending for run in stored()] == ["limit"]


@both_ways
def test_a_tripped_input_guardrail(stored, start):
    @agents.input_guardrail(run_in_parallel=False)
    def off_topic(context, agent, given):
        return agents.GuardrailFunctionOutput(None, tripwire_triggered=True)

    with pytest.raises(agents.InputGuardrailTripwireTriggered):
        asyncio.run(start(agent(input_guardrails=[off_topic])))
    assert [run.summary for run in stored()] == [("forecaster", "error", 0, 0, ["unexplained_failure"])]


@both_ways
def test_a_pause_and_its_resumption(provider, stored, start):
    support = agent("support", tools=[function_tool(refund, needs_approval=True)])
    provider.plays(call("refund", order="A"), say("Refunded."))
    paused = asyncio.run(start(support))
    assert [(run.ending, run.of("approval", "name", "outcome")) for run in stored()] == [
        ("waiting", [("refund", "pending")])
    ]
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    asyncio.run(start(support, state))
    [run] = stored()
    assert (run.summary, run.of("approval", "outcome")) == (("support", "normal", 2, 1, []), ["approved"])


def test_a_pause_inside_an_agent_that_is_a_tool(provider, stored):
    support = agent("support", tools=[function_tool(refund, needs_approval=True)])
    planner = agent("planner", tools=[support.as_tool("ask_support", "Asks support")])
    provider.plays(call("ask_support", input="Refund A"), call("refund", order="A"), say("Refunded."), say("Done."))
    paused = asyncio.run(plain(planner))
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    asyncio.run(plain(planner, state))
    [run] = stored()
    assert run.summary == ("planner", "normal", 4, 2, [])
    assert run.of("approval", "name", "outcome") == [("refund", "approved")]
    assert run.of("model", "step_agent") == ["planner", "support", "support", "planner"]


def test_a_rejected_call_is_no_tool_error(provider, stored):
    support = agent("support", tools=[function_tool(refund, needs_approval=True)])
    provider.plays(call("refund", order="A"), say("I may not."))
    paused = asyncio.run(plain(support))
    state = paused.to_state()
    state.reject(paused.interruptions[0], rejection_message="Too late")
    asyncio.run(plain(support, state))
    [run] = stored()
    assert (run.summary, run.of("approval", "outcome")) == (("support", "normal", 2, 1, []), ["refused"])


def test_a_cancelled_stream(provider, stored):
    async def main():
        result = Runner.run_streamed(agent(), "Weather?")
        async for event in result.stream_events():
            if event.type == "raw_response_event":
                result.cancel()

    provider.plays(Turn("It is", stalls=True))
    asyncio.run(main())
    assert [run.summary for run in stored()] == [("forecaster", "cancelled", 1, 0, [])]


def test_inside_a_run_with_a_wrapped_tool(provider, stored):
    provider.plays(call(city="Paris"), say())
    with runlight.run("forecaster", user_id="u1"):
        asyncio.run(plain(agent(tools=[function_tool(runlight.tool(effect="read")(get_weather))])))
    [run] = stored()
    assert run.summary == ("forecaster", "normal", 2, 1, [])
    assert (run.of("agent", "name"), run.of("tool", "effect")) == (["forecaster"], ["read"])


def test_an_enforcing_run_stops_a_tool_that_is_not_allowed(provider, stored):
    refunded = []

    def refund(order: str) -> None:
        """Refunds an order."""
        refunded.append(order)

    provider.plays(call("refund", order="A"))
    with pytest.raises(runlight.ToolNotAllowedError), runlight.run("forecaster", allowed_tools=[], enforce=True):
        asyncio.run(plain(agent(tools=[function_tool(refund)])))
    [run] = stored()
    assert (refunded, run.ending) == ([], "error") and "forbidden_tool" in run.labels


@both_ways
def test_the_calls_in_one_trace_are_one_run(provider, stored, start):
    async def main():
        with agents.trace("Trip"):
            await start(agent("planner"))
            await start(agent())
        await start(agent("support"))
        await start(agent("support"))

    provider.plays(say("Go to Paris."), say(), say("Hello."), say("Hello."))
    asyncio.run(main())
    runs = stored()
    assert [run.summary for run in runs] == [("planner", "normal", 2, 0, []), *[("support", "normal", 1, 0, [])] * 2]
    assert runs[0].of("model", "step_agent") == ["planner", "forecaster"]
