"""The providers' own clients, with the one import and no other Runlight code."""

import asyncio
import gc
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import anthropic
import httpx
import openai
import pytest
from google import genai
from provider import CACHED, INPUT, OUTPUT, Turn, call, error, say

from runlight._calls import exchange
from runlight._calls.events import EventParser
from runlight._tracing import lifecycle

HELLO = [{"role": "user", "content": "Hello"}]
CHAT = {"model": "gpt-4o", "messages": HELLO}


def chat_loop(client, question="Weather?"):
    messages = [{"role": "user", "content": question}]
    while (message := client.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message).tool_calls:
        messages += [
            message,
            *({"role": "tool", "tool_call_id": each.id, "content": "Sunny"} for each in message.tool_calls),
        ]
    return message.content


@pytest.mark.parametrize("compresses", [False, True])
def test_a_tool_loop_with_a_retry_is_one_run(provider, stored, compresses):
    provider.compresses = compresses
    provider.plays(call(city="Paris"), error(), say())
    assert chat_loop(openai.OpenAI()) == "It is sunny."
    [run] = stored()
    assert run.summary == ("app", "normal", 3, 1, ["capacity_error"])
    assert (run.input_tokens, run.cached_input_tokens, run.output_tokens) == (2 * INPUT, 2 * CACHED, 2 * OUTPUT)
    assert run.of("model", "attempt", "error_class") == [(1, ""), (1, "rate_limit"), (2, "")]


def test_loops_in_threads_stay_apart(provider, stored):
    together = Barrier(2)

    def turn(request):
        together.wait(60)
        return say() if "Sunny" in request else call(city="Paris")

    provider.plays(*[turn] * 4)
    client = openai.OpenAI()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda question: chat_loop(client, question), ["One?", "Two?"]))
    assert [run.summary for run in stored()] == [("app", "normal", 2, 1, [])] * 2


def test_the_unread_error_of_a_retried_stream_is_classified(provider, stored):
    provider.plays(error(429, "Your credit balance is too low"), say())

    async def main():
        async with anthropic.AsyncAnthropic().messages.stream(
            model="claude-haiku-4-5", max_tokens=9, messages=HELLO
        ) as stream:
            return await stream.get_final_text()

    assert asyncio.run(main()) == "It is sunny."
    [run] = stored()
    assert run.of("model", "error_class", "input_tokens") == [("quota_exhausted", None), ("", INPUT)]


def test_anthropics_tool_runner_is_one_run(provider, stored):
    @anthropic.beta_tool
    def get_weather(city: str) -> str:
        """Gets the weather."""
        return "Sunny"

    provider.plays(call(city="Paris"), say())
    anthropic.Anthropic().beta.messages.tool_runner(
        model="claude-haiku-4-5", max_tokens=9, messages=HELLO, tools=[get_weather]
    ).until_done()
    assert [run.summary for run in stored()] == [("app", "normal", 2, 1, [])]


@pytest.mark.parametrize("how", ["sync", "stream", "async", "async stream"])
def test_gemini_with_automatic_function_calls(provider, stored, how):
    def get_weather(city: str) -> str:
        return "Sunny"

    provider.compresses = True
    provider.plays(call(city="Paris"), say())
    client = genai.Client(api_key="scripted", http_options={"base_url": provider.url})
    request = {"model": "gemini-2.5-flash", "contents": "Weather?", "config": {"tools": [get_weather]}}

    async def main():
        async with client.aio as aio:
            if how == "async":
                return [await aio.models.generate_content(**request)]
            return [chunk async for chunk in await aio.models.generate_content_stream(**request)]

    if how == "sync":
        replies = [client.models.generate_content(**request)]
    else:
        replies = list(client.models.generate_content_stream(**request)) if how == "stream" else asyncio.run(main())
    assert replies[-1].text == "It is sunny."
    [run] = stored()
    assert (run.summary, run.cached_input_tokens) == (("app", "normal", 2, 1, []), 2 * CACHED)


