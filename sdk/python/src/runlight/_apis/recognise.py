"""Tells model calls from other requests by path and body, so that any host or gateway is covered."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from .._contract import CONTRACT
from .anthropic import ANTHROPIC
from .api import Api
from .embeddings import GEMINI_EMBEDDINGS, OPENAI_EMBEDDINGS
from .gemini import GEMINI
from .gemini_interactions import GEMINI_INTERACTIONS
from .messages import Json, child
from .openai_chat import OPENAI_CHAT
from .openai_responses import OPENAI_COMPACTION, OPENAI_RESPONSES


class Endpoint(NamedTuple):
    path: str
    api: Api
    matches_body: Callable[[Json], object]
    """Paths such as `/messages` are common outside model APIs."""


def _has_messages(body: Json) -> bool:
    return isinstance(body.get("messages"), list)


def _has_input(body: Json) -> bool:
    """A request may leave its input to a conversation that the provider has stored."""
    is_named = isinstance(body.get("model") or body.get("agent"), str)
    return is_named and any(
        key in body for key in ("input", "previous_response_id", "conversation", "previous_interaction_id")
    )


_ENDPOINTS = [
    Endpoint(r"/chat/completions/?$", OPENAI_CHAT, _has_messages),
    Endpoint(r"/messages/?$", ANTHROPIC, lambda body: "model" in body and _has_messages(body)),
    Endpoint(r"/responses/?$", OPENAI_RESPONSES, lambda body: _has_input(body) or child(body, "prompt").get("id")),
    Endpoint(r"/responses/compact/?$", OPENAI_COMPACTION, lambda body: "model" in body),
    Endpoint(r"/interactions/?$", GEMINI_INTERACTIONS, _has_input),
    Endpoint(r"/embeddings/?$", OPENAI_EMBEDDINGS, lambda body: "input" in body),
    Endpoint(r":(?:streamG|g)enerateContent$", GEMINI, lambda body: "contents" in body),
    Endpoint(r":(?:embedContent|batchEmbedContents)$", GEMINI_EMBEDDINGS, lambda body: True),
    Endpoint(r":(?:streamR|r)awPredict$", ANTHROPIC, lambda body: "anthropic_version" in body),
]

# These take a whole chat request and only count its tokens.
_COUNTING = re.compile(r"count[-_]?tokens|tokenize|token_counter|input_tokens", re.IGNORECASE)


@lru_cache(maxsize=1024)
def endpoint_at(path: str) -> Endpoint | None:
    return None if _COUNTING.search(path) else next((each for each in _ENDPOINTS if re.search(each.path, path)), None)


def may_be_chat(path: str, body: bytes) -> bool:
    """A cheap test before parsing a body that was sent to an unknown path."""
    return body.startswith(b"{") and b'"messages"' in body and b'"model"' in body and not _COUNTING.search(path)


def api_by_shape(body: Json, is_anthropic: bool) -> Api | None:
    """A guess, which only the reply can confirm."""
    opening = body["messages"][0] if _has_messages(body) and body["messages"] else None
    if isinstance(body.get("model"), str) and isinstance(opening, dict) and isinstance(opening.get("role"), str):
        return ANTHROPIC if is_anthropic else OPENAI_CHAT
    return None


@lru_cache(maxsize=1024)
def provider_at(host: str, path: str) -> str | None:
    by_host = (name for pattern, name in CONTRACT["providers"]["hosts"] if re.search(pattern, host))
    by_path = (name for part, name in CONTRACT["providers"]["paths"] if part in path)
    return next(by_host, None) or next(by_path, None)
