"""What a prompt tells the model to do, whatever the dialect."""

from __future__ import annotations

import json
import re
import time
import tomllib
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .tokens import Tokens

Json = dict[str, Any]
Call = tuple[str, Json]

VERBS = "say|think|run|tool|patch|ask|task|code|slow|gate|error|throttle|overload|limit"
# Some agents put the prompt between tags.
DIRECTIVE = re.compile(rf"(?m)(?:^|[\s>])[@%]({VERBS}) (.+?)(?:</\w+>)?$")
INJECTED = ("<system-reminder>", "<environment_details>", "[Image: ")
TICK_SECONDS = 0.5
THOUGHT = "mock reasoning"
# The header, the id and the options of the first question, and of those after it.
WORDS = [
    ("Colour", '"colour"', "Red", "Blue"),
    ("Size", '"size"', "Small", "Large"),
    ("Animal", '"animal"', "Cat", "Dog"),
]
FILE_CONTENT = "hello\n"
FOLDERS = Path(__file__).resolve().parent / "../../../agents/builtin"


@dataclass(frozen=True)
class Step:
    """What the model should do next."""

    verb: str
    arg: str
    # The calls of the agent that asked, by verb. They come before the dialect's usual ones.
    tools: Json = field(default_factory=dict)
    tokens: Tokens = field(default_factory=Tokens)

    @classmethod
    def parse(cls, prompt: str) -> Step:
        """The last directive counts, since some agents join an unanswered prompt to the next."""
        verb, arg = (DIRECTIVE.findall(prompt) or [("say", "mock reply")])[-1]
        return cls(verb, arg.strip())

    def chunks(self) -> Iterator[str]:
        if self.verb == "gate":
            yield Path(self.arg).read_text()
            return
        if self.verb != "slow":
            yield self.arg
            return
        for tick in range(int(float(self.arg) / TICK_SECONDS)):
            yield f"tick {tick}\n"
            time.sleep(TICK_SECONDS)

    def call(self, by_verb: dict[str, Call]) -> Call | None:
        """The tool call that this step stands for, given an agent's call for each verb."""
        call = self.plain_call(by_verb)
        if call and self.verb == "ask" and "questions" in call[1]:
            first, texts = call[1]["questions"][0], self.arg.split(" | ")
            call[1]["questions"] = [self.question(first, *it) for it in enumerate(texts)]
        elif call and self.verb == "ask" and "question" in call[1]:
            return call[0], self.question(call[1], 0, self.arg)
        return call

    def question(self, first: Json, index: int, text: str) -> Json:
        """One of several, which has the form of the `first`."""
        made = json.dumps(first | {"question": text})
        for usual, own in zip(WORDS[0], WORDS[index], strict=True):
            made = made.replace(usual, own)
        several = self.tools.get("several", {"multiSelect": True})
        return dict(json.loads(made)) | (several if text.endswith("(several)") else {})

    def plain_call(self, by_verb: dict[str, Call]) -> Call | None:
        is_several = self.verb == "ask" and self.arg.endswith("(several)")
        if own := is_several and self.tools.get("ask_several") or self.tools.get(self.verb):
            text = json.dumps(own["input"]).replace("{arg}", json.dumps(self.arg)[1:-1])
            return own["name"], json.loads(text)
        if self.verb != "tool":
            return by_verb.get(self.verb)
        name, _, arguments = self.arg.partition(" ")
        return name, json.loads(arguments or "{}")


AFTER_TOOL = Step("say", "tool finished")
SIDE_REQUEST = Step("say", "mock summary")


def settings_of(route: str) -> Json:
    """The `mock.toml` of the agent whose name the route starts with."""
    named = re.match(r"/([\w-]+)/", route)
    if not named or not (file := FOLDERS / named[1] / "mock.toml").exists():
        return {}
    return tomllib.loads(file.read_text())


def questions(text: str, **extra: object) -> Json:
    """Arguments for an ask-the-user tool. The agents differ only in the `extra` fields."""
    options = [{"label": label, "description": f"Pick {label}"} for label in ("Red", "Blue")]
    return {"questions": [{"question": text, "header": "Colour", "options": options, **extra}]}


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


def last_text(content: str | list[Json]) -> str:
    """The last text block that is not context injected by the agent."""
    texts = [content] if isinstance(content, str) else [b.get("text", "") for b in content]
    return next((t for t in reversed(texts) if t and not t.lstrip().startswith(INJECTED)), "")
