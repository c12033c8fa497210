"""Sends one batch with OpenTelemetry's exporter, and says what became of it."""

import importlib
import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

import requests
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from .._settings import env, otlp_env, settings

THREAD_NAME = "runlight-export"
_RETRIED_STATUSES = (408, 429, 502, 503, 504)
_PROTOCOL_HEADERS = ("content-type", "content-encoding", "content-length", "user-agent")


@dataclass(frozen=True)
class Result:
    action: Literal["done", "retry", "drop"]
    reason: str = ""
    retry_after: float = 0


class _Unsent(Exception):
    """Ends the exporter's own retries, which take many seconds and then drop the batch. The queue retries instead."""


class _Session(requests.Session):
    """The exporter reports only success or failure, so this session keeps the collector's reply."""

    result: Result | None = None

    def send(self, request: requests.PreparedRequest, **kwargs: Any) -> requests.Response:
        if env("RUNLIGHT_URL") or (settings().is_runlight and env("RUNLIGHT_API_KEY")):
            # The exporter adds the standard endpoint's headers, which may hold another vendor's key.
            for name in [name for name in request.headers if name.lower() not in _PROTOCOL_HEADERS]:
                del request.headers[name]
            if key := env("RUNLIGHT_API_KEY"):
                request.headers["authorization"] = f"Bearer {key}"
                if project := env("RUNLIGHT_PROJECT"):
                    request.headers["runlight-project"] = project
        if settings().is_runlight:
            kwargs.update(verify=env("REQUESTS_CA_BUNDLE") or True, cert=None)
        try:
            response = super().send(request, **{**kwargs, "allow_redirects": False})
        except (requests.ConnectionError, requests.Timeout) as error:
            self.result = Result("retry", type(error).__name__)
            raise _Unsent from None
        self.result = _result_of(response)
        if self.result.action != "done":
            raise _Unsent
        return response


def _result_of(response: requests.Response) -> Result:
    status = response.status_code
    if status < 300:
        is_protobuf = "protobuf" in response.headers.get("content-type", "")
        partial = ExportTraceServiceResponse.FromString(response.content if is_protobuf else b"").partial_success
        return (
            Result("drop", partial.error_message or "a partial success") if partial.rejected_spans else Result("done")
        )
    # The body is a protobuf Status or text. In both cases its printable part is the explanation.
    explanation = "".join(filter(str.isprintable, response.content[:300].decode(errors="ignore")))
    wait = response.headers.get("retry-after", "")
    action: Literal["retry", "drop"] = "retry" if status in _RETRIED_STATUSES else "drop"
    return Result(action, f"HTTP {status} {explanation}".strip(), min(int(wait), 60) if wait.isdecimal() else 0)


def _is_other_thread(record: logging.LogRecord) -> bool:
    return threading.current_thread().name != THREAD_NAME


class Sender:
    def __init__(self) -> None:
        self._session: _Session | None = None
        self._exporter: SpanExporter | None = None

    def send(self, spans: Sequence[ReadableSpan]) -> Result:
        try:
            self._exporter = self._exporter or self._create_exporter()
            if self._session:
                self._session.result = None
            if self._exporter.export(spans) is SpanExportResult.SUCCESS:
                return Result("done")
            reason = "the exporter failed. Check the address and the OTEL_EXPORTER_OTLP_* variables"
        except ImportError:
            reason = "gRPC needs the package opentelemetry-exporter-otlp-proto-grpc"
        except Exception as error:
            reason = type(error).__name__
        return (self._session and self._session.result) or Result("drop", reason)

    def _create_exporter(self) -> SpanExporter:
        if not settings().is_runlight and otlp_env("PROTOCOL") == "grpc":
            module = importlib.import_module("opentelemetry.exporter.otlp.proto.grpc.trace_exporter")
            return cast(SpanExporter, module.OTLPSpanExporter())
        # The exporter logs each failure, and the queue warns once instead.
        logging.getLogger(OTLPSpanExporter.__module__).addFilter(_is_other_thread)
        self._session = _Session()
        base = settings().url.rstrip("/").removesuffix("/v1/traces")
        return OTLPSpanExporter(f"{base}/v1/traces" if settings().is_runlight else None, session=self._session)
