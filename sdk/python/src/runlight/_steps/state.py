"""Compares the state that an agent left with the state that it should have left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from .._json import to_json_value


class _Absent:
    def __repr__(self) -> str:
        return "<absent>"


ABSENT: Any = _Absent()


@dataclass(frozen=True)
class Difference:
    """One field that a check found wrong. The path joins keys and positions with dots, and "" is the whole state."""

    path: str
    kind: Literal["missing_effect", "wrong_value", "extra_effect"]
    values: dict[str, Any]
    """The field's `before`, `expected` and `after`. A state that does not have the field is left out."""


def compare_states(before: Any, after: Any, expected: Any, ignore: Sequence[str] = ()) -> list[Difference]:
    states = (state if state is ABSENT else to_json_value(state) for state in (before, expected, after))
    return list(_differences((), ignore, *states))


def _differences(path: tuple[str, ...], ignore: Sequence[str], *states: Any) -> Iterator[Difference]:
    before, expected, after = states
    if _is_ignored(path, ignore):
        return
    if isinstance(expected, dict | list) and type(expected) is type(after):
        all_fields = [_fields(state) for state in states]
        for key in all_fields[1] | all_fields[2]:
            yield from _differences((*path, key), ignore, *(fields.get(key, ABSENT) for fields in all_fields))
        return
    # In Python `True == 1`, and in JSON they differ.
    if expected == after and isinstance(expected, bool) == isinstance(after, bool):
        return

    def is_as_before(value: Any) -> bool:
        return (
            next(_differences(path, ignore, ABSENT, before, value), None) is None
            if before is not ABSENT
            else value is ABSENT
        )

    values = {
        name: state for name, state in zip(("before", "expected", "after"), states, strict=True) if state is not ABSENT
    }
    if is_as_before(expected):
        yield Difference(".".join(path), "extra_effect", values)
    else:
        yield Difference(".".join(path), "missing_effect" if is_as_before(after) else "wrong_value", values)


def _fields(state: Any) -> dict[str, Any]:
    if isinstance(state, list):
        return {str(position): item for position, item in enumerate(state)}
    return state if isinstance(state, dict) else {}


def _is_ignored(path: tuple[str, ...], patterns: Sequence[str]) -> bool:
    for pattern in patterns:
        parts = pattern.split(".")
        is_path = len(parts) == len(path) and all(part in ("*", key) for part, key in zip(parts, path, strict=True))
        if is_path or path[-1:] == (pattern,):
            return True
    return False
