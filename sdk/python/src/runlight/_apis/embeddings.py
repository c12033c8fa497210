"""Embeddings. Neither the texts nor the vectors are recorded, because they are bulk data and not a conversation."""

from .api import Api, Reply, Request
from .error_body import error_in
from .gemini import model_in_path
from .messages import Json, child, first
from .openai_parts import bill_of


def _request(body: Json, path: str) -> Request:
    return Request(model=model_in_path(path) or body.get("model"))


def _read(reply: Reply, payload: Json, request: Request) -> None:
    if payload.get("error"):
        reply.failure = error_in(payload["error"])
    usage = child(payload, "usage") or child(payload, "usageMetadata")
    count = first(*(usage.get(name) for name in ("prompt_tokens", "total_tokens", "promptTokenCount")))
    if count is not None:
        reply.usage = {"input": count, "output": 0}
    reply.billed_usd = bill_of(usage)
    reply.model = payload.get("model")
    reply.is_complete = True


OPENAI_EMBEDDINGS = Api("openai.embeddings", "embeddings", "openai", _request, _read)
GEMINI_EMBEDDINGS = Api("gemini.embeddings", "embeddings", "gcp.gemini", _request, _read)
