"""Gemini generateContent, for Gemini CLI."""

from collections.abc import Iterator
from itertools import takewhile

from . import script
from .script import Call, Json, Step
from .tokens import Tokens

# The files that a prompt mentions follow it, after this heading.
MENTIONED_FILES = "--- Content from referenced files ---"


def tool_names(request: Json) -> set[str]:
    tools = request.get("tools", [])
    return {it["name"] for tool in tools for it in tool.get("functionDeclarations", [])}


def next_step(request: Json) -> Step:
    if not tool_names(request):  # summaries and other background requests
        return script.SIDE_REQUEST
    # Context and unanswered prompts share one message, in which the newest part is last.
    parts = request["contents"][-1]["parts"]
    own = takewhile(lambda part: part.get("text", "").strip() != MENTIONED_FILES, parts)
    last = [part for part in own if "inlineData" not in part][-1]
    return script.AFTER_TOOL if "functionResponse" in last else Step.parse(last.get("text", ""))


def tool_call(step: Step) -> Call | None:
    return step.call(
        {
            "run": ("run_shell_command", {"command": step.arg, "description": "Mock command"}),
            "patch": ("write_file", {"file_path": step.arg, "content": script.FILE_CONTENT}),
            "ask": ("ask_user", script.questions(step.arg, type="choice")),
            "task": ("invoke_agent", {"agent_name": "generalist", "prompt": step.arg}),
        }
    )


def event(part: Json, used: Tokens | None = None) -> Json:
    """Only the last event says what was `used`."""
    candidate = {"index": 0, "content": {"role": "model", "parts": [part]}}
    if not used:
        return {"candidates": [candidate]}
    usage = used.for_gemini()
    return {"candidates": [candidate | {"finishReason": "STOP"}], "usageMetadata": usage}


def whole(step: Step) -> Json:
    return event({"text": step.arg}, step.tokens)


def events(request: Json, step: Step) -> Iterator[Json]:
    if step.verb == "think":
        yield event({"text": script.THOUGHT, "thought": True})
    call = tool_call(step)
    if call is None:
        text = ""
        for chunk in step.chunks():
            text += chunk
            yield event({"text": chunk})
        if "complete_task" in tool_names(request):  # the only way for a subagent to end
            call = "complete_task", {"result": {"response": text}}
    part: Json = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": ""}
    yield event(part, step.tokens)