def test_openai_over_aiohttp(provider, spans):
    async def main():
        async with openai.AsyncOpenAI(http_client=openai.DefaultAioHttpClient()) as client:
            await client.chat.completions.create(**CHAT)
            return [chunk async for chunk in await client.chat.completions.create(**CHAT, stream=True)]

    provider.compresses = True
    provider.plays(error(), say(), say())
    asyncio.run(main())
    calls = [span.attributes for span in spans if span.name == "chat gpt-4o"]
    assert [(each["runlight.attempt"], each.get("gen_ai.usage.input_tokens")) for each in calls] == [
        (1, None),
        (2, INPUT),
        (1, INPUT),
    ]


def test_httpx_by_hand_on_an_unknown_path(provider, spans):
    reply = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
    provider.compresses = True
    provider.plays({"reply": reply, "headers": {"x-ratelimit-remaining-tokens": "7"}}, {"reply": {"saved": True}})
    assert httpx.post(f"{provider.url}/llm", json=CHAT).json() == reply
    httpx.post(f"{provider.url}/save", json=CHAT)
    assert [span.attributes["runlight.rate_limit.tokens.remaining"] for span in spans] == [7]


@pytest.mark.parametrize("how", ["closed", "dropped", "kept"])
def test_an_abandoned_stream_is_cancelled(provider, spans, monkeypatch, how):
    provider.plays(Turn("It is", stalls=True))
    client = openai.OpenAI()
    stream = client.chat.completions.create(**CHAT, stream=True)
    next(stream)
    if how == "closed":
        stream.close()
    elif how == "dropped":
        del stream
        gc.collect()
    else:
        monkeypatch.setattr(exchange, "_ABANDONED_NS", 0)
        lifecycle._expire()
    [span] = spans
    assert span.attributes["runlight.cancelled"] is True
    assert "It is" in span.attributes["gen_ai.output.messages"]


def test_a_cancelled_task_cancels_its_call(provider, spans):
    provider.plays(Turn("It is", stalls=True))

    async def main():
        async for _ in await openai.AsyncOpenAI().chat.completions.create(**CHAT, stream=True):
            asyncio.current_task().cancel()

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert [(span.attributes["runlight.cancelled"], span.status.is_ok) for span in spans] == [(True, True)]


def test_a_refused_connection_is_an_error(stored):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(openai.APIConnectionError):
            openai.OpenAI(
                base_url=f"http://127.0.0.1:{unused.getsockname()[1]}", max_retries=0
            ).chat.completions.create(**CHAT)
    [run] = stored()
    assert (run.ending, run.of("model", "error_class")) == ("error", ["connection"])


def test_an_echoed_key_and_a_lone_surrogate_are_harmless(provider, stored):
    provider.plays(error(401, "Bad key correct-horse \ud83d", "invalid_api_key"))
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(api_key="correct-horse").chat.completions.create(**CHAT)
    assert stored()[0].of("model", "error_message") == ["Bad key [masked:key] ?"]


def test_a_repeated_prompt_is_masked_each_time_and_a_huge_one_is_cut(provider, spans):
    client, key = openai.OpenAI(), "sk-Zq7f3A9c1B8e2D4a6C0b5E7d9F1a3c5e"
    for text in (f"Use {key}", f"Use {key}", "word " * 500_000):
        provider.plays(say())
        client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": text}, *HELLO])
    sent = [
        [each["parts"][0]["content"] for each in json.loads(span.attributes["gen_ai.input.messages"])] for span in spans
    ]
    assert sent[:2] == [["Use [masked:key]", "Hello"]] * 2
    assert sent[2][0].endswith("… [cut]") and sent[2][1] == "Hello"


def test_events_are_split_at_any_chunk_boundary():
    data = b': note\r\nevent: a\r\ndata: {"a":\r\ndata: 1}\r\n\r\ndata: [DONE]\n\n'
    for at in range(len(data)):
        parser = EventParser()
        assert parser.feed(data[:at]) + parser.feed(data[at:]) == [b'{"a":\n1}', b"[DONE]"]
