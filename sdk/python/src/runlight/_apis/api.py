"""The wire format of a provider's API, and what is read from it.

Payloads are not validated, so the caller must catch the error that an unknown shape causes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._failure import Failure
from .messages import Json, text


@dataclass
class Request:
    model: Any = None
    stream: Any = None
    max_tokens: Any = None
    temperature: Any = None
    top_p: Any = None
    wants_json: bool = False
    forces_tool: bool = False
    """The caller named the tool that the model must call, so the call is the answer."""
    is_background: bool = False
    system: list[Json] | None = None
    messages: list[Json] = field(default_factory=list)
    tools: list[Json] | None = None
    continuation: str | None = None
    """The `continuation` of the reply that this request takes up."""


class Choice:
    """One of a reply's alternative answers. A stream fills its parts piece by piece, under the API's own keys."""

    def __init__(self) -> None:
        self.parts: dict[object, Json] = {}
        self.finish_reason: str | None = None

    def add(self, parts: list[Json]) -> None:
        for part in parts:
            self.parts[object()] = part

    def append(self, key: object, kind: str, piece: object) -> None:
        if not piece or not isinstance(piece, str):
            return
        part = self.parts.get(key)
        if part and "content" in part:
            part["content"] += piece
        else:
            self.parts[key] = text(piece, kind)

    def append_arguments(self, key: object, piece: str | None) -> None:
        part = self.parts.get(key)
        if piece and part and part["type"] == "tool_call":
            so_far = part.get("arguments")
            part["arguments"] = so_far + piece if isinstance(so_far, str) else piece


@dataclass
class Reply:
    """What a provider has answered so far."""

    id: Any = None
    model: Any = None
    usage: Json = field(default_factory=dict)
    """Input includes cache reads and writes, and output includes reasoning. `_calls/attributes.py` has the keys."""
    service_tier: Any = None
    hosted_tools: dict[str, int] | None = None
    billed_usd: Any = None
    work_seconds: float | None = None
    """How long the provider worked, by its own clock."""
    continuation: str | None = None
    """An id that the loop's next request will carry, where the reply is no answer and asks for no tool either."""
    failure: Failure | None = None
    """An error inside a reply whose status was 200."""
    is_complete: bool = False
    choices: dict[int, Choice] = field(default_factory=dict)

    def choice(self, index: int | None = 0) -> Choice:
        return self.choices.get(index or 0) or self.choices.setdefault(index or 0, Choice())

    def finish(self, reason: str | None, index: int | None = 0) -> None:
        if reason:
            self.choice(index).finish_reason = reason
            self.is_complete = True

    def identify(self, reply_id: Any, model: Any) -> None:
        self.id = self.id or reply_id
        self.model = self.model or model

    def tool_calls(self) -> list[Json]:
        return [part for each in self.choices.values() for part in each.parts.values() if part["type"] == "tool_call"]


@dataclass(frozen=True)
class Api:
    name: str
    operation: str
    provider: str
    """The provider to record when the host is not a known one."""
    request: Callable[[Json, str], Request]
    """Takes the body and the path."""
    read: Callable[[Reply, Json, Request], None]
    """Takes a whole reply or one event of a stream."""


def total(main: Any, *others: Any) -> Any:
    """Adds the parts of a count. It is unknown if its main part is."""
    return main + sum(other or 0 for other in others) if isinstance(main, int | float) else None


def uses_of(counts: Mapping[str, Any]) -> dict[str, int] | None:
    return {name: count for name, count in counts.items() if isinstance(count, int) and count > 0} or None
