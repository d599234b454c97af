"""How to drive each multiplexer."""

import json
import os
import shlex
import socket
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

HISTORY_LINES = 10_000
CLI_TIMEOUT = 60


class Mux(ABC):
    """One installation, whose state all lives under `home`."""

    name: ClassVar[str]

    def __init__(self, binary: str, home: Path) -> None:
        self.binary = binary
        self.home = home
        self.shell = home / "bin/pane.sh"
        self.agent = home / "bin/claude"
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(home),
            "XDG_RUNTIME_DIR": str(home),
            "SHELL": str(self.shell),
            "PATH": os.defpath,
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
        }

    def argv(self, *args: str) -> list[str]:
        """With no arguments, it starts a server with one pane and attaches to it."""
        return [self.binary, *args]

    def run(self, *args: str) -> str:
        with subprocess.Popen(
            self.argv(*args),
            env=self.env,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            # communicate(timeout=...) polls with sleeps, which would skew the timings.
            watchdog = threading.Timer(CLI_TIMEOUT, process.kill)
            watchdog.start()
            try:
                out, err = process.communicate()
            finally:
                watchdog.cancel()
        if process.returncode:
            raise RuntimeError(f"{shlex.join(args)}: exit {process.returncode} {err.strip()}")
        return out

    def write(self, relative: str | Path, text: str, mode: str = "w") -> None:
        path = self.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode) as file:
            file.write(text)

    @abstractmethod
    def configure(self, history_lines: int) -> None:
        """Make `self.shell` the shell, and turn off greetings."""

    def new_tab(self, *command: str) -> None:
        """Open a full-size pane and focus it, hiding the others."""
        raise NotImplementedError

    def new_tabs(self, count: int) -> None:
        for _ in range(count):
            self.new_tab()

    def split(self) -> None:
        """Open a pane to the right of the focused one and focus it."""
        raise NotImplementedError

    def list_panes(self) -> str:
        """The cheapest command that asks the server about every pane."""
        raise NotImplementedError


class Bare(Mux):
    """No multiplexer: the pane sits directly on the driver's PTY."""

    name = "bare"

    def argv(self, *args: str) -> list[str]:
        return [str(self.shell)]

    def configure(self, history_lines: int) -> None:
        pass


class Tmux(Mux):
    name = "tmux"

    def argv(self, *args: str) -> list[str]:
        return [self.binary, "-L", "perf", "-f", str(self.home / "tmux.conf"), *args]

    def configure(self, history_lines: int) -> None:
        self.env["TMUX_TMPDIR"] = str(self.home)
        self.write(
            "tmux.conf",
            f"set -g default-shell {self.shell}\nset -g history-limit {history_lines}\n",
        )

    def new_tab(self, *command: str) -> None:
        # Given two words or more, tmux runs them with no shell.
        self.run("new-window", *(["env", *command] if command else []))

    def new_tabs(self, count: int) -> None:
        # From a shell, so that the time that Python takes to start each is not counted.
        script = f"{shlex.join(self.argv('new-window'))}\n" * count
        subprocess.run(["sh", "-ec", script], env=self.env, cwd=self.home, check=True)

    def split(self) -> None:
        self.run("split-window", "-h")

    def list_panes(self) -> str:
        return self.run("list-panes", "-a")


class Zellij(Mux):
    name = "zellij"

    def argv(self, *args: str) -> list[str]:
        return [self.binary, "--session", "perf", *args]

    def configure(self, history_lines: int) -> None:
        self.env["ZELLIJ_SOCKET_DIR"] = str(self.home / "sockets")
        self.write(
            ".config/zellij/config.kdl",
            f'default_shell "{self.shell}"\nscroll_buffer_size {history_lines}\n'
            "show_startup_tips false\nshow_release_notes false\n"
            "web_server false\nsession_serialization false\n",
        )

    def new_tab(self, *command: str) -> None:
        self.run("action", "new-tab")

    def split(self) -> None:
        self.run("action", "new-pane", "--direction", "right")


class Rekindle(Mux):
    name = "rekindle"

    def configure(self, history_lines: int) -> None:
        self.env["REKINDLE_HOME"] = str(self.home / "rekindle")
        self.write(
            "rekindle/config/config.toml",
            f"history_lines = {history_lines}\nrestore_concurrency = 1000\n",
        )

    def new_tab(self, *command: str) -> None:
        self.run("new", "--focus", "--", *command)

    def split(self) -> None:
        self.run("new", "--split", "right", "--focus")

    def list_panes(self) -> str:
        return self.run("ls")

    def require_history(self, pane: str) -> None:
        if self.run("read", pane, "--history").count("\n") < HISTORY_LINES:
            raise RuntimeError("history was dropped")

    @contextmanager
    def connection(self) -> Iterator[Callable[..., Any]]:
        """A function that calls a method of the protocol."""
        with socket.socket(socket.AF_UNIX) as stream:
            stream.connect(str(self.home / "rekindle/run/server.sock"))
            lines = stream.makefile("rw")

            def call(method: str, **params: object) -> Any:
                request = json.dumps({"v": 1, "method": method, "params": params})
                print(request, file=lines, flush=True)
                return json.loads(lines.readline())["result"]

            yield call


MUXES: dict[str, type[Mux]] = {cls.name: cls for cls in (Bare, Tmux, Zellij, Rekindle)}
