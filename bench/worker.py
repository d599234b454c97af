"""What runs inside a pane: `worker.py JOB ARGUMENT...`."""

import itertools
import json
import os
import statistics
import sys
import termios
import threading
import time
from collections.abc import Callable
from pathlib import Path

# Single characters that are in no chrome and no input.
ECHOES = "αβγδεζηθικλμνξοπρστυφχψω"
STATUS_QUERY, STATUS_REPLY = b"\x1b[5n", b"\x1b[0n"


def report(path: str, figures: list[float]) -> None:
    draft = Path(path + ".tmp")
    draft.write_text(json.dumps(figures))
    draft.rename(path)


def drain(result: str, source: str) -> None:
    """Print a file, then wait for a query's reply: proof that all of it was parsed."""

    def await_reply() -> None:
        replies = b""
        while STATUS_REPLY not in replies:
            replies = replies[-8:] + os.read(0, 1 << 16)

    data = Path(source).read_bytes()
    termios.tcflush(0, termios.TCIFLUSH)
    # The input may hold queries of its own, whose replies must not fill the terminal.
    reader = threading.Thread(target=await_reply)
    reader.start()
    start = time.perf_counter()
    with open(1, "wb", closefd=False) as out:
        out.writelines(data[offset : offset + (1 << 16)] for offset in range(0, len(data), 1 << 16))
        out.write(b"\x18" + STATUS_QUERY)
    reader.join()
    report(result, [time.perf_counter() - start])


def echo() -> None:
    """Answer each key with its own marker, always in the same cell."""
    while keys := os.read(0, 64):
        os.write(1, ("\r" + ECHOES[(keys[-1] - ord("a")) % len(ECHOES)]).encode())


def spin(*reports: str) -> None:
    """Draw as Claude Code does while it works: a full screen, then ten small frames a second."""
    rows = (f"\x1b[38;5;246m⏺\x1b[m {row} " + "reading the source " * 4 for row in range(30))
    sys.stdout.write("".join(reports) + "\x1b[?1049h" + "\r\n".join(rows))
    for frame in itertools.count():
        glyph, shade = "·✢✳✶✻✽"[frame % 6], 200 + frame % 40
        title = f"\x1b]0;{'⠂⠐'[frame // 10 % 2]} Fix the tests\x07" if frame % 10 == 0 else ""
        sys.stdout.write(
            f"{title}\x1b[?2026h\x1b[H\r\x1b[33B\x1b[38;2;{shade};119;87m{glyph}\x1b[3GWorking…"
            f"\x1b[38;2;168;168;168m ({frame // 10}s · ↓ {frame * 7} tokens)"
            "\x1b[39m\x1b[38;1H\x1b[36;3H\x1b[?2026l"
        )
        sys.stdout.flush()
        time.sleep(0.1)


def race(result: str, payload: str, *command: str) -> None:
    """The median times of `command` and of `cat`, in turns, each given the payload on a pipe."""

    def seconds(argv: tuple[str, ...]) -> float:
        reading, writing = os.pipe()
        os.write(writing, Path(payload).read_bytes())
        os.close(writing)
        files = [(os.POSIX_SPAWN_DUP2, reading, 0), (os.POSIX_SPAWN_DUP2, nowhere, 1)]
        start = time.perf_counter()
        os.waitpid(os.posix_spawn(argv[0], argv, environment, file_actions=files), 0)
        taken = time.perf_counter() - start
        os.close(reading)
        time.sleep(0.02)
        return taken

    nowhere, environment = os.open(os.devnull, os.O_WRONLY), dict(os.environ)
    pairs = [(seconds(command), seconds(("/bin/cat",))) for _ in range(200)]
    report(result, [statistics.median(times) for times in zip(*pairs, strict=True)])


if __name__ == "__main__":
    JOBS: dict[str, Callable[..., None]] = {job.__name__: job for job in (drain, echo, spin, race)}
    JOBS[sys.argv[1]](*sys.argv[2:])
