"""What befalls the guest, and what its panes are doing at that moment."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from .ledger import Pane
from .ssh import Login
from .user import AGENTS, User
from .waiting import until


@contextmanager
def idle(user: User, pane: Pane) -> Iterator[None]:
    user.take_turn(pane)
    yield


@contextmanager
def mid_turn(user: User, pane: Pane) -> Iterator[None]:
    user.begin_endless_turn(pane)
    yield


def new_conversation(user: User, pane: Pane) -> AbstractContextManager[None]:
    user.change_conversation(pane)
    return user.just_announced(pane)


def new_pane(user: User, pane: Pane) -> AbstractContextManager[None]:
    return user.just_announced(user.replace(pane))


@dataclass(frozen=True)
class Moment:
    name: str
    reach: Callable[[User, Pane], AbstractContextManager[None]]
    longest_delay: float


MOMENTS = [
    Moment("after done", User.just_announced, 0.04),
    Moment("after a new conversation's first turn", new_conversation, 0.04),
    Moment("after a new pane's first turn", new_pane, 0.04),
    Moment("in mid-turn", mid_turn, 3),
    # Linux writes a page back after about 30 s, so these cuts fall on both sides of that.
    Moment("at idle", idle, 45),
]


@dataclass(frozen=True)
class Cut:
    moment: Moment
    agent: str
    delay: float


def plan_cuts(count: int, chance: random.Random) -> list[Cut]:
    """Each agent meets each moment once before any pair comes again."""
    pairs = [(moment, agent) for moment in MOMENTS for agent in AGENTS]
    cuts: list[Cut] = []
    while len(cuts) < count:
        for moment, agent in chance.sample(pairs, len(pairs)):
            cuts.append(Cut(moment, agent, chance.uniform(0, moment.longest_delay)))
    return cuts[:count]


def cut_power(user: User, cut: Cut) -> None:
    # The other panes then have a turn that the kernel has had no time to write, too.
    for pane in user.ledger.panes.values():
        if pane.agent != cut.agent:
            user.take_turn(pane)
    with cut.moment.reach(user, user.ledger.panes[cut.agent]):
        time.sleep(cut.delay)
        user.machine.cut_power()


def reboot(user: User) -> None:
    for pane in user.ledger.panes.values():
        user.take_turn(pane)
    user.machine.shut_down()


def log_out(user: User, login: Login) -> None:
    """End the login that started the panes. A bystander's death shows that logind struck."""
    bystander = int(login.run("nohup sleep infinity >/dev/null 2>&1 & echo $!"))
    login.close()
    until("the logout to end a bystander", lambda: not user.observer.start_time(bystander))
    until("dev to be logged out", lambda: not user.observer.is_logged_in())
