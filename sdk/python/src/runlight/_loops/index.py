"""Remembers tool requests and failed attempts, so that the calls which follow them can join their loop."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .._apis.messages import Json
from .._json import canonical

if TYPE_CHECKING:
    from .loop import Loop

MAX_ENTRIES = 10_000

T = TypeVar("T")


class BoundedMultiMap(Generic[T]):
    """Forgets its oldest values."""

    def __init__(self) -> None:
        self._by_key: dict[object, list[T]] = {}
        self._keys: OrderedDict[T, object] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._keys)

    def get(self, key: object) -> list[T]:
        return self._by_key.get(key, [])

    def add(self, key: object, value: T) -> None:
        self._by_key.setdefault(key, []).append(value)
        self._keys[value] = key
        if len(self._keys) > MAX_ENTRIES:
            self.remove(next(iter(self._keys)))

    def remove(self, value: T) -> None:
        if value in self._keys:
            key = self._keys.pop(value)
            self._by_key[key].remove(value)
            if not self._by_key[key]:
                del self._by_key[key]

    def clear(self) -> None:
        self._by_key.clear()
        self._keys.clear()


@dataclass(eq=False)
class FailedAttempt:
    loop: "Loop"
    attempt: int


@dataclass(eq=False)
class ToolRequest:
    loop: "Loop"
    call_id: str
    arguments_hash: int
    prompt_hash: int
    """The two hashes tell loops apart where call ids repeat, or where there are none."""


failed_attempts: BoundedMultiMap[FailedAttempt] = BoundedMultiMap()
awaiting_result: BoundedMultiMap[ToolRequest] = BoundedMultiMap()
awaiting_execution: BoundedMultiMap[ToolRequest] = BoundedMultiMap()


def _hash_of(value: Any) -> int:
    return hash(canonical(value or {}))


def _prompt_hash(messages: list[Json]) -> int:
    """Only the user's last message counts, because applications trim older history."""
    for message in reversed(messages):
        if message.get("role") == "user" and message["parts"] and message["parts"][0]["type"] == "text":
            return hash(str(message["parts"][0]["content"]))
    return 0


def add_requests(loop: "Loop", messages: list[Json], calls: list[Json]) -> list[ToolRequest]:
    requests = []
    for call in calls:
        request = ToolRequest(loop, call["id"], _hash_of(call.get("arguments")), _prompt_hash(messages))
        awaiting_result.add((loop.owner, call["id"] or call["name"]), request)
        awaiting_execution.add((loop.owner, call["name"]), request)
        requests.append(request)
    return requests


def loop_answered_by(owner: int, messages: list[Json]) -> "Loop | None":
    """The loop whose tool request these messages answer. Results before the last assistant turn are only history."""
    if not awaiting_result:
        return None
    turn = next((at for at in reversed(range(len(messages))) if messages[at].get("role") == "assistant"), -1)
    calls = [part for part in messages[turn]["parts"] if part["type"] == "tool_call"] if turn >= 0 else []
    parts = (part for message in messages[turn + 1 :] for part in message["parts"])
    for result in (part for part in parts if part["type"] == "tool_call_response"):
        by_id = awaiting_result.get((owner, result["id"]))
        if len(by_id) == 1:
            return by_id[0].loop
        # Clients make up ids for calls that came without one.
        field = "id" if result["id"] else "name"
        call: Json = next((each for each in calls if each[field] == result.get(field)), {})
        hashes = _hash_of(call.get("arguments")), _prompt_hash(messages[: max(turn, 0)])
        candidates = by_id or awaiting_result.get((owner, call.get("name") or result.get("name")))
        matches = [each.loop for each in candidates if (each.arguments_hash, each.prompt_hash) == hashes]
        if matches:
            return next((loop for loop in reversed(matches) if loop.is_idle), matches[0])
    return None


def take_request(owner: int, name: str, arguments: str, call_id: str | None) -> ToolRequest | None:
    """The request that a tool is executing: by call id, else by arguments, else the only one of its name."""
    candidates = awaiting_execution.get((owner, name))
    if not candidates:
        return None
    arguments_hash = _hash_of(arguments)
    matches = [each for each in candidates if each.call_id == call_id]
    matches = matches or [each for each in candidates if each.arguments_hash == arguments_hash]
    found = matches[0] if matches else candidates[0] if len(candidates) == 1 else None
    if found:
        awaiting_execution.remove(found)
    return found


def take_failure(key: object, attempt: int | None) -> FailedAttempt | None:
    """The attempt that a request retries. `attempt` is the client's own count, where it can be trusted."""
    found = next((each for each in failed_attempts.get(key) if attempt in (None, each.attempt + 1)), None)
    if found:
        failed_attempts.remove(found)
    return found
