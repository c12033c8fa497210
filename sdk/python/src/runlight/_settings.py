"""Reads the environment at first use, so that a `.env` file which is loaded after the import still counts."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from ._safety import warn


@dataclass(frozen=True)
class Settings:
    disabled: bool
    url: str
    is_runlight: bool
    """False for the standard OTLP endpoint, which may be another vendor's."""
    content: bool
    max_length: int


@dataclass
class Options:
    redact: Callable[[str], str] | None = None


options = Options()


def configure(*, redact: Callable[[str], str] | None = None) -> None:
    """Sets a hook that changes each text before it leaves the process."""
    if redact is not None and not callable(redact):
        raise TypeError("configure: redact must be a function from text to text")
    options.redact = redact


def env(name: str) -> str:
    return os.environ.get(name, "").strip()


def otlp_env(option: str) -> str:
    return env(f"OTEL_EXPORTER_OTLP_TRACES_{option}") or env(f"OTEL_EXPORTER_OTLP_{option}")


def positive_env(name: str, default: int) -> int:
    text = env(name)
    return int(text) if text.isdecimal() and 0 < int(text) < 2**31 else default


def is_disabled() -> bool:
    exports_nothing = env("OTEL_TRACES_EXPORTER") == "none" and not env("RUNLIGHT_URL")
    return env("OTEL_SDK_DISABLED").lower() == "true" or exports_nothing


@cache
def settings() -> Settings:
    is_runlight = bool(env("RUNLIGHT_URL")) or not otlp_env("ENDPOINT")
    general_limit = positive_env("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", 2_000_000)
    return Settings(
        disabled=is_disabled(),
        url=(env("RUNLIGHT_URL") or "http://localhost:4318") if is_runlight else otlp_env("ENDPOINT"),
        is_runlight=is_runlight,
        content=_wants_content(is_runlight),
        max_length=positive_env("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", general_limit),
    )


def _wants_content(default: bool) -> bool:
    word = env("RUNLIGHT_CONTENT").lower()
    if not word:
        standard = env("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT").lower()
        return default and standard not in ("false", "no_content")
    if word not in ("on", "true", "1", "off", "false", "0"):
        warn("content", f'RUNLIGHT_CONTENT is "{word}", not on or off. Content stays off.')
    return word in ("on", "true", "1")


def refuse_replay() -> None:
    """This SDK cannot play a recording, so under `runlight replay` the agent would call real models and tools."""
    if folder := env("RUNLIGHT_REPLAY"):
        reason = "a Python agent cannot be replayed. It was stopped before it made a real call"
        with suppress(OSError), open(os.path.join(folder, "journal.jsonl"), "a", encoding="utf-8") as journal:
            print(json.dumps({"event": "refused", "reason": reason}), file=journal)
        raise SystemExit(f"runlight: {reason}")
