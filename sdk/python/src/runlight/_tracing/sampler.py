"""Samples by the threshold rule of OpenTelemetry's consistent probability sampling, as the Node SDK does.

`TraceIdRatioBased` reads the trace id in another way, and writes no `ot=th:` from which the collector can weigh a run.
"""

import math
from dataclasses import dataclass
from functools import cache

from opentelemetry import trace

from .._settings import env

_RANDOM_VALUES = 1 << 56


@dataclass(frozen=True)
class Sampler:
    threshold: int = 0
    trace_state: trace.TraceState | None = None

    def keeps(self, trace_id: int) -> bool:
        return trace_id % _RANDOM_VALUES >= self.threshold


ALWAYS_ON = Sampler()


@cache
def sampler_of(name: str, argument: str) -> Sampler:
    try:
        ratio = float(argument or 1) if name.endswith("traceidratio") else 0 if name.endswith("always_off") else 1
    except ValueError:
        return ALWAYS_ON
    if not 0 <= ratio < 1:
        return ALWAYS_ON
    if ratio == 0:
        return Sampler(_RANDOM_VALUES)
    threshold = math.floor((1 - ratio) * 2**48)
    digits = f"{threshold:012x}".rstrip("0") or "0"
    return Sampler(threshold << 8, trace.TraceState([("ot", f"th:{digits}")]))


@cache
def _from_environment() -> Sampler:
    return sampler_of(env("OTEL_TRACES_SAMPLER"), env("OTEL_TRACES_SAMPLER_ARG"))


def current_sampler() -> Sampler:
    """If the application has a tracer provider, the variables are meant for that."""
    sampler = _from_environment()
    is_ours = sampler is ALWAYS_ON or isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
    return sampler if is_ours else ALWAYS_ON
