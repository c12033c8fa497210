import asyncio
import dataclasses
import datetime
import json
import pickle

import aiohttp
import openai
import pydantic
import pytest
import requests
from provider import call, error, say

import runlight
from runlight import _safety


def ask(model="gpt-4o", text="Hello"):
    client = openai.OpenAI(max_retries=0)
    return client.chat.completions.create(model=model, messages=[{"role": "user", "content": text}])


async def ask_async(model="gpt-4o"):
    async with openai.AsyncOpenAI(max_retries=0) as client:
        return await client.chat.completions.create(model=model, messages=[{"role": "user", "content": "Hello"}])


def test_a_run_with_an_approved_tool_a_check_and_feedback(provider, stored):
    @runlight.tool(effect="write", approve=lambda arguments: runlight.Decision(arguments == {"order": "A"}, "ops"))
    def refund(order):
        return {"at": datetime.date(2026, 1, 2)}

    provider.plays(call("refund", order="A"), say("Done."))
    with runlight.run("support", user_id="u1", task_id="t1", attributes={"tenant.id": "acme"}) as running:
        ask()
        refund("A")
        ask(text="Done?")
        check = runlight.verify("refunded", before={"paid": True}, after={"paid": True}, expected={"paid": False})
    runlight.feedback(running.id, rating=0.2, fix_ms=90)
    [run] = stored()
    assert not check
    assert run.summary == ("support", "normal", 2, 1, ["false_success", "missing_effect"])
    assert (run.run_id, run.user_id, run.task_id, run.attributes["tenant.id"]) == (running.id, "u1", "t1", "acme")
    assert (run.fix_ms, run.of("approval", "outcome"), run.of("tool", "effect")) == (90, ["approved"], ["write"])


def test_run_decorates_every_kind_of_function(provider, stored):
    @runlight.run("generator")
    def generator():
        yield ask()

    @runlight.run("async generator")
    async def async_generator():
        yield await ask_async()

    @runlight.run("coroutine")
    async def coroutine():
        await ask_async()

    async def main():
        await asyncio.gather(coroutine(), coroutine())
        async for _ in async_generator():
            await ask_async()

    provider.plays(*[say()] * 6)
    runlight.run("function")(ask)()
    list(generator())
    asyncio.run(main())
    names = ["function", "generator", "coroutine", "coroutine", "async generator", "app"]
    assert [run.summary for run in stored()] == [(name, "normal", 1, 0, []) for name in names]


def test_a_block_that_is_open_in_a_suspended_generator_does_not_hold_the_reader(spans):
    @runlight.run("writer")
    def words():
        with runlight.tool("draft"):
            yield "one"

    for _ in words():
        with runlight.run("reader"):
            pass
    assert [span.name for span in spans if not span.parent] == ["invoke_agent reader", "invoke_agent writer"]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_tool_that_is_a_generator_lasts_until_its_last_item(spans, is_async):
    def steps(city):
        yield "Looking"
        runlight.tool("inner")(lambda: None)()
        yield {"Paris": "Sunny"}[city]

    async def async_steps(city):
        for item in steps(city):
            yield item

    async def read(city):
        items = runlight.tool("look")(async_steps if is_async else steps)(city)
        await anext(items) if is_async else next(items)
        runlight.tool("reader")(lambda: None)()
        return [item async for item in items] if is_async else list(items)

    with runlight.run("a"):
        assert asyncio.run(read("Paris")) == ["Sunny"]
        with pytest.raises(KeyError):
            asyncio.run(read("Atlantis"))
    reader, inner, look, _, _, failed, run = spans
    assert (reader.parent.span_id, inner.parent.span_id) == (run.context.span_id, look.context.span_id)
    assert (look.attributes["gen_ai.tool.call.result"], failed.attributes["error.type"]) == ("Sunny", "KeyError")


@pytest.mark.parametrize("way", ["plain", "async", "stream", "requests", "aiohttp"])
def test_a_reply_that_asks_for_a_forbidden_tool_does_not_reach_the_loop(provider, spans, way):
    url, body = (
        f"{provider.url}/v1/chat/completions",
        {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]},
    )

    async def by_aiohttp():
        async with aiohttp.ClientSession() as session, session.post(url, json=body) as response:
            return await response.json()

    ways = {
        "plain": ask,
        "async": lambda: asyncio.run(ask_async()),
        "stream": lambda: list(openai.OpenAI().chat.completions.create(**body, stream=True)),
        "requests": lambda: requests.post(url, json=body, timeout=60),
        "aiohttp": lambda: asyncio.run(by_aiohttp()),
    }
    replies = []
    provider.plays(call("read"), call("delete"))
    with pytest.raises(runlight.ToolNotAllowedError), runlight.run("a", allowed_tools=["read"], enforce=True):
        replies.append(ways[way]())
        replies.append(ways[way]())
    assert len(replies) == 1
    assert [span.attributes.get("error.type") for span in spans] == [None, None, "ToolNotAllowedError"]


