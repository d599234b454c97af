"""Scripted turns for the README's pictures, whose prompts must read like a person's."""

import json
import tomllib
from pathlib import Path

from .script import Json, Step

SCENES: dict[str, list[Json]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def next_step(request: Json) -> Step | None:
    """The next step of the scene that the last prompt names. Each tool's result ends one step."""
    if not request.get("tools") or (request.get("text") or {}).get("format"):
        return None
    results = 0
    for item in reversed(request.get("messages") or request.get("input") or []):
        text = json.dumps(item)
        if item.get("role") == "tool" or '"tool_result"' in text or '_call_output"' in text:
            results += 1
        elif item.get("role") == "user":
            for prompt, steps in SCENES.items():
                if prompt in text:
                    return as_step(steps[min(results, len(steps) - 1)])
    return None


def as_step(written: Json) -> Step:
    if "tool" in written:
        return Step("tool", f"{written['tool']} {json.dumps(written['input'])}")
    [(verb, arg)] = written.items()
    return Step(verb, arg)
