"""What the panes print. All of it is the same on every run."""

import lzma
import random
from collections.abc import Callable
from pathlib import Path

WORDS = ("request", "completed", "src/pane.rs", "ok", "status=200", "cache", "miss", "worker")
LOG_LINE_BYTES = 80
# Sessions of Claude Code, Codex, Gemini CLI, OpenCode and Pi against a mock model, at 120x40.
AGENT_SESSIONS = Path(__file__).with_name("agent-sessions.raw.xz")


def log_line(rng: random.Random) -> bytes:
    """Narrow enough not to wrap beside a sidebar."""
    line = f"2026-01-01T12:00:00Z INFO [{rng.randrange(10**7):07}] "
    return ((line + " ".join(rng.choices(WORDS, k=24)))[: LOG_LINE_BYTES - 2] + ".\n").encode()


def colour_line(rng: random.Random) -> bytes:
    """Every word in a colour of its own, from the palette or in true colour."""

    def colour() -> str:
        true = "38;2;{};{};{}".format(*rng.randbytes(3))
        return rng.choice([true, f"38;5;{rng.randrange(256)}", f"1;{rng.randrange(31, 38)}"])

    words = (f"\x1b[{colour()}m{word}\x1b[m" for word in rng.choices(WORDS, k=7))
    return (" ".join(words) + "\n").encode()


def cjk_line(rng: random.Random) -> bytes:
    def clause() -> str:
        first, last = rng.choice([(0x4E00, 0x6000), (0x3041, 0x3096), (0xAC00, 0xB000)])
        return "".join(chr(rng.randrange(first, last)) for _ in range(rng.randrange(4, 10)))

    return ("、".join(clause() for _ in range(4)) + "。\n").encode()


def agent_sessions(_: random.Random) -> bytes:
    return lzma.decompress(AGENT_SESSIONS.read_bytes())


KINDS: dict[str, Callable[[random.Random], bytes]] = {
    "log": log_line,
    "agents": agent_sessions,
    "colour": colour_line,
    "cjk": cjk_line,
}


class Inputs:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def file(self, kind: str, size: int) -> Path:
        path, rng = self._directory / f"{kind}-{size}", random.Random(1)
        if not path.exists():
            with path.open("wb") as out:
                while out.tell() < size:
                    out.write(KINDS[kind](rng))
        return path

    def log(self, lines: int) -> Path:
        return self.file("log", lines * LOG_LINE_BYTES)
