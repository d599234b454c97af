"""Input that is past every limit, and the most memory that any one process takes for it."""

import socket
import sys

from measures import Figures, Plan
from processes import peak_mib
from session import Program, Session

GIGABYTE = "head -c 1000000000 /dev/zero | tr '\\0' 1"


def unique(template: str, count: int) -> str:
    loop = f"for n in range({count}): print(f'{template}', end='')"
    return f'{sys.executable} -c "{loop}"'


OUTPUTS = {
    "no newline": GIGABYTE,
    "endless command": f"printf '\\033]0;'; {GIGABYTE}",
    "endless sequence": f"printf '\\033['; {GIGABYTE}",
    "random bytes": "head -c 100000000 /dev/urandom",
    "endless marks": "printf e; yes '\u0301' | tr -d '\\n' | head -c 100000000",
    "new links": unique(r"\x1b]8;;file:///{n:0999}\x07a", 200_000),
    "new colours": unique(r"\x1b[38;2;{n >> 16};{n >> 8 & 255};{n & 255}ma", 5_000_000),
}


def limits(program: Program, plan: Plan) -> Figures:
    for name, command in OUTPUTS.items():
        with Session(program) as session:
            # The replies to queries among random bytes are never read.
            session.panes[0].order(f"{command}; printf '\\030\\033c'")
            session.panes[0].drain(plan.inputs.log(1))
            yield name, peak_mib(session.own_pids())
    with Session(program) as session, socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(session.mux.home / "rekindle/run/server.sock"))
        for _ in range(1000):
            connection.sendall(b"1" * 1_000_000)
        if b"too_large" not in connection.recv(4096):
            raise RuntimeError("the request was not refused")
        yield "endless request", peak_mib(session.own_pids())
