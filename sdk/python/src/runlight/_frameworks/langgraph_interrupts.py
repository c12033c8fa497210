"""Records LangGraph's interrupts as approvals, and reads the decisions from the input that resumes their thread."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._steps.approval import ApprovalRequest
from .._steps.tool_step import ToolUse
from .._tracing.span import Parent, random_id
from .steps import FrameworkAgent

_REFUSAL = re.compile(r"no?|false|reject(?:ed)?|deny|denied|declined?|refused?|cancel(?:l?ed)?", re.IGNORECASE)
_INTERRUPT_ID = re.compile(r"[0-9a-f]{32}")
_MAX_PAUSES = 10_000

Interrupts = dict[str, list[ApprovalRequest]]
"""The approvals that each interrupt asks for, by its id. A breakpoint has the empty id."""


@dataclass
class _Pause:
    interrupts: Interrupts
    checkpoint_id: str
    parent: Parent
    step_attributes: dict[str, Any]


_pauses: dict[str, _Pause] = {}


def add_interrupts(known: Interrupts, raised: Iterable[Any], caller: ToolUse | None = None) -> None:
    """An interrupt passes through every tool and graph above it, and the first report of it counts."""
    for each in raised or (None,):
        value = getattr(each, "value", None)
        # LangChain's human-in-the-loop middleware lists the tool calls that it holds back.
        held = value.get("action_requests") if isinstance(value, dict) else None
        calls = [(caller.name, caller.call_id) if caller else (None, None)]
        if isinstance(held, list) and held:
            calls = [(_field(action, "name"), None) for action in held]
        requests = [ApprovalRequest(f"{random_id(8):016x}", tool, call_id) for tool, call_id in calls]
        known.setdefault(getattr(each, "id", ""), requests)


def remember_pause(agent: FrameworkAgent, thread: str, interrupts: Interrupts, loop: Any) -> None:
    parent = Parent(agent.scope.span.trace_id, agent.scope.span.span_id)
    _pauses[thread] = _Pause(interrupts, loop.checkpoint["id"], parent, agent.step_attributes)
    if len(_pauses) > _MAX_PAUSES:
        _pauses.pop(next(iter(_pauses)), None)


def resume_thread(agent: FrameworkAgent, thread: str, loop: Any) -> None:
    """A command or an empty input continues the thread's paused run. Any other input abandons its interrupts."""
    pause = _pauses.pop(thread, None)
    is_command = type(loop.input).__name__ == "Command"
    given = loop.input.resume if is_command else None
    # Another process may have resumed the thread since, and this input is then no answer to the remembered pause.
    if not pause or (pause.checkpoint_id != loop.checkpoint["id"] and loop.checkpoint_metadata["source"] != "update"):
        for answer in _answers_in(given):
            agent.decide(ApprovalRequest("", None, None), is_approved=not _is_refusal(answer))
        return
    is_resumed = loop.input is None or is_command
    is_by_id = isinstance(given, dict) and not given.keys().isdisjoint(pause.interrupts)
    for interrupt_id, requests in pause.interrupts.items():
        answer = _field(given, interrupt_id) if is_by_id else given
        decisions = _field(answer, "decisions")
        for at, request in enumerate(requests):
            if not is_resumed:
                request.new_span("refused", pause.parent, pause.step_attributes).end()
            elif not _is_refusal(decisions[at] if isinstance(decisions, list) and at < len(decisions) else answer):
                agent.decide(request, is_approved=True)
            else:
                # A tool that asks by itself runs again to hear the refusal, which is no action without approval.
                unlinked = replace(request, tool=None, call_id=None)
                agent.decide(unlinked if request.call_id else request, is_approved=False)


def _answers_in(given: object) -> list[object]:
    """Answers to several interrupts are keyed by their ids, in an order that need not be that of the waits."""
    if given is None:
        return []
    by_interrupt = [given]
    if isinstance(given, dict) and given and all(_INTERRUPT_ID.fullmatch(str(key)) for key in given):
        by_interrupt = list(given.values())
    answers: list[object] = []
    for each in by_interrupt:
        decisions = _field(each, "decisions")
        answers += decisions if isinstance(decisions, list) else [each]
    return answers if len(by_interrupt) == 1 or len(set(map(_is_refusal, answers))) == 1 else []


def _field(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def _is_refusal(answer: object) -> bool:
    words = (answer, *(_field(answer, name) for name in ("approved", "type", "action", "decision")))
    return any(isinstance(word, str | bool) and _REFUSAL.fullmatch(str(word)) for word in words)
