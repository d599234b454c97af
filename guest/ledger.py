"""What the host was told, which no fault of the guest can change."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Turn:
    number: int

    @property
    def question(self) -> str:
        return f"question-{self.number:05}"

    @property
    def answer(self) -> str:
        return f"answer-{self.number:05}"

    @property
    def prompt(self) -> str:
        return f"{self.question} %say {self.answer}"

    @property
    def endless_prompt(self) -> str:
        return f"{self.question} %slow 3600"


@dataclass
class Conversation:
    agent: str
    # A cut right after the first turn leaves no time to ask for it.
    id: str | None = None
    announced: list[Turn] = field(default_factory=list)


@dataclass
class Pane:
    id: str
    conversation: Conversation

    @property
    def agent(self) -> str:
        return self.conversation.agent


class Ledger:
    def __init__(self) -> None:
        self.panes: dict[str, Pane] = {}
        self.conversations: list[Conversation] = []
        self.turns_begun = 0

    def new_turn(self) -> Turn:
        self.turns_begun += 1
        return Turn(self.turns_begun)

    def new_conversation(self, agent: str) -> Conversation:
        self.conversations.append(Conversation(agent))
        return self.conversations[-1]

    def left_conversations(self) -> list[Conversation]:
        return [it for it in self.conversations if it is not self.panes[it.agent].conversation]

    def is_in_place(self, pane: Pane, shown: str | None) -> bool:
        """Whether `shown` is the pane's conversation. A new one may have any id not seen before."""
        if pane.conversation.id is None and all(it.id != shown for it in self.conversations):
            pane.conversation.id = shown
        return shown is not None and shown == pane.conversation.id
