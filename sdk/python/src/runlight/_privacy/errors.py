"""Error messages quote prompts, arguments and keys, so they are content too."""

import re
import traceback
from collections import deque

from .._contract import CONTRACT
from .._failure import Failure, causes_of
from .._settings import settings
from .error_class import classify
from .text import fingerprint, redacted, scrub

_MAX_MESSAGE_LENGTH = 4000
_MAX_STACK_LENGTH = 16_000
_CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"

_credentials: deque[str] = deque(maxlen=100)


def register_credential(credential: str) -> None:
    """A provider may echo the key of a request that it refused, in a form that no pattern knows."""
    if len(credential) >= 8 and credential not in _credentials:
        _credentials.append(credential)


def without_credentials(text: str) -> str:
    for credential in tuple(_credentials):
        text = text.replace(credential, "[masked:key]")
    return text


def error_text(failure: Failure) -> str:
    if settings().content:
        return scrub(redacted(without_credentials(failure.message)))[:_MAX_MESSAGE_LENGTH]
    error_class, is_permanent = classify(failure)
    phrases = CONTRACT["errors"]
    phrase = (is_permanent and phrases["permanentPhrases"].get(error_class)) or phrases["phrases"][error_class]
    return f"{phrase} ({fingerprint(failure.message)})"


def error_code(failure: Failure) -> str:
    """The value of `error.type`. A long text is a message in the wrong field, and could hold content."""
    is_code = re.fullmatch(r"[\w.:-]{1,80}(?: [\w.:-]{1,80})?", failure.type)
    return failure.type if is_code else str(failure.status or "_OTHER")


def stack_text(error: BaseException) -> str:
    """A traceback without source lines, which would have to be read from disk, and without the SDK's own frames."""
    text = _CAUSE.join(_traceback(link) for link in reversed(causes_of(error)))
    if len(text) > _MAX_STACK_LENGTH:
        half = _MAX_STACK_LENGTH // 2
        head, tail = text[:half].rpartition("\n")[0], text[-half:].partition("\n")[2]
        return f"{head}\n[cut]\n{tail}"
    return text


def _traceback(error: BaseException) -> str:
    frames = [
        f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}\n'
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not str(frame.f_globals.get("__name__")).startswith("runlight.")
    ]
    message = f": {error_text(Failure('', str(error)))}" if settings().content else ""
    return f"Traceback (most recent call last):\n{''.join(frames)}{type(error).__name__}{message}\n"
