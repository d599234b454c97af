"""Floods of output, and keys typed beside them."""

import math
import random
import time
from collections.abc import Iterator
from itertools import cycle, islice

from inputs import KINDS
from measures import Figures, Plan
from muxes import HISTORY_LINES, Bare, Rekindle
from session import Program, Session
from worker import ECHOES


def drain(program: Program, plan: Plan) -> Figures:
    is_bare = program.kind is Bare
    for kind in ["log"] if is_bare else KINDS:
        source = plan.inputs.file(kind, plan.megabytes * 1_000_000)
        with Session(program) as session:
            # So that the pane is as wide as in the others, and as the recordings.
            session.mux.write("rekindle/config/config.toml", "tui.sidebar = false\n", "a")
            time.sleep(0.5)
            yield f"{kind}, attached", session.panes[0].drain(source)
            if not is_bare:
                session.detach()
                yield f"{kind}, detached", session.panes[0].drain(source)
            # Agents draw on the alternate screen, or clear their history.
            if isinstance(session.mux, Rekindle) and kind != "agents":
                session.mux.require_history("p1")


def echo_seconds(session: Session) -> Iterator[float]:
    """For one key after another, in a pane that works on `echo`."""
    rng = random.Random(2)
    for slot, marker in cycle(enumerate(ECHOES)):
        yield session.terminal.echo_seconds(bytes([ord("a") + slot]), marker, 2)
        time.sleep(rng.uniform(0.01, 0.03))  # out of step with any frame timer


def echo(program: Program, plan: Plan) -> Figures:
    def type_keys(session: Session, case: str) -> Figures:
        time.sleep(1)
        samples = list(islice(echo_seconds(session), plan.keys))
        for rank in (50, 99):
            yield f"{case}, p{rank}", 1000 * sorted(samples)[math.ceil(plan.keys * rank / 100) - 1]

    with Session(program) as session:
        session.panes[0].work("echo")
        yield from type_keys(session, "echo")
    for case in () if program.kind is Bare else ("hidden", "visible"):
        with Session(program) as session:
            session.add(session.mux.new_tab if case == "hidden" else session.mux.split).work("echo")
            with session.panes[0].flooding(plan.inputs.log(HISTORY_LINES)):
                yield from type_keys(session, f"echo, {case} flood")
