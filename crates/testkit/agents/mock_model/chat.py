"""OpenAI chat completions, which most agents speak."""

import json
import time
from collections.abc import Iterator

from . import script
from .script import Call, Json, Step


def next_step(request: Json, has_tools: bool) -> Step:
    if has_tools and not request.get("tools"):  # titles and summaries
        return script.SIDE_REQUEST
    # Some agents add messages of their own after the user's.
    for message in reversed(request["messages"]):
        if message["role"] == "tool":
            return script.AFTER_TOOL
        if message["role"] == "user" and (text := script.last_text(message["content"])):
            return Step.parse(text)
    return script.SIDE_REQUEST


def tool_call(request: Json, step: Step) -> Call | None:
    # OpenCode and Pi both have a `write` tool, but they name its path differently.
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


def whole(request: Json, step: Step) -> Json:
    *parts, last = events(request, step)
    deltas = [part["choices"][0]["delta"] for part in parts]
    message = {name: value for delta in deltas for name, value in delta.items()}
    message["content"] = "".join(delta.get("content", "") for delta in deltas)
    choice = {"index": 0, "message": message, "finish_reason": last["choices"][0]["finish_reason"]}
    return last | {"object": "chat.completion", "choices": [choice]}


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
    usage = step.tokens.for_chat()
    yield event({}, "tool_calls" if call else "stop") | {"usage": usage}
