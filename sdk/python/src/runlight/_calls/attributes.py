"""Writes a request, its response headers and its reply onto a span, in the GenAI conventions."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from .._apis.api import Reply, Request
from .._apis.messages import present
from .._json import dumps
from .._privacy.messages import sanitize_messages, sanitize_tools
from .._tracing.span import Span

_USAGE = {
    "input": "gen_ai.usage.input_tokens",
    "cache_read": "gen_ai.usage.cache_read.input_tokens",
    "cache_write": "gen_ai.usage.cache_write.input_tokens",
    "cache_write_hour": "runlight.usage.cache_write_1h.input_tokens",
    "output": "gen_ai.usage.output_tokens",
    "reasoning": "gen_ai.usage.reasoning.output_tokens",
    "audio_input": "gen_ai.usage.audio.input_tokens",
    "audio_cache_read": "gen_ai.usage.audio.cache_read.input_tokens",
    "audio_output": "gen_ai.usage.audio.output_tokens",
    "image_input": "gen_ai.usage.image.input_tokens",
    "image_cache_read": "gen_ai.usage.image.cache_read.input_tokens",
    "image_output": "gen_ai.usage.image.output_tokens",
    "video_input": "runlight.usage.video.input_tokens",
    "video_output": "runlight.usage.video.output_tokens",
}

_HEADERS = {
    "x-ratelimit-limit-requests": "runlight.rate_limit.requests.limit",
    "x-ratelimit-remaining-requests": "runlight.rate_limit.requests.remaining",
    "x-ratelimit-limit-tokens": "runlight.rate_limit.tokens.limit",
    "x-ratelimit-remaining-tokens": "runlight.rate_limit.tokens.remaining",
    "anthropic-ratelimit-requests-limit": "runlight.rate_limit.requests.limit",
    "anthropic-ratelimit-requests-remaining": "runlight.rate_limit.requests.remaining",
    "anthropic-ratelimit-tokens-limit": "runlight.rate_limit.tokens.limit",
    "anthropic-ratelimit-tokens-remaining": "runlight.rate_limit.tokens.remaining",
}


def as_amount(value: object) -> float | None:
    """A faulty server may put anything, even the prompt, where a number or a name belongs."""
    return value if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf else None


def as_name(value: object) -> str | None:
    return value[:256] if isinstance(value, str) else None


def header_amount(text: str | None) -> float | None:
    if not text:
        return None
    try:
        return as_amount(int(text) if text.isdecimal() else float(text))
    except ValueError:
        return None


def write_request(span: Span, request: Request) -> None:
    span.set("gen_ai.request.model", as_name(request.model))
    span.set("gen_ai.request.stream", request.stream is True or None)
    span.set("gen_ai.request.max_tokens", as_amount(request.max_tokens))
    span.set("gen_ai.request.temperature", as_amount(request.temperature))
    span.set("gen_ai.request.top_p", as_amount(request.top_p))
    span.set("gen_ai.output.type", "json" if request.wants_json else None)
    span.set("gen_ai.system_instructions", sanitize_messages(request.system))
    span.set("gen_ai.tool.definitions", sanitize_tools(request.tools))
    span.set("gen_ai.input.messages", sanitize_messages(request.messages))


def write_headers(span: Span, headers: Mapping[str, str]) -> None:
    for name in headers.keys() & _HEADERS.keys():
        span.set(_HEADERS[name], header_amount(headers[name]))
    # LiteLLM reports 0 for a stream, whose cost it does not know yet, and for a model that it has no price for.
    span.set("runlight.cost.billed_usd", header_amount(headers.get("x-litellm-response-cost")) or None)


def retry_after_ms(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 1), ("retry-after", 1000)):
        if (amount := header_amount(headers.get(name))) is not None:
            return amount * scale
    with suppress(TypeError, ValueError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()) * 1000
    return None


def write_reply(span: Span, reply: Reply) -> None:
    span.set("gen_ai.response.id", as_name(reply.id))
    span.set("gen_ai.response.model", as_name(reply.model))
    for name, count in reply.usage.items():
        if count is not None and name in _USAGE:
            span.set(_USAGE[name], as_amount(count))
    span.set("runlight.service_tier", as_name(reply.service_tier))
    span.set("runlight.usage.hosted_tools", reply.hosted_tools and dumps(reply.hosted_tools))
    span.set("runlight.cost.billed_usd", as_amount(reply.billed_usd))

    messages = [
        present(role="assistant", parts=list(choice.parts.values()), finish_reason=as_name(choice.finish_reason))
        for choice in reply.choices.values()
        if choice.parts or choice.finish_reason
    ]
    span.set(
        "gen_ai.response.finish_reasons",
        [each["finish_reason"] for each in messages if "finish_reason" in each] or None,
    )
    span.set("gen_ai.output.messages", sanitize_messages(messages))
