"""`feedback`, which records what a person thought of a run."""

import math

from .._privacy.text import sanitize_value
from .._safety import safely
from .._settings import settings
from .._tracing.span import Span


def feedback(
    run_id: str,
    *,
    rating: float | None = None,
    overridden: bool | None = None,
    review_ms: float | None = None,
    fix_ms: float | None = None,
    switch_ms: float | None = None,
    comment: str | None = None,
) -> None:
    """Call it at any later time, from any process. `rating` is from 0 (worst) to 1 (best).

    runlight.feedback(run_id, rating=0.2, overridden=True, fix_ms=90_000)
    """
    target = target_of("feedback", run_id)
    times = {"review_ms": review_ms, "fix_ms": fix_ms, "switch_ms": switch_ms}
    if all(value is None for value in (rating, overridden, comment, *times.values())):
        raise TypeError("feedback needs at least one of rating, overridden, review_ms, fix_ms, switch_ms and comment")
    _check("rating", rating, _is_amount(rating, 1), "a number from 0 to 1")
    _check("overridden", overridden, isinstance(overridden, bool), "a boolean")
    _check("comment", comment, isinstance(comment, str), "text")
    for name, value in times.items():
        _check(name, value, _is_amount(value, math.inf), "milliseconds")

    with safely:
        span = Span("feedback")
        # A run's id does not tell whether that run was sampled.
        span.is_always_sent = True
        span.set("runlight.kind", "feedback")
        span.set("runlight.target.run_id", target)
        fields = {"rating": rating, "overridden": overridden, **times}
        span.set_all({f"runlight.feedback.{name}": value for name, value in fields.items()})
        if comment and settings().content:
            span.set("runlight.feedback.comment", sanitize_value(comment))
        span.end()


def _is_amount(value: object, maximum: float) -> bool:
    return (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and math.isfinite(value)
        and 0 <= value <= maximum
    )


def _check(name: str, value: object, is_valid: bool, wanted: str) -> None:
    if value is not None and not is_valid:
        raise TypeError(f"feedback: {name} must be {wanted}")


def target_of(helper: str, run_id: object) -> str:
    if not isinstance(run_id, str) or not run_id:
        raise TypeError(f"{helper} needs the id of a run")
    return run_id
