"""How long things take to begin."""

import json
import statistics
import time
from functools import partial

from measures import Figures, Plan, milliseconds
from muxes import Mux, Rekindle
from processes import end_descendants
from session import Program, Session

TOOL_CALL = {
    "cwd": "/home/dev/project",
    "permission_mode": "default",
    "hook_event_name": "PostToolUse",
    "tool_name": "Bash",
    "tool_input": {"command": "cargo test", "description": "Run the tests"},
    "tool_response": {"stdout": "test parses_a_line ... ok\n" * 60, "stderr": ""},
    "tool_use_id": "toolu_6e0bdbcf19b24c4a",
}


def first_frame(program: Program, plan: Plan) -> Figures:
    """From exec, with a new home and no server, until the pane's first output is shown."""
    samples = []
    for _ in range(21):
        with Session(program) as session:
            samples.append(1000 * session.first_frame)
    yield "first frame", statistics.median(samples)


def hook(program: Program, plan: Plan) -> Figures:
    with Session(program) as session:
        mux, [agent] = session.mux, session.add_agents(1)
        conversation = json.loads(mux.run("show", "p2", "--json"))["agent"]["conversation"]
        mux.write("payload", json.dumps(TOOL_CALL | {"session_id": conversation}))
        command = [mux.binary, "hook", "claude", "PostToolUse"]
        ours, cat = agent.measure("race", str(mux.home / "payload"), *command)
        if not any(b"PostToolUse" in it.read_bytes() for it in mux.home.rglob("journal/0*")):
            raise RuntimeError("the hook recorded nothing")
        yield "hook", 1000 * ours
        yield "cat", 1000 * cat


def comeback(program: Program, plan: Plan) -> Figures:
    for count in (20, 100):
        with Session(program) as session:
            yield f"{count} windows", milliseconds(partial(session.grow_to, count + 1))
    if program.kind is Rekindle:
        yield from restart_and_restore(program)


def restart_and_restore(program: Program) -> Figures:
    def restart() -> None:
        session.mux.run("server", "restart")
        read_all_screens(session.mux)

    def restore() -> None:
        session.mux.run("server", "start")
        session.await_panes(100)

    with Session(program) as session:
        session.add_agents(100)
        session.mux.run("close", "p1")
        session.settle()
        yield "restart", milliseconds(restart)
        end_descendants()
        for pane in session.panes:
            pane.fifo.unlink()
        time.sleep(1)
        yield "restore", milliseconds(restore)
        if len(set((session.mux.home / "resumed").read_text().split())) != 100:
            raise RuntimeError("not every agent resumed a conversation of its own")


def read_all_screens(mux: Mux) -> None:
    assert isinstance(mux, Rekindle)
    with mux.connection() as call:
        panes = call("pane.list")
        if [pane["process"] for pane in panes] != 100 * ["live"]:
            raise RuntimeError("not every pane is live")
        for pane in panes:
            call("pane.read", pane=pane["id"])
