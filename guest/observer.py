"""Looks into the guest as root, with no login of dev's."""

import json
import shlex

from .errors import GuestError
from .ledger import Conversation, Pane, Turn
from .machine import Machine
from .messages import Json, records
from .settings import HOME, MOCK_PORT, REQUEST_LOG

TRANSCRIPTS = {"claude": f"{HOME}/.claude/projects", "codex": f"{HOME}/.codex/sessions"}


def rekindle(*words: str) -> str:
    return shlex.join(["as-dev", "rekindle", *words])


class Observer:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def ask(self, *words: str) -> str:
        return self.machine.root.run(rekindle(*words))

    def server_pid(self) -> int | None:
        """Other commands start a server if there is none, so this one has to come first."""
        status = records(self.machine.root.run(f"{rekindle('server', 'status', '--json')} || true"))
        return status[0].get("pid") if status else None

    def panes(self) -> dict[str, Json]:
        return {pane["id"]: pane for pane in json.loads(self.ask("ls", "--json"))}

    def show(self, pane: Pane) -> Json:
        if shown := self.panes().get(pane.id):
            return shown
        raise GuestError(f"{pane.id} is not listed")

    def chat(self, pane: Pane) -> list[Json]:
        return records(self.ask("chat", "--json", pane.id))

    def transcript(self, conversation: Conversation) -> list[Json]:
        folder, name = TRANSCRIPTS[conversation.agent], f"*{conversation.id or ''}.jsonl"
        find = f"find {folder} -name {shlex.quote(name)} -exec cat {{}} ';' -exec echo ';'"
        return records(self.machine.root.run(f"[ ! -d {folder} ] || {find}"))

    def request(self, turn: Turn) -> Json:
        """What the model was sent for this turn, as opposed to a request for a title."""
        for entry in records(self.machine.root.run(f"grep -F {turn.question} {REQUEST_LOG}")):
            body: Json = entry["body"]
            if body.get("tools") and not (body.get("text") or {}).get("format"):
                return body
        raise GuestError(f"the model was not sent {turn.question}")

    def screen(self, pane: Pane) -> str:
        screen = self.machine.root.run(f"{rekindle('read', pane.id)} || true")
        return "\n".join(f"| {line}" for line in screen.splitlines() if line.strip())

    def model_listens(self) -> bool:
        return self.machine.root.succeeds(f": </dev/tcp/127.0.0.1/{MOCK_PORT}")

    def is_logged_in(self) -> bool:
        return "dev" in self.machine.root.run("loginctl list-sessions --no-legend").split()

    def start_time(self, pid: int) -> str | None:
        """It tells a process from a later one with its pid, and is None once that has ended."""
        stat = self.machine.root.run(f"cat /proc/{pid}/stat || true").rpartition(")")[2].split()
        return stat[19] if stat and stat[0] != "Z" else None