def test_a_refused_approval_cancels_the_run(stored):
    async def refuse(arguments):
        return "no"

    async def main():
        async with runlight.run("support"), runlight.tool("refund", approve=refuse):
            pytest.fail("the tool ran")

    with pytest.raises(runlight.ApprovalRefusedError):
        asyncio.run(main())
    [run] = stored()
    assert (run.ending, run.of("approval", "outcome")) == ("cancelled", ["refused"])


def test_an_enforced_limit_stops_the_next_call(provider, stored):
    provider.plays(call(city="Paris"))
    with pytest.raises(runlight.LimitError) as raised, runlight.run("a", limits=runlight.Limits(steps=1), enforce=True):
        ask()
        ask()
    assert pickle.loads(pickle.dumps(raised.value)).limit == "steps"
    assert [run.summary for run in stored()] == [("a", "limit", 1, 1, ["step_limit"])]


def test_a_tool_that_is_not_allowed_does_not_run(spans):
    with pytest.raises(runlight.ToolNotAllowedError), runlight.run("a", allowed_tools=["read"], enforce=True):
        runlight.tool("delete")(lambda: pytest.fail("the tool ran"))()
    assert [span.attributes["error.type"] for span in spans] == ["ToolNotAllowedError"] * 2


def test_a_tool_records_schema_faults_and_any_result(spans):
    class Order(pydantic.BaseModel):
        cents: int

    @dataclasses.dataclass
    class Receipt:
        data: bytes
        tags: set

    with runlight.tool("pay", arguments={"cents": "many"}, parameters=Order) as paying:
        paying.result = [Receipt(b"abc", {2, 1}), Order(cents=1)]
    with pytest.raises(runlight.SchemaError, match="cents"):
        runlight.tool("pay", parameters=Order, enforce=True)(lambda cents: pytest.fail("the tool ran"))("many")
    attributes = spans[0].attributes
    assert attributes["runlight.tool.invalid_arguments"] == ["cents"]
    assert json.loads(attributes["gen_ai.tool.call.result"]) == [
        {"data": "[3 bytes omitted]", "tags": [1, 2]},
        {"cents": 1},
    ]


@pytest.mark.parametrize("is_async", [False, True])
def test_route_falls_back_after_a_fault_of_the_provider(provider, stored, is_async):
    provider.plays(error(), say())
    reply = runlight.route(["big", "small"], ask_async if is_async else ask)
    assert (asyncio.run(reply) if is_async else reply).model == "small"
    [run] = stored()
    assert (run.ending, run.model_calls, run.of("route", "outcome")) == ("normal", 2, ["fallback"])


def test_route_does_not_fall_back_after_a_bad_request(provider, spans):
    provider.plays(error(400, "Unknown parameter", "invalid_request_error"))
    with pytest.raises(openai.BadRequestError):
        runlight.route(["big", "small"], ask)
    assert [span.attributes["runlight.route.reason"] for span in spans if span.name == "route"] == ["big: bad_request"]


def test_the_redact_hook_sees_every_text_and_a_bad_attribute_is_left_out(provider, spans):
    provider.plays(say("Hello Zorblat"))
    runlight.configure(redact=lambda text: text.replace("Zorblat", "[name]"))
    try:
        with pytest.raises(KeyError), runlight.run("a", attributes={"who": "Zorblat", "gen_ai.x": 1, "api_key": "k"}):
            ask(text="I am Zorblat")
            runlight.verify("v", before="", after="Zorblat", expected="")
            runlight.tool("t")(lambda name: {}[name])("Zorblat")
    finally:
        runlight.configure()
    sent = "".join(span.to_json() for span in spans)
    assert "Zorblat" not in sent and "gen_ai.x" not in sent
    assert (spans[-1].attributes["who"], spans[-1].attributes["api_key"]) == ("[name]", "[masked:key]")
    _safety._warned.remove("its key is reserved for the SDK's own attributes")


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: runlight.run(""),
        lambda: runlight.run("a", limits={"steps": 1}),
        lambda: runlight.Limits(steps=-1),
        lambda: runlight.tool(effect="delete"),
        lambda: runlight.route("gpt-4o", ask),
        lambda: runlight.verify("v", "yes"),
        lambda: runlight.feedback("id"),
        lambda: runlight.feedback("id", rating=5),
    ],
)
def test_an_invalid_argument_is_a_type_error(misuse):
    with pytest.raises(TypeError):
        misuse()
