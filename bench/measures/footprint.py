"""What panes cost while they only stay open."""

import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

from measures import Figures, Plan, milliseconds
from muxes import HISTORY_LINES, Rekindle
from processes import cpu_percent, pss_mib
from session import Program, Session

CROWD = "for _ in $(seq 3000); do sleep 1000 & done; echo; wait"
WORKING = "\x1b]7501;state=working\x07"


def listing_ms(session: Session) -> float:
    return statistics.median(milliseconds(session.mux.list_panes) for _ in range(101))


def idle(program: Program, plan: Plan) -> Figures:
    def stamps(home: Path) -> set[tuple[Path, int]]:
        return {(path, path.lstat().st_mtime_ns) for path in home.rglob("*")}

    with Session(program) as session:
        session.grow_to(50)
        yield "memory", session.memory_mib()
        before = stamps(session.mux.home)
        yield "idle", cpu_percent(session.own_pids(), plan.idle_seconds)
        crowd = subprocess.Popen(["sh", "-c", CROWD], stdout=subprocess.PIPE)
        assert crowd.stdout and crowd.stdout.readline()
        yield "idle in a crowd", cpu_percent(session.own_pids(crowd.pid), plan.idle_seconds)
        yield "files written", len(stamps(session.mux.home) - before)


def full(program: Program, plan: Plan) -> Figures:
    with Session(program) as session:
        session.grow_to(50)
        session.settle()
        yield "list", listing_ms(session)
        for pane in session.panes:
            pane.drain(plan.inputs.log(HISTORY_LINES))
        yield "memory, full", session.memory_mib()
        if isinstance(session.mux, Rekindle):
            session.mux.require_history("p50")


def spinners(program: Program, plan: Plan) -> Figures:
    """Of an agent that reports nothing in band, Rekindle must also read the screen."""
    for case, reports in (("spinners", [WORKING]), ("spinners, unreported", [])):
        with Session(program) as session:
            for agent in session.add_agents(30):
                agent.work("spin", *reports)
            session.add(session.mux.new_tab)
            time.sleep(4)
            if reports:
                yield "memory, agents", pss_mib(session.own_pids())
            yield case, cpu_percent(session.own_pids(), 4)
            if program.kind is Rekindle and session.mux.list_panes().count("working") != 30:
                raise RuntimeError("not all of the agents count as working")


def growth(program: Program, plan: Plan) -> Figures:
    """Each figure is per pane, or per 10,000 lines."""
    for count in (50, 500):
        with Session(program) as session:
            yield f"open, {count}", milliseconds(partial(session.grow_to, count)) / count
            yield f"memory, {count}", session.memory_mib() / count
            yield f"list, {count}", listing_ms(session) / count
            restart = milliseconds(lambda: session.mux.run("server", "restart"))
            yield f"restart, {count}", restart / count
    for factor in (1, 10):
        with Session(program, factor * HISTORY_LINES) as session:
            session.grow_to(20)
            source = plan.inputs.log(factor * HISTORY_LINES)
            seconds = statistics.median(pane.drain(source) for pane in session.panes)
            yield f"fill, {factor}x", 1000 * seconds / factor
            yield f"memory, {factor}x", session.memory_mib() / 20
            yield f"page, {factor}x", last_page_ms(session)


def last_page_ms(session: Session) -> float:
    assert isinstance(session.mux, Rekindle)
    with session.mux.connection() as call:
        pages = (partial(call, "pane.history", pane=f"p{n}", count=500) for n in range(1, 21))
        return statistics.median(map(milliseconds, pages))
