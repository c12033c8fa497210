"""Applies the privacy rules to attributes that the application or another library chose."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from .._contract import CONTRACT, is_content
from .._json import map_strings
from .._safety import warn
from .._settings import settings
from .errors import without_credentials
from .masking import is_secret_name, mask_secrets
from .text import redacted, redacted_value, scrub

_LIMITS = CONTRACT["runAttributes"]
_CREDENTIAL = re.compile(r"headers?\.(?:.{0,100}[-_.])?(?:authorization|cookie|key|token|secret)$", re.IGNORECASE)
_COMMAND_LINE = re.compile(r"process\.(?:command|executable\.path|title)")
_URL_KEYS = ("url.full", "url.query", "http.url", "http.target")
# With content off, no deny list can be complete. A text is exported only if its key shows that it is a name.
_NAME_KEY = re.compile(
    r"(?:^|[._])(?:name|id|type|kind|model|provider|role|version|reasons?|method|route|address|level|code)$"
    # Pipecat's bare `system` is the system prompt.
    r"|[._]system$|^runlight\.|[a-z](?:Name|Id|Type|Reason)$"
)
# Under these names, an attribute would change how the collector reads every step of the run.
_RESERVED = re.compile(r"(?:runlight|gen_ai|error|exception|llm|server|http\.response|http\.status_code)(?:\.|$)")


def _is_secret(key: str, value: object) -> bool:
    return is_secret_name(key) and str(value).lower() not in ("true", "false", "")


def resource_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """A resource is not content, so only its secrets are masked. Command lines often hold keys and prompts."""
    return {
        key: "[masked:key]" if _is_secret(key, value) else map_strings(value, mask_secrets)
        for key, value in attributes.items()
        if not _COMMAND_LINE.match(key)
    }


def forwarded_attributes(attributes: Mapping[str, Any] | None) -> dict[str, Any]:
    return {
        key: "[masked:key]" if _is_secret(key, value) else map_strings(value, partial(_forwarded_text, key))
        for key, value in (attributes or {}).items()
        if not _CREDENTIAL.search(key) and (settings().content or _is_descriptive(key, value))
    }


def _is_descriptive(key: str, value: object) -> bool:
    first = value[0] if isinstance(value, list | tuple) and value else value
    return not is_content(key) and (isinstance(first, int | float) or bool(_NAME_KEY.search(key)))


def _forwarded_text(key: str, text: str) -> str:
    if key in _URL_KEYS:
        return "" if key == "url.query" else scrub(text.partition("?")[0])
    if key.startswith("exception."):
        text = without_credentials(text)
    return scrub(text if _is_descriptive(key, text) else redacted_value(text)).encode(errors="replace").decode()


def run_attributes(given: Mapping[str, Any]) -> dict[str, Any]:
    """The values often come from a request, so a bad one is left out with a warning and never stops the run."""
    kept: dict[str, Any] = {}
    for key, value in given.items():
        if value is None:
            continue
        if mistake := _mistake_in(key, value) or (len(kept) >= _LIMITS["count"] and "the run has too many attributes"):
            warn(mistake, f"run: the attribute {mask_secrets(str(key))[:128]!r} was left out, because {mistake}")
        else:
            kept[mask_secrets(key)] = "[masked:key]" if _is_secret(key, value) else map_strings(value, redacted)
    return kept


def _mistake_in(key: object, value: object) -> str | None:
    if not isinstance(value, str | int | float):
        return "its value is not a string, a number or a boolean"
    if not isinstance(key, str) or not key or "=" in key:
        return 'its key is not a string, is empty or contains "="'
    if len(key) > _LIMITS["keyLength"]:
        return f"its key is longer than {_LIMITS['keyLength']} characters"
    if len(str(value)) > _LIMITS["valueLength"]:
        return f"its value is longer than {_LIMITS['valueLength']} characters"
    if _RESERVED.match(key):
        return "its key is reserved for the SDK's own attributes"
    return "its key is a name for prompts or other content" if is_content(key) else None
