"""`verify`, which records whether a run did its job."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._json import dumps, map_strings
from .._privacy.text import redacted, scrub
from .._safety import safely, warn
from .._settings import settings
from .._tracing.positions import current_parent
from .._tracing.scope import current_scope, step_attributes
from .._tracing.span import Parent, Span
from .feedback import target_of
from .state import ABSENT, Difference, compare_states

_MAX_DIFFERENCES = 100
_MAX_VALUE_LENGTH = 2000


@dataclass(frozen=True)
class Verification:
    passed: bool
    differences: list[Difference]

    def __bool__(self) -> bool:
        return self.passed


def verify(
    name: str,
    passed: bool | None = None,
    *,
    before: Any = ABSENT,
    after: Any = ABSENT,
    expected: Any = ABSENT,
    ignore: Sequence[str] = (),
    constraint: bool = False,
    run_id: str | None = None,
) -> Verification:
    """Records a check, from a boolean or by comparing states. A failed check does not raise.

    runlight.verify("order refunded", before=before, after=read_order(), expected=before | {"status": "refunded"})
    runlight.verify("stayed under the limit", amount <= 100, constraint=True)
    """
    has_states = after is not ABSENT and expected is not ABSENT
    if not isinstance(name, str) or not name or not (passed is None if has_states else isinstance(passed, bool)):
        raise TypeError("verify needs a name, and either a boolean or the states before, after and expected")
    if isinstance(ignore, str):
        raise TypeError("verify: ignore must be a list of names or paths")
    target = None if run_id is None else target_of("verify", run_id)
    differences = compare_states(before, after, expected, ignore) if has_states else []
    verification = Verification(not differences if has_states else bool(passed), differences)
    with safely:
        _record(name, verification, constraint, target)
    return verification


def _record(name: str, verification: Verification, constraint: bool, target: str | None) -> None:
    scope = None if target else current_scope.get()
    parent = None if target else current_parent(scope)
    if not target and not parent:
        warn("verify", f'verify("{name}") belongs to no run. Call it inside run(), or give it a run_id.')
    # The collector takes a span with a remote parent for the end of a run, and a check does not end one.
    span = Span(f"verify {name}", Parent(parent.trace_id, parent.span_id) if parent else None)
    # A run's id does not tell whether that run was sampled.
    span.is_always_sent = not (scope and scope.agent)
    span.attributes.update(step_attributes(scope))
    span.set("runlight.kind", "check")
    span.set("runlight.target.run_id", target)
    span.set("runlight.check.name", name)
    span.set("runlight.check.passed", verification.passed)
    span.set("runlight.check.constraint", bool(constraint) or None)
    if verification.differences:
        span.set("runlight.check.differences", _describe(verification.differences))
    span.end()


def _describe(differences: list[Difference]) -> str:
    # The first difference of each kind comes first, so that the limit drops no kind, and with it no label.
    firsts = {each.kind: each.path for each in reversed(differences)}
    kept = sorted(differences, key=lambda each: firsts[each.kind] != each.path)[:_MAX_DIFFERENCES]
    if not settings().content:
        kept = [replace(each, values={}) for each in kept]
    described = [
        {"path": each.path, "kind": each.kind, **{name: _truncated(value) for name, value in each.values.items()}}
        for each in kept
    ]
    return scrub(dumps(described))


def _truncated(value: Any) -> Any:
    value = map_strings(value, redacted)
    text = dumps(value)
    return f"{scrub(text)[:_MAX_VALUE_LENGTH]}… [cut]" if len(text) > _MAX_VALUE_LENGTH else value
