"""The tables that this SDK shares with the collector. `contract.json` is generated from `src/contract/`."""

import json
import re
from functools import lru_cache
from importlib.resources import files
from typing import Any

CONTRACT: dict[str, Any] = json.loads(files(__package__).joinpath("contract.json").read_text("utf-8"))

_CONTENT = CONTRACT["content"]


@lru_cache(maxsize=4096)
def is_content(key: str) -> bool:
    """Whether an attribute holds prompts, replies, arguments or results."""
    is_named = any(key == name or key.startswith(f"{name}.") for name in _CONTENT["names"])
    if not is_named and not re.search(_CONTENT["ending"], key):
        return False
    return not any(re.search(pattern, key) for pattern in _CONTENT["exceptions"])
