"""Anthropic Messages, for Claude Code."""

import json
from collections.abc import Iterable, Iterator

from . import script
from .script import Call, Json, Step


def next_step(request: Json) -> Step:
    if not request.get("tools"):  # titles and other background requests
        return script.SIDE_REQUEST
    content = next(m["content"] for m in reversed(request["messages"]) if m["role"] == "user")
    if not isinstance(content, str) and not script.last_text(content):
        return script.AFTER_TOOL
    return Step.parse(script.last_text(content))


def tool_call(step: Step) -> Call | None:
    task = {"description": "Mock task", "subagent_type": "general-purpose"}
    return step.call(
        {
            "run": ("Bash", {"command": step.arg, "description": "Mock command"}),
            "patch": ("Write", {"file_path": step.arg, "content": script.FILE_CONTENT}),
            "ask": ("AskUserQuestion", script.questions(step.arg, multiSelect=False)),
            "task": ("Agent", {**task, "prompt": step.arg, "run_in_background": True}),
        }
    )


def block(index: int, start: Json, deltas: Iterable[Json]) -> Iterator[Json]:
    yield {"type": "content_block_start", "index": index, "content_block": start}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def head(request: Json, step: Step) -> Json:
    return {
        "id": script.new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "stop_reason": None,
        "usage": step.tokens.for_messages(),
    }


def whole(request: Json, step: Step) -> Json:
    text = [{"type": "text", "text": step.arg}]
    return head(request, step) | {"content": text, "stop_reason": "end_turn"}


def events(request: Json, step: Step) -> Iterator[Json]:
    first = head(request, step)
    first["usage"]["output_tokens"] = 1
    yield {"type": "message_start", "message": first}
    index = 0
    if step.verb == "think":
        thought = [
            {"type": "thinking_delta", "thinking": script.THOUGHT},
            {"type": "signature_delta", "signature": "bW9jaw=="},
        ]
        yield from block(0, {"type": "thinking", "thinking": ""}, thought)
        index = 1
    call = tool_call(step)
    if call:
        start = {"type": "tool_use", "id": script.new_id("toolu"), "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        yield from block(index, start, [delta])
    else:
        deltas = ({"type": "text_delta", "text": chunk} for chunk in step.chunks())
        yield from block(index, {"type": "text", "text": ""}, deltas)
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if call else "end_turn"},
        "usage": {"output_tokens": step.tokens.output},
    }
    yield {"type": "message_stop"}
