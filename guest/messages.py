"""Finds turns among messages, be they in a chat, a transcript or a request to the model."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .ledger import Turn

Json = dict[str, Any]


def records(lines: str) -> list[Json]:
    """The whole JSON lines, since a cut may leave half a line, or a run of zeros."""
    found = []
    for line in lines.split("\n"):
        with suppress(ValueError):
            found.append(json.loads(line))
    return found


def said_by(role: str, value: object) -> Iterator[str]:
    if isinstance(value, dict) and "role" in value:
        if value["role"] == role:
            yield json.dumps(value.get("content", value.get("text")))
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from said_by(role, part)


def missing(turns: list[Turn], messages: object) -> dict[Turn, str]:
    """What each incomplete turn lacks. Roles matter, because a prompt dictates its own answer."""
    asked, answered = (" ".join(said_by(role, messages)) for role in ("user", "assistant"))
    lacking = {}
    for turn in turns:
        parts = ((turn.question, asked), (turn.answer, answered))
        if markers := [marker for marker, said in parts if marker not in said]:
            lacking[turn] = " and ".join(markers)
    return lacking
