"""OpenAI Responses, for Codex."""

import json
from collections.abc import Iterator

from . import script
from .script import Json, Step


def next_step(request: Json) -> Step:
    if (request.get("text") or {}).get("format"):  # the thread title request
        return Step("say", json.dumps({"title": "Mock title"}))
    for item in reversed(request["input"]):
        if item.get("type", "").endswith("_call_output"):
            return script.AFTER_TOOL
        if item.get("role") == "user":
            return Step.parse(script.last_text(item["content"]))
    return script.SIDE_REQUEST


def tool_call(request: Json, step: Step) -> Json | None:
    ids = {"id": script.new_id("fc"), "call_id": script.new_id("call")}
    if step.verb == "patch":
        patch = f"*** Begin Patch\n*** Add File: {step.arg}\n+{script.FILE_CONTENT}*** End Patch\n"
        return ids | {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
    if step.verb == "code":
        return ids | {"type": "custom_tool_call", "name": "exec", "input": step.arg}
    escalate = {"sandbox_permissions": "require_escalated", "justification": "Mock command"}
    call = step.call(
        {
            "run": ("exec_command", {"cmd": step.arg, **escalate}),
            "ask": ("message_user.request_user_input", script.questions(step.arg, id="colour")),
            "task": ("multi_agent_v1.spawn_agent", {"message": step.arg}),
        }
    )
    if call is None:
        return None
    namespace, _, name = call[0].rpartition(".")
    item = ids | {"type": "function_call", "name": name, "arguments": json.dumps(call[1])}
    # An older release has some of these tools outside any namespace.
    is_plain = any(tool.get("name") == name for tool in request.get("tools", []))
    return item | {"namespace": namespace} if namespace and not is_plain else item


def events(request: Json, step: Step) -> Iterator[Json]:
    response_id = script.new_id("resp")
    yield {"type": "response.created", "response": {"id": response_id}}
    if step.verb == "think":
        summary = [{"type": "summary_text", "text": script.THOUGHT}]
        thought = {"type": "reasoning", "id": script.new_id("rs"), "summary": summary}
        yield {"type": "response.output_item.done", "item": thought}
    item = tool_call(request, step)
    if item is None:
        item = {"type": "message", "id": script.new_id("msg"), "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "item": item}
        text = ""
        for chunk in step.chunks():
            text += chunk
            yield {"type": "response.output_text.delta", "delta": chunk}
        item = item | {"content": [{"type": "output_text", "text": text}]}
    yield {"type": "response.output_item.done", "item": item}
    usage = step.tokens.for_responses()
    yield {"type": "response.completed", "response": {"id": response_id, "usage": usage}}
