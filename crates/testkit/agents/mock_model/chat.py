"""OpenAI chat completions, for OpenCode and Pi. Both always stream."""

import json
import time
from collections.abc import Iterator

from . import script
from .script import Call, Json, Step


def next_step(request: Json) -> Step:
    if not request.get("tools"):  # titles and summaries
        return script.SIDE_REQUEST
    last = request["messages"][-1]
    if last["role"] == "tool":
        return script.AFTER_TOOL
    return Step.parse(script.last_text(last["content"]))


def tool_call(request: Json, step: Step) -> Call | None:
    # Both agents have a `write` tool, but they name its path differently.
    tools = {tool["function"]["name"]: tool["function"] for tool in request.get("tools", [])}
    fields = tools["write"]["parameters"]["properties"] if "write" in tools else {}
    path = "filePath" if "filePath" in fields else "path"
    task = {"description": "Mock task", "subagent_type": "general"}
    return step.call(
        {
            "run": ("bash", {"command": step.arg, "description": "Mock command"}),
            "patch": ("write", {path: step.arg, "content": script.FILE_CONTENT}),
            "ask": ("question", script.questions(step.arg)),
            "task": ("task", {**task, "prompt": step.arg}),
        }
    )


def events(request: Json, step: Step) -> Iterator[Json]:
    head = {
        "id": script.new_id("chatcmpl"),
        "object": "chat.completion.chunk",
        "created": int(time.time()),
        "model": request["model"],
    }

    def event(delta: Json, finish: str | None = None) -> Json:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield event({"role": "assistant"})
    if step.verb == "think":
        yield event({"reasoning_content": script.THOUGHT})
    call = tool_call(request, step)
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        item = {"index": 0, "id": script.new_id("call"), "type": "function", "function": function}
        yield event({"tool_calls": [item]})
    else:
        yield from (event({"content": chunk}) for chunk in step.chunks())
    usage = {
        "prompt_tokens": script.INPUT_TOKENS,
        "completion_tokens": script.OUTPUT_TOKENS,
        "total_tokens": script.INPUT_TOKENS + script.OUTPUT_TOKENS,
    }
    yield event({}, "tool_calls" if call else "stop") | {"usage": usage}
