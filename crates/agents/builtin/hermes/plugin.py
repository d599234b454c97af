"""Tells Rekindle what Hermes does, by running `rekindle hook`. It does nothing outside a pane."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

AGENT = "{agent}"
STATE = os.environ.get("REKINDLE_PANE_STATE", "")
HOOK_TIMEOUT_SECONDS = 10

Event = dict[str, Any]


class Context(Protocol):
    def register_hook(self, hook_name: str, callback: Callable[..., object]) -> None: ...


@dataclass
class Turn:
    session: str
    thread: threading.Thread
    answer: str = ""
    error: str = ""


class Reporter:
    """Follows the turns of the terminal's conversation. Each has a thread of its own."""

    def __init__(self) -> None:
        self.turn: Turn | None = None
        self.lock = threading.Lock()
        # These are the running calls of the terminal tool, by their ids.
        self.commands: dict[str, Event] = {}

    def pre_llm_call(self, **event: Any) -> str:
        """Hermes adds what this returns to the prompt."""
        if not is_terminals(event):
            return ""
        turn = Turn(event["session_id"], threading.current_thread())
        prompt = event.get("user_message")
        with self.lock:
            self.turn = turn
            fields = {"session_id": turn.session, "cwd": directory(), "prompt": prompt}
            note = report("UserPromptSubmit", **fields)
        threading.Thread(target=self.await_end, args=[turn], daemon=True).start()
        return note

    def post_api_request(self, **event: Any) -> None:
        if turn := self.turn_of(event):
            turn.error = ""

    def api_request_error(self, **event: Any) -> None:
        if turn := self.turn_of(event):
            turn.error = event["error"]["message"]

    def post_llm_call(self, **event: Any) -> None:
        if turn := self.turn_of(event):
            turn.answer = event["assistant_response"]

    def on_session_end(self, **event: Any) -> None:
        """Despite its name, this ends a turn."""
        if turn := self.turn_of(event):
            self.end(turn, was_interrupted=event["interrupted"])

    def on_session_reset(self, **event: Any) -> None:
        report("SessionStart", session_id=event.get("session_id"))

    def pre_tool_call(self, **event: Any) -> None:
        if event["tool_name"] == "terminal":
            self.commands[event.get("tool_call_id", "")] = event
        if event["tool_name"] == "clarify":
            options = [{"label": it} for it in event["args"].get("choices") or []]
            question = {"question": event["args"].get("question"), "options": options}
            report("Question", request_id="question", tool_input={"questions": [question]})

    def post_tool_call(self, **event: Any) -> None:
        self.commands.pop(event.get("tool_call_id", ""), None)
        if event["tool_name"] == "clarify":
            report("Replied", request_id="question")

    def pre_approval_request(self, **event: Any) -> None:
        if is_put_to_user(event):
            started = self.commands.get(event.get("tool_call_id", ""), {})
            given = started.get("args", {}) | {
                "command": event["command"],
                "workdir": directory_of(started),
                "flagged as": event.get("description"),
            }
            call = {"tool_name": "terminal", "tool_input": given}
            report("PermissionRequest", request_id=str(threading.get_ident()), **call)

    def post_approval_response(self, **event: Any) -> None:
        if is_put_to_user(event):
            report("Replied", request_id=str(threading.get_ident()))

    def subagent_start(self, **event: Any) -> None:
        report("SubagentStart", agent_id=event["child_session_id"])

    def subagent_stop(self, **event: Any) -> None:
        report("SubagentStop", agent_id=event["child_session_id"])

    def turn_of(self, event: Event) -> Turn | None:
        turn = self.turn
        if not turn or turn.thread is not threading.current_thread() or not is_terminals(event):
            return None
        # A compaction may move the turn to a new conversation.
        if event["session_id"] != turn.session:
            turn.session = event["session_id"]
            report("UserPromptSubmit", session_id=turn.session, cwd=directory())
        return turn

    def await_end(self, turn: Turn) -> None:
        """Hermes calls no hook when it gives up on a turn, and an error alone may be retried."""
        turn.thread.join()
        self.end(turn, was_interrupted=not turn.error)

    def end(self, turn: Turn, was_interrupted: bool) -> None:
        with self.lock:
            if self.turn is not turn:
                return
            self.turn = None
            if was_interrupted:
                report("Interrupt", session_id=turn.session)
            elif turn.error:
                report("StopFailure", session_id=turn.session, error=turn.error)
            else:
                report("Stop", session_id=turn.session, last_assistant_message=turn.answer)


def is_terminals(event: Event) -> bool:
    """Subagents, `/background` tasks and the review of a turn run in the same process."""
    return (
        event.get("platform") in ("cli", "tui")
        and not event["session_id"].startswith("bg_")
        and threading.current_thread().name != "bg-review"
    )


def directory() -> str:
    """Under `--worktree` only its tools move, and the process stays in the main checkout."""
    tools = os.environ.get("TERMINAL_CWD", "")
    return tools if Path(tools).parent.name == ".worktrees" else str(Path.cwd())


def directory_of(call: Event) -> str:
    """A command runs where it says, or else where the last one left the shell."""
    try:
        session = sys.modules["tools.approval"].get_current_session_key(default="")
        last = sys.modules["tools.terminal_tool"].get_session_cwd(session or call.get("task_id"))
    except (AttributeError, KeyError):
        last = None
    return str(Path(last or directory(), call.get("args", {}).get("workdir") or ""))


def is_put_to_user(event: Event) -> bool:
    """A model decides on the other requests."""
    return event.get("surface") != "smart" and threading.current_thread().name != "bg-review"


def report(event: str, **payload: object) -> str:
    """Returns what the hook has printed."""
    # The terminal belongs to the agent, so there is nowhere to complain.
    with suppress(OSError, subprocess.TimeoutExpired):
        hook = subprocess.run(
            [Path(STATE, "bin/rekindle"), "hook", AGENT, event],
            input=json.dumps(payload, default=str).encode(),
            capture_output=True,
            timeout=HOOK_TIMEOUT_SECONDS,
            check=False,
        )
        return hook.stdout.decode(errors="replace").strip()
    return ""


def register(context: Context) -> None:
    if not STATE:
        return
    reporter = Reporter()
    hooks: list[Callable[..., object]] = [
        reporter.pre_llm_call,
        reporter.post_api_request,
        reporter.api_request_error,
        reporter.post_llm_call,
        reporter.on_session_end,
        reporter.on_session_reset,
        reporter.pre_tool_call,
        reporter.post_tool_call,
        reporter.pre_approval_request,
        reporter.post_approval_response,
        reporter.subagent_start,
        reporter.subagent_stop,
    ]
    for hook in hooks:
        context.register_hook(hook.__name__, hook)
