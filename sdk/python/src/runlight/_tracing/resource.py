"""Describes this process. The standard variables win over the application's own resource, and that over defaults."""

import socket
from functools import lru_cache

from opentelemetry import trace
from opentelemetry.sdk.resources import OTELResourceDetector, Resource

from .._privacy.attributes import resource_attributes
from .._settings import settings


class _HashedResource(Resource):
    """The encoder groups spans by resource, and `Resource` serialises itself for each hash."""

    __hash__ = object.__hash__


_latest: tuple[Resource | None, Resource] | None = None


def current_resource(run_id: str | None = None) -> Resource:
    """`run_id` names the run for a span that cannot have the attribute, because it would start a run there."""
    global _latest
    app = getattr(trace.get_tracer_provider(), "resource", None)
    if _latest is None or _latest[0] is not app:
        _latest = app, _describe(app)
    return _with_run_id(_latest[1], run_id) if run_id else _latest[1]


def _describe(app: Resource | None) -> Resource:
    attributes = {
        "host.name": socket.gethostname(),
        **(app or Resource.create()).attributes,
        **OTELResourceDetector().detect().attributes,
        "telemetry.sdk.language": "python",
        **({} if settings().content else {"runlight.content": "fingerprints"}),
    }
    return _HashedResource(resource_attributes(attributes))


@lru_cache(maxsize=256)
def _with_run_id(resource: Resource, run_id: str) -> Resource:
    return _HashedResource({**resource.attributes, "runlight.run.id": run_id})


def default_run_id(trace_id: int) -> str:
    """The id that the collector gives a run that has no `runlight.run.id` on its span."""
    return str(current_resource().attributes.get("runlight.run.id") or f"{trace_id:032x}")
