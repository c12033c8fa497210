"""What is done to a text or a value before it leaves the process."""

import hmac
import os
import re
from typing import Any

from .._json import canonical, dumps, map_strings, parsed, to_json_value
from .._safety import warn
from .._settings import options, settings
from .masking import mask_secrets

_DATA_URL = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{256,}")
# The mix of cases and digits tells encoded bytes from a long run of one letter, or a genome.
_BLOB = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z0-9+/]+={0,2}")
_MIN_BLOB_LENGTH = 4096
_LOCAL_KEY = os.urandom(32)


def base64_size(data: str) -> int:
    return (len(data) - data[-2:].count("=")) * 3 // 4


def _omitted(size: int) -> str:
    return f"[{size} bytes omitted]"


def scrub(text: str) -> str:
    """Masks secrets and drops inline files. JSON stays JSON unless it is over the length limit."""
    if ";base64," in text:
        text = _DATA_URL.sub(lambda data: _omitted(base64_size(data[0])), text)
    return mask_secrets(text)[: settings().max_length]


def redacted(text: str) -> str:
    """Applies the application's `redact` hook. A hook that fails must not let the text through."""
    if not options.redact or not text:
        return text
    try:
        result: object = options.redact(text)
    except Exception:
        result = None
    if isinstance(result, str):
        return result
    warn("redact", "the redact hook raised or did not return a string, so the text was left out")
    return "[redacted]"


def redacted_value(value: Any) -> Any:
    """The hook sees each string of a value or of a JSON text, and cannot break its structure."""
    if not options.redact:
        return value
    if isinstance(value, str) and not isinstance(inner := parsed(value), str):
        return dumps(map_strings(inner, redacted))
    return map_strings(value, redacted)


def fingerprint(value: Any) -> str:
    """Stands for a value when content is off. The key never leaves the process, so nobody can test guesses."""
    shared = os.environ.get("RUNLIGHT_FINGERPRINT_KEY")
    digest = hmac.digest(shared.encode() if shared else _LOCAL_KEY, canonical(value).encode(errors="replace"), "sha256")
    return f"{'fps' if shared else 'fp'}:{digest.hex()[:16]}"


def text_of(value: Any) -> str:
    """A string as it is, and JSON for any other value, in both cases without binary data."""
    plain = map_strings(to_json_value(value, lambda data: _omitted(len(data))), _without_blob)
    return plain if isinstance(value, str) else dumps(plain)


def _without_blob(text: str) -> str:
    return _omitted(base64_size(text)) if len(text) >= _MIN_BLOB_LENGTH and _BLOB.fullmatch(text) else text


def sanitize_value(value: Any) -> str:
    text = text_of(value)
    if not text:
        return text
    return scrub(redacted_value(text)) if settings().content else fingerprint(text)
