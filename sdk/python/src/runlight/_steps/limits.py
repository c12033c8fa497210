"""A run's limits, and what it has spent of them."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, fields

from .._errors import LimitError, LimitName, ToolNotAllowedError
from .._safety import warn


@dataclass(frozen=True, kw_only=True)
class Limits:
    steps: int | None = None
    """Answered model calls."""
    tokens: int | None = None
    cost_usd: float | None = None
    duration_ms: float | None = None
    """Waits for approval do not count."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None and not (isinstance(value, int | float) and value >= 0):
                raise TypeError(f"Limits: {field.name} must be a number that is not negative")


class Budget:
    """Stops a run with `enforce=True`. Usage is known only after a call, so a limit stops the next one."""

    def __init__(self, agent: str, limits: Limits, allowed_tools: Sequence[str] | None) -> None:
        self.stopped_by: Exception | None = None
        self._agent = agent
        self._limits = limits
        self._allowed_tools = allowed_tools
        self._lock = threading.RLock()
        self._steps, self._tokens, self._cost = 0, 0.0, 0.0
        self._started_at = time.monotonic()
        self._pauses = 0
        self._paused_at = 0.0

    def admit_call(self, is_step: bool) -> None:
        if is_step:
            self._check("steps", self._steps, self._limits.steps)
        self._check("tokens", self._tokens, self._limits.tokens)
        self._check("cost", self._cost, self._limits.cost_usd)
        self.admit_tools([])

    def admit_tools(self, names: list[str]) -> None:
        self._check_tools(names)
        now = self._paused_at if self._pauses else time.monotonic()
        self._check("duration", (now - self._started_at) * 1000, self._limits.duration_ms)
        if self.stopped_by:
            raise self.stopped_by

    def record(self, is_step: bool, tokens: float, cost: float | None, tools: list[str]) -> None:
        with self._lock:
            self._steps += is_step
            self._tokens += tokens
            self._cost += cost or 0
        self._check_tools(tools)
        if is_step and cost is None and self._limits.cost_usd is not None:
            warn("cost", "the provider reports no cost, so limits.cost_usd will label the run but cannot stop it")

    def pause(self) -> None:
        with self._lock:
            self._pauses += 1
            if self._pauses == 1:
                self._paused_at = time.monotonic()

    def resume(self) -> None:
        with self._lock:
            self._pauses -= 1
            if self._pauses == 0:
                self._started_at += time.monotonic() - self._paused_at

    def _check(self, name: LimitName, spent: float, limit: float | None) -> None:
        if limit is not None and spent >= limit and not self.stopped_by:
            self.stopped_by = LimitError(self._agent, name, limit)

    def _check_tools(self, names: list[str]) -> None:
        for name in names:
            if self._allowed_tools is not None and name not in self._allowed_tools and not self.stopped_by:
                self.stopped_by = ToolNotAllowedError(self._agent, name)
