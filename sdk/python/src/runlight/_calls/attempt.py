"""Reads an outgoing HTTP request, without changing it or using it up."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

from .._apis.api import Api
from .._apis.messages import Json
from .._apis.recognise import api_by_shape, endpoint_at, may_be_chat
from .._privacy.errors import register_credential
from .attributes import header_amount

_CREDENTIAL_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    path: str
    query: str


@lru_cache(maxsize=256)
def address_of(url: str) -> Address:
    parts = urlsplit(url)
    return Address(
        parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80), parts.path, parts.query
    )


@dataclass
class Attempt:
    """One attempt at a model call, as it was sent."""

    api: Api
    address: Address
    headers: Mapping[str, str]
    body: Json
    raw_body: bytes
    is_guess: bool = False
    """The request only looked like a model call. Unless the reply does too, it leaves no span."""

    def stated_number(self) -> int | None:
        """The count that OpenAI's and Anthropic's clients send. It is 0 for a retry that a caller makes itself."""
        retries = header_amount(self.headers.get("x-stainless-retry-count"))
        return None if retries is None else int(retries) + 1

    def register_credentials(self) -> None:
        for name in _CREDENTIAL_HEADERS:
            register_credential(self.headers.get(name, "").rpartition(" ")[2])
        for name, value in parse_qsl(self.address.query):
            if re.search("key|token|sig|secret|code", name, re.IGNORECASE):
                register_credential(value)


def attempt_in(address: Address, headers: Mapping[str, str], body: object) -> Attempt | None:
    """The model call that a POST request makes, if it makes one."""
    endpoint = endpoint_at(address.path)
    raw = body.encode(errors="replace") if isinstance(body, str) else body
    if not isinstance(raw, bytes):
        # Reading a body that is a stream would consume it, so only the response is recorded.
        return Attempt(endpoint.api, address, headers, {}, b"", is_guess=True) if endpoint else None
    if not endpoint and not may_be_chat(address.path, raw):
        return None
    try:
        parsed = json.loads(raw)
    except ValueError:
        return None
    if not isinstance(parsed, dict):
        return None
    if endpoint:
        return Attempt(endpoint.api, address, headers, parsed, raw) if endpoint.matches_body(parsed) else None
    api = api_by_shape(parsed, "anthropic-version" in headers)
    return Attempt(api, address, headers, parsed, raw, is_guess=True) if api else None
