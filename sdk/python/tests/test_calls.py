"""What the vectors cannot say: calls that overlap, and what is kept between calls."""

import json

import openai
import pytest
from provider import Turn

from runlight._privacy import lists
from runlight._privacy.masking import mask_secrets
from runlight._settings import settings


def message(text):
    return {"role": "user", "parts": [{"type": "text", "content": text}]}


def test_a_background_response_that_is_cancelled_while_its_stream_is_open_keeps_its_usage(provider, spans):
    def cancelled(_):
        return {"reply": {"id": reply_id, "status": "cancelled", "usage": {"input_tokens": 100, "output_tokens": 7}}}

    provider.plays(Turn("Hello", stalls=True), cancelled)
    responses = openai.OpenAI().responses
    with responses.create(model="gpt-5", input="Hi", background=True, stream=True) as stream:
        reply_id = next(stream).response.id
        responses.cancel(reply_id)
    outcomes = [
        (span.attributes["gen_ai.usage.output_tokens"], span.attributes["runlight.cancelled"]) for span in spans
    ]
    assert outcomes == [(7, True)]


@pytest.mark.parametrize("kept_bytes", [0, 1000, 2**20])
def test_a_growing_history_is_written_and_masked_as_if_it_were_new(monkeypatch, kept_bytes):
    monkeypatch.setattr(lists, "_MAX_KEPT_BYTES", kept_bytes)
    monkeypatch.setattr(lists, "_texts", {})
    history = []
    for text in ["Hi", "Two\nlines", "Bearer abcdefgh12345678ijkl", "Hi", "Grüße \ud800", 1, True, 1.0]:
        history.append(message(text))
        whole = json.dumps(history, ensure_ascii=False, separators=(",", ":"))
        assert lists.scrubbed_list(history) == mask_secrets(whole)
    assert "[masked:token]" in lists.scrubbed_list(history)
    assert sum(len(key) + len(text) for key, text in lists._texts.items()) <= kept_bytes


def test_a_list_over_the_length_limit_is_left_to_be_cut_although_its_items_are_known():
    half = message("a b " * (settings().max_length // 8))
    assert lists.scrubbed_list([half])
    assert lists.scrubbed_list([half, half]) is None
    assert lists.scrubbed_list([message("a b " * settings().max_length)]) is None
