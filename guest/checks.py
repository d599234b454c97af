"""Holds the guest against the ledger."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .errors import GuestError
from .ledger import Conversation, Pane
from .messages import missing
from .report import Report
from .user import User
from .waiting import until


class Checks:
    def __init__(self, user: User, report: Report) -> None:
        self.user = user
        self.observer = user.observer
        self.ledger = user.ledger
        self.report = report

    @contextmanager
    def across_logout(self) -> Iterator[None]:
        server = self.observer.server_pid()
        pids = {it.id: self.observer.show(it)["agent"]["pid"] for it in self.ledger.panes.values()}
        started = {pane: self.observer.start_time(pid) for pane, pid in pids.items()}
        yield
        for pane, pid in pids.items():
            if started[pane] is None or self.observer.start_time(pid) != started[pane]:
                self.report.problem(f"the agent of {pane}, pid {pid}, did not outlive the logout")
        self.start_afresh(self.broken_panes(server))

    def after_boot(self) -> None:
        machine = self.user.machine
        self.report.reached("ssh answers", machine.uptime())
        try:
            server = until("the server to start by itself", self.observer.server_pid)
        except GuestError as error:
            self.report.problem(str(error))
            raise
        # A pane that is still starting after this fails its own check below.
        with suppress(GuestError):
            until("the agents to start", self.none_is_starting, pause=1)
            self.report.reached("the agents have started", machine.uptime())
        until("the mock model", self.observer.model_listens)
        broken = self.broken_panes(server)
        if not broken:
            self.report.reached("each agent has answered", machine.uptime())
        self.start_afresh(broken)
        for conversation in self.ledger.left_conversations():
            self.compare(conversation, "its transcript", self.observer.transcript(conversation))

    def none_is_starting(self) -> bool:
        return not any(
            it["process"] == "restoring" or (it["process"], it["lifecycle"]) == ("live", "unknown")
            for it in self.observer.panes().values()
        )

    def after_mishap(self, error: GuestError) -> None:
        """The panes failed before a fault could strike. New ones let the rest of the run go on."""
        panes = list(self.ledger.panes.values())
        screens = [f"{pane.id}:\n{self.observer.screen(pane)}" for pane in panes]
        self.report.problem("\n".join([f"before the fault: {error}", *screens]))
        self.start_afresh(panes)

    def broken_panes(self, server: int | None) -> list[Pane]:
        if self.observer.is_logged_in():
            raise GuestError("dev is logged in, so the panes did not have to manage by themselves")
        self.confirm_server(server)
        panes = list(self.ledger.panes.values())
        for stray in self.observer.panes().keys() - {pane.id for pane in panes}:
            self.report.problem(f"{stray} was closed, and is back")
            self.observer.ask("close", stray)
        broken = [pane for pane in panes if not self.is_back(pane)]
        self.confirm_server(server)
        return broken

    def start_afresh(self, panes: list[Pane]) -> None:
        for pane in panes:
            self.user.take_turn(self.user.replace(pane))

    def confirm_server(self, server: int | None) -> None:
        """A later server might have been started by one of the checks' own commands."""
        if self.observer.server_pid() != server:
            self.report.problem(f"the server, pid {server}, has ended")

    def is_back(self, pane: Pane) -> bool:
        try:
            shown = self.observer.show(pane)
            if shown["process"] != "live":
                raise GuestError(f"it is {shown['process']}: {shown['message']}")
            self.user.confirm_place(pane)
            self.compare(pane.conversation, "the chat", self.observer.chat(pane))
            # An agent that cannot resume is live for a moment too, so only a turn is proof.
            earlier = copy.deepcopy(pane.conversation)
            request = self.observer.request(self.user.take_turn(pane))
            self.compare(earlier, "what the model was sent", request)
        except GuestError as error:
            self.report.not_back(pane, f"{error}\n{self.observer.screen(pane)}")
            return False
        return True

    def compare(self, conversation: Conversation, place: str, messages: object) -> None:
        for turn, markers in missing(conversation.announced, messages).items():
            where = f"{conversation.agent} {conversation.id or '(unnamed)'}"
            self.report.lost(turn, place, f"{where}: no {markers} in {place}")
