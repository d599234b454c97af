"""Made-up conversations of Claude Code and Codex, in those agents' own formats.

Their code is that of Python's library, and their prose its comments. Their logs are full of
hashes, times and numbers, as real ones are, since each of those is a new word for an index.
"""

import base64
import json
import os
import random
import re
import sysconfig
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

PROJECTS = 40
YEAR = 365 * 86_400
# Each is said in one conversation in a hundred.
RARE = ["pelican", "read_file_list", "src/test/main.py", "数据库迁移"]

Row = dict[str, object]


@dataclass(frozen=True)
class Step:
    """What an agent thinks and says, the command that it then runs, and what that prints."""

    thought: str
    words: str
    command: str
    output: str


class Author:
    def __init__(self) -> None:
        self.rng = random.Random(1)
        library = Path(sysconfig.get_path("stdlib"))
        paths = sorted(it for it in library.rglob("*.py") if "site-packages" not in it.parts)
        texts = {str(it.relative_to(library)): it.read_text(errors="replace") for it in paths}
        self.files = [(name, text.splitlines()) for name, text in texts.items() if len(text) > 2000]
        lines = (line for _, lines in self.files for line in lines)
        self.prose = [it[1] for line in lines if (it := re.match(r"\s*# ([\w ,.'()]{40,})$", line))]

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def sentences(self, most: int) -> str:
        return " ".join(self.rng.choices(self.prose, k=self.rng.randint(1, most)))

    def signature(self) -> str:
        return base64.b64encode(self.rng.randbytes(self.rng.randint(200, 900))).decode()

    def step(self, files: list[tuple[str, list[str]]]) -> Step:
        rng = self.rng
        name, lines = rng.choice(files)
        start = rng.randrange(len(lines))
        shown = list(enumerate(lines[start : start + rng.randint(5, 160)], start))
        match rng.choice(["read", "read", "grep", "test", "log"]):
            case "read":
                command, output = f"cat -n {name}", [f"{at:6}\t{it}" for at, it in shown]
            case "grep":
                command, output = "rg -n .", [f"{name}:{at}:{it}" for at, it in shown[:40]]
            case "test":
                names = re.findall(r"def (\w+)", "\n".join(lines[start:]))[:60]
                output = [f"tests/{name}::test_{it} PASSED [{rng.random():.3f}s]" for it in names]
                command = f"pytest -v tests/{name}"
            case _:
                times = (stamp(rng.uniform(0, time.time())) for _ in shown[:20])
                output = [f"{rng.getrandbits(40):010x} {it} {self.sentences(1)}" for it in times]
                command = "git log --oneline"
        return Step(self.sentences(8), self.sentences(5), command, "\n".join(output))


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


class Claude:
    def __init__(self, author: Author, home: Path, cwd: str, start: float) -> None:
        self.author, self.cwd, self.id = author, cwd, author.uuid()
        self.file = home / ".claude/projects" / cwd.replace("/", "-") / f"{self.id}.jsonl"
        self.last: str | None = None

    def row(self, kind: str, message: Row, **fields: object) -> Row:
        parent, self.last = self.last, self.author.uuid()
        place = {"cwd": self.cwd, "sessionId": self.id, "gitBranch": "main", "version": "2.1.358"}
        names = {"parentUuid": parent, "uuid": self.last, "isSidechain": False, "type": kind}
        return {**names, **place, "message": {"role": kind, **message}, **fields}

    def prompt(self, text: str) -> Iterator[Row]:
        yield self.row("user", {"content": text})

    def step(self, step: Step) -> Iterator[Row]:
        call = f"toolu_{self.author.uuid()}"
        usage = {"input_tokens": 12, "cache_read_input_tokens": 54_321, "output_tokens": 345}
        reply: Row = {"id": f"msg_{self.author.uuid()}", "model": "claude", "usage": usage}
        for block in (
            {"type": "thinking", "thinking": step.thought, "signature": self.author.signature()},
            {"type": "text", "text": step.words},
            {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": step.command}},
        ):
            yield self.row("assistant", {**reply, "content": [block]})
        result = {"type": "tool_result", "tool_use_id": call, "content": step.output}
        yield self.row("user", {"content": [result]}, toolUseResult={"stdout": step.output})


class Codex:
    def __init__(self, author: Author, home: Path, cwd: str, start: float) -> None:
        self.author, self.id = author, author.uuid()
        day = stamp(start)[:10]
        name = f"{day.replace('-', '/')}/rollout-{day}-{self.id}.jsonl"
        self.file = home / ".codex/sessions" / name
        self.header: list[Row] = [{"type": "session_meta", "payload": {"id": self.id, "cwd": cwd}}]

    def event(self, kind: str, **item: object) -> Row:
        item = {"type": kind, "id": self.author.uuid(), **item}
        payload = {"type": "item_completed", "thread_id": self.id, "item": item}
        return {"type": "event_msg", "payload": payload}

    def response(self, kind: str, **payload: object) -> Row:
        return {"type": "response_item", "payload": {"type": kind, **payload}}

    def prompt(self, text: str) -> Iterator[Row]:
        yield from self.header
        self.header = []
        yield self.response("message", role="user", content=[{"text": text}])
        yield self.event("UserMessage", content=[{"text": text}])

    def step(self, step: Step) -> Iterator[Row]:
        call, arguments = self.author.uuid(), json.dumps({"cmd": step.command})
        yield self.event("Reasoning", summary_text=[step.thought])
        yield self.response("reasoning", encrypted_content=self.author.signature())
        yield self.event("AgentMessage", content=[{"text": step.words}])
        yield self.response("message", role="assistant", content=[{"text": step.words}])
        yield self.response("function_call", name="exec_command", call_id=call, arguments=arguments)
        yield self.event(
            "CommandExecution",
            id=call,
            command=["sh", "-c", step.command],
            status="completed",
            aggregated_output=step.output,
        )
        yield self.response("function_call_output", call_id=call, output=step.output)


def append(agent: Claude | Codex, rows: Iterator[Row], now: float) -> int:
    """Returns the length of the file."""
    agent.file.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps({**row, "timestamp": stamp(now)}, ensure_ascii=False) for row in rows)
    with agent.file.open("a") as file:
        file.writelines(f"{line}\n" for line in lines)
        return file.tell()


def write(home: Path, count: int, size: int) -> list[Claude | Codex]:
    """So many conversations of the past year, with `size` bytes in all. Most are short."""
    author = Author()
    rng = author.rng
    weights = [rng.lognormvariate(0, 1.3) for _ in range(count)]
    scale, excess = size / sum(weights), 0.0
    conversations: list[Claude | Codex] = []
    for number, weight in enumerate(weights):
        now, project = time.time() - rng.uniform(86_400, YEAR), rng.randrange(PROJECTS)
        agent = (Claude if number % 2 else Codex)(author, home, f"/work/project{project}", now)
        rare = RARE[number % 100 : number % 100 + 1]
        length = append(agent, agent.prompt(" ".join([author.sentences(4), *rare])), now)
        while length < weight * scale - excess:
            now += rng.uniform(1, 20)
            if rng.random() < 0.1:
                append(agent, agent.prompt(author.sentences(4)), now)
            step = author.step(author.files[project::PROJECTS])
            length = append(agent, agent.step(step), now)
        excess += length - weight * scale
        os.utime(agent.file, (now, now))
        conversations.append(agent)
    return conversations
