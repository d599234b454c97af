"""Does what dev would do, and enters it in the ledger."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import GuestError
from .ledger import Ledger, Pane, Turn
from .machine import Machine
from .messages import records
from .observer import Observer, rekindle
from .settings import PROJECT
from .ssh import Login
from .waiting import PATIENCE_SECONDS, until

NEW_CONVERSATION = {"claude": "/clear", "codex": "/new"}
AGENTS = list(NEW_CONVERSATION)
TIMEOUT = f"--timeout={PATIENCE_SECONDS}"


class User:
    def __init__(self, machine: Machine, observer: Observer, ledger: Ledger) -> None:
        self.machine = machine
        self.observer = observer
        self.ledger = ledger

    def set_up(self, login: Login) -> None:
        login.run(". ./.profile && rekindle service install")
        until("the mock model", self.observer.model_listens)
        for agent in AGENTS:
            self.open_pane(agent, login)
        for pane in self.ledger.panes.values():
            self.take_turn(pane)

    def open_pane(self, agent: str, login: Login) -> Pane:
        pane_id = login.run(f". ./.profile && cd {PROJECT} && rekindle new -- {agent}").strip()
        pane = self.ledger.panes[agent] = Pane(pane_id, self.ledger.new_conversation(agent))
        self.await_state(pane, "idle")
        return pane

    def await_state(self, pane: Pane, state: str) -> None:
        self.observer.ask("wait", f"--until={state}", TIMEOUT, pane.id)

    def replace(self, pane: Pane) -> Pane:
        if pane.id in self.observer.panes():
            self.observer.ask("close", pane.id)
        with self.machine.log_in("dev") as login:
            return self.open_pane(pane.agent, login)

    def change_conversation(self, pane: Pane) -> None:
        self.observer.ask("prompt", TIMEOUT, pane.id, NEW_CONVERSATION[pane.agent])
        pane.conversation = self.ledger.new_conversation(pane.agent)
        self.await_state(pane, "idle")

    def take_turn(self, pane: Pane) -> Turn:
        turn = self.ledger.new_turn()
        self.observer.ask("prompt", "--wait", TIMEOUT, pane.id, turn.prompt)
        pane.conversation.announced.append(turn)
        self.confirm_place(pane)
        return turn

    def confirm_place(self, pane: Pane) -> None:
        shown = (self.observer.show(pane)["agent"] or {}).get("conversation")
        if not self.ledger.is_in_place(pane, shown):
            expected = pane.conversation.id or "a new one"
            raise GuestError(f"{pane.id} is in conversation {shown}, not in {expected}")

    def begin_endless_turn(self, pane: Pane) -> None:
        self.observer.ask("prompt", TIMEOUT, pane.id, self.ledger.new_turn().endless_prompt)
        self.await_state(pane, "working")

    @contextmanager
    def just_announced(self, pane: Pane) -> Iterator[None]:
        """Take a turn, and enter the block at the first word that it is done, by either route."""
        turn = self.ledger.new_turn()
        prompt = rekindle("prompt", "--wait", TIMEOUT, pane.id, turn.prompt)
        script = f"{rekindle('events', '--json')} & said=$({prompt} 2>&1); echo status $? $said"
        with self.machine.root.start(script) as client:
            try:
                await_announcement(client, turn)
                pane.conversation.announced.append(turn)
                yield
            finally:
                client.kill()


def await_announcement(client: subprocess.Popen[str], turn: Turn) -> None:
    line = ""
    for line in client.stdout or ():
        if line.split()[:2] == ["status", "0"] or notifies(line, turn):
            return
        if line.startswith("status "):
            break
    raise GuestError(f"the prompt of {turn.question} ended with: {line.strip()}")


def notifies(line: str, turn: Turn) -> bool:
    notifications = (event.get("notification") or {} for event in records(line))
    return any(it.get("kind") == "done" and turn.answer in it["body"] for it in notifications)
