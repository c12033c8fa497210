"""Writes lists of messages or tools as masked JSON.

An agent sends its tools and its whole history again with every call, and writing and masking them is most of what
tracing costs. So the texts of recent items are kept.
"""

import marshal

from .._apis.messages import Json
from .._json import dumps
from .._settings import settings
from .text import scrub

_MAX_KEPT_BYTES = 4 * 2**20
_ENTRY_BYTES = 200
# In later versions, the bytes of equal values differ with their reference counts.
_MARSHAL_VERSION = 2

_texts: dict[bytes, str] = {}
_kept_bytes = 0


def scrubbed_list(items: list[Json]) -> str | None:
    """Returns None if the JSON is over the length limit."""
    keys = [marshal.dumps(item, _MARSHAL_VERSION) for item in items]
    texts = [_texts.get(key, "") for key in keys]
    if new := [at for at, text in enumerate(texts) if not text]:
        # One pass masks them all. JSON has no line breaks of its own.
        lines = "\n".join(dumps(items[at]) for at in new)
        if len(lines) >= settings().max_length or len(masked := scrub(lines)) >= settings().max_length:
            return None
        for at, text in zip(new, masked.split("\n"), strict=True):
            texts[at] = text
            _keep(keys[at], text)
    whole = f"[{','.join(texts)}]"
    return whole if len(whole) <= settings().max_length else None


def _keep(key: bytes, text: str) -> None:
    global _kept_bytes
    _texts[key] = text
    _kept_bytes += len(key) + len(text) + _ENTRY_BYTES
    if _kept_bytes > _MAX_KEPT_BYTES:
        _texts.clear()
        _kept_bytes = 0
