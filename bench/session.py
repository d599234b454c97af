"""A multiplexer that runs, and its panes.

Every pane runs a small script that takes orders from a FIFO, so nothing here needs a way to
send keys or to read a pane.
"""

import json
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import worker
from muxes import HISTORY_LINES, Mux
from processes import cpu_percent, descendants, end_descendants, pss_mib, wait_until
from terminal import READY, Terminal

TAKE_ORDERS = f"""
stty -icanon -echo
printf '{READY}'
mkfifo "$HOME/panes/$$"
exec 3<>"$HOME/panes/$$"
while read -r order <&3; do eval "$order"; done
"""

# Rekindle asks a login shell for its environment, with -c.
SHELL = '#!/bin/sh\n[ "$2" = -c ] && exec sh "$@"' + TAKE_ORDERS

# A fake Claude Code. Under Rekindle it calls its hooks, and notes the conversation that it resumed.
AGENT = r"""#!/bin/sh
hook() {
    [ -z "$REKINDLE_PANE" ] || "$REKINDLE_PANE_STATE/bin/rekindle" hook claude "$1" <<END
{"session_id":"$session","transcript_path":"$HOME/.claude/projects/p/$session.jsonl"$2}
END
}
for word; do
    [ "$last" = --resume ] && session=$word
    last=$word
done
if [ -n "$session" ]; then
    echo "$session" >>"$HOME/resumed"
    hook SessionStart ',"source":"resume"'
else
    read -r session </proc/sys/kernel/random/uuid
    echo '{"type":"user"}' >"$HOME/.claude/projects/p/$session.jsonl"
    hook SessionStart ',"source":"startup"'
    hook UserPromptSubmit
fi
"""


@dataclass(frozen=True)
class Program:
    kind: type[Mux]
    binary: str


@dataclass(frozen=True)
class Pane:
    fifo: Path

    def order(self, command: str) -> None:
        def is_sent() -> bool:
            with suppress(OSError):  # until the script has opened its end
                fd = os.open(self.fifo, os.O_WRONLY | os.O_NONBLOCK)
                os.write(fd, command.encode() + b"\n")
                os.close(fd)
                return True
            return False

        wait_until(is_sent, "a pane to take an order")

    def work(self, *args: str) -> None:
        self.order(shlex.join([sys.executable, "-S", worker.__file__, *args]))

    def measure(self, job: str, *args: str) -> list[float]:
        result = self.fifo.parent.parent / "result.json"
        result.unlink(missing_ok=True)
        self.work(job, str(result), *args)
        wait_until(result.exists, f"the pane to {job}", timeout=90)
        figures: list[float] = json.loads(result.read_text())
        return figures

    def drain(self, source: Path) -> float:
        return self.measure("drain", str(source))[0]

    @contextmanager
    def flooding(self, source: Path) -> Iterator[None]:
        flag = self.fifo.parent.parent / "flooding"
        flag.touch()
        self.order(f"while [ -e {flag} ]; do cat {source}; done")
        yield
        flag.unlink()


class Session:
    """A new home, and a freshly started server with one pane and one attached client."""

    def __init__(self, program: Program, history_lines: int = HISTORY_LINES) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="mb")
        self.mux = mux = program.kind(program.binary, Path(self._home.name))
        self.panes: list[Pane] = []
        self.fifos = mux.home / "panes"
        self.fifos.mkdir()
        (mux.home / ".claude/projects/p").mkdir(parents=True)
        for path, script in ((mux.shell, SHELL), (mux.agent, AGENT + TAKE_ORDERS)):
            mux.write(path, script)
            path.chmod(0o755)
        mux.configure(history_lines)

    def __enter__(self) -> Self:
        self.terminal = Terminal(self.mux.argv(), self.mux.env, self.mux.home)
        self.first_frame = self.terminal.marker_time(60) - self.terminal.started_at
        if math.isinf(self.first_frame):
            raise TimeoutError("no first frame")
        self.add(lambda: None)
        return self

    def __exit__(self, *_: object) -> None:
        end_descendants()
        self.terminal.close()
        self._home.cleanup()

    def await_panes(self, count: int) -> None:
        wait_until(lambda: len(os.listdir(self.fifos)) >= count, f"{count} panes")

    def add(self, create: Callable[[], None], count: int = 1) -> Pane:
        """`create` makes so many. Returns the last."""
        create()
        self.await_panes(len(self.panes) + count)
        self.panes.extend(set(map(Pane, self.fifos.iterdir())) - set(self.panes))
        return self.panes[-1]

    def add_agents(self, count: int) -> list[Pane]:
        def create() -> None:
            for _ in range(count):
                self.mux.new_tab(str(self.mux.agent))

        self.add(create, count)
        return self.panes[-count:]

    def grow_to(self, count: int) -> None:
        self.add(lambda: self.mux.new_tabs(count - len(self.panes)), count - len(self.panes))

    def detach(self) -> None:
        self.terminal.close()
        with suppress(subprocess.TimeoutExpired):
            self.terminal.process.wait(3)
        self.terminal.process.kill()
        time.sleep(1)

    def own_pids(self, *others: int) -> list[int]:
        """Server, client and helpers, but not what the panes run, nor the `others`."""
        return descendants({*others, *(int(fifo.name) for fifo in self.fifos.iterdir())})

    def settle(self) -> None:
        """Wait out any backlog."""
        pids = self.own_pids()
        wait_until(lambda: cpu_percent(pids, 1) < 20, "the multiplexer to calm down")
        time.sleep(2)

    def memory_mib(self) -> float:
        self.settle()
        return pss_mib(self.own_pids())
