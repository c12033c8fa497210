"""Masks the secrets that show what they are by their shape or their name. The collector applies further rules.

Every prompt passes through here, and a regular expression is slow over a whole text. So `bytes.find` looks for hints,
and a pattern runs only where one is. A value is masked only if its end is certain, because the collector would not mask
the rest of it. JSON stays valid, since no mask covers a quote.
"""

import re
import string
from collections.abc import Iterator
from functools import cache, lru_cache

from .._contract import CONTRACT

Secret = tuple[int, int, str]

_SHORTEST_KEY = b"w" * 19
_KEY_CHARACTERS = (string.ascii_letters + string.digits + "_-+/=.~").encode()
_WORDS = bytes(ord("w") if byte in _KEY_CHARACTERS else ord(" ") for byte in range(256))

_WORD_START = r"(?:(?<![A-Za-z\d\\])|(?<=\\[nrt]))"
_QUOTE = r"""(?:\\{0,15}"|')"""
_NEWLINE = r"(?:\r?\n|(?:\\{1,16}r)?\\{1,16}n)"
_VALUE = r"[\w+/=.~!@#$%^*-]"
_VALUE_END = rf"""(?=$|[ \r\n]|{_NEWLINE}|{_QUOTE}(?!\w))"""
_PEM_MARKER = r"-----(?:BEGIN|END) (?:[A-Z\d]{1,12} ){0,3}PRIVATE KEY-----"

_BEARER = re.compile(rf"bearer ((?=[a-z_.-]{{0,40}}\d)[\w.~+/=-]{{16,}}){_VALUE_END}", re.ASCII | re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[\w.%-]{0,64}:((?![$%{*])[\w.%~!*+-]{1,256})@(?!sha\d{3}:|\S{0,300}@)\w", re.ASCII)
_PRIVATE_KEY = re.compile(
    rf"{_PEM_MARKER}(?:{_NEWLINE}[A-Za-z\d+/=]{{1,76}}){{1,200}}{_NEWLINE}{_PEM_MARKER}", re.ASCII
)
_NAMED_VALUE = re.compile(
    rf"[a-z]{{3,10}}(?:{_QUOTE}?: ?| ?= ?)(?:({_QUOTE})({_VALUE}{{6,512}})\1(?!\w)|({_VALUE}{{6,512}}){_VALUE_END})",
    re.ASCII | re.IGNORECASE,
)
_NAME_START = re.compile(r"[\w-]{0,48}$", re.ASCII)
_SECRET_NAME = re.compile(
    r"(?:(?P<password>passw(?:or)?d)|(?P<key>secret|(?:api|access|secret|private)[_-]?key)"
    r"|(?P<token>(?:access|refresh|auth|api|bot|session|github|gitlab|npm|slack)[_-]?token))$",
    re.IGNORECASE,
)
# Each hint has the pattern that starts there, and the kind of mask, unless the name decides that.
_HINTS = (
    (b"bearer ", _BEARER, "token"),
    (b"://", _URL_PASSWORD, "password"),
    (b"-----begin ", _PRIVATE_KEY, "private_key"),
    *((word, _NAMED_VALUE, None) for word in (b"passw", b"secret", b"key", b"token")),
)
_LITERAL = re.compile(r"(?![$%/~.*-])(?![\w.]*\.\w*$)(?=.*[A-Za-z])(?=.*\d)(?!.*[_-](?:secret|key|token)\d?$)")


@cache
def _known_keys() -> re.Pattern[str]:
    keys = "|".join(f"(?:{'|'.join(map(re.escape, prefixes))}){rest}" for prefixes, rest in CONTRACT["keys"])
    web_token = r"(?P<token>eyJ[\w-]{10,4000}\.eyJ[\w-]{4,}(?:\.[\w-]+)?)"
    return re.compile(f"{_WORD_START}(?:{web_token}|{keys})", re.ASCII)


def mask_secrets(text: str) -> str:
    if len(text) < 12:
        return text
    return _mask_short(text) if len(text) <= 64 else _mask(text)


def _mask(text: str) -> str:
    # Each character becomes one byte, so a position in the bytes is the same position in the text.
    raw = text.encode("ascii", "replace")
    secrets = sorted([*_keys(text, raw), *_hinted(text, raw.lower())], key=lambda found: (found[0], -found[1]))
    if not secrets:
        return text
    pieces, copied = [], 0
    for start, end, kind in secrets:
        if start >= copied:
            pieces += [text[copied:start], f"[masked:{kind}]"]
        copied = max(copied, end)
    return "".join([*pieces, text[copied:]])


# Names of models, agents and tools come again with every span.
_mask_short = lru_cache(maxsize=1024)(_mask)


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name) or re.search(r"(?:^|[._-])(?:authorization|cookies?)$", name, re.IGNORECASE))


def _keys(text: str, raw: bytes) -> Iterator[Secret]:
    words = raw.translate(_WORDS) + b" "
    end = 0
    while (start := words.find(_SHORTEST_KEY, end)) >= 0:
        end = words.find(b" ", start)
        for match in _known_keys().finditer(text, start, end):
            yield *match.span(), match.lastgroup or "key"


def _hinted(text: str, lowered: bytes) -> Iterator[Secret]:
    for hint, pattern, kind in _HINTS:
        at = -1
        while (at := lowered.find(hint, at + 1)) >= 0:
            if not (match := pattern.match(text, at)):
                continue
            if kind:
                yield *match.span(match.lastindex or 0), kind
            elif secret := _named(text, match):
                yield secret


def _named(text: str, match: re.Match[str]) -> Secret | None:
    group = 2 if match[1] else 3
    if not _LITERAL.match(match[group]):
        return None
    before = _NAME_START.search(text, max(0, match.start() - 48), match.start())
    name = (before[0] if before else "") + re.split(r"[^A-Za-z]", match[0], maxsplit=1)[0]
    meaning = _SECRET_NAME.search(name)
    # Without quotes, only an environment variable is certain not to be source code.
    is_certain = match[1] or re.search(r"[A-Z]{3}$", name)
    return (*match.span(group), meaning.lastgroup or "key") if meaning and is_certain else None
