"""The outer terminal."""

import math
import os
import re
import select
import subprocess
import termios
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

COLS, ROWS = 120, 40
# One character that is in no chrome and no input, so no screen diff can split it.
READY = "§"


class Terminal:
    """A PTY that discards output, answers the usual queries and timestamps a marker."""

    REPLIES: ClassVar[dict[bytes, bytes]] = {
        b"\x1b[5n": b"\x1b[0n",
        b"\x1b[6n": b"\x1b[1;1R",
        b"\x1b[c": b"\x1b[?62;22c",
        b"\x1b[>c": b"\x1b[>1;10;0c",
        b"\x1b[14t": b"\x1b[4;%d;%dt" % (ROWS * 16, COLS * 8),
        b"\x1b[16t": b"\x1b[6;16;8t",
        b"\x1b[18t": b"\x1b[8;%d;%dt" % (ROWS, COLS),
        b"\x1b[?2026$p": b"\x1b[?2026;2$y",
        b"\x1b]10;?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
        b"\x1b]11;?": b"\x1b]11;rgb:0000/0000/0000\x1b\\",
    }
    QUERY = re.compile(b"|".join(map(re.escape, REPLIES)))

    def __init__(self, argv: list[str], env: dict[str, str], cwd: Path) -> None:
        self._marker = READY.encode()
        self._seen = threading.Event()
        self._seen_at = 0.0
        self._closing = False
        self._fd, slave = os.openpty()
        termios.tcsetwinsize(slave, (ROWS, COLS))
        self.started_at = time.perf_counter()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *argv], env=env, cwd=cwd, stdin=slave, stdout=slave, stderr=slave
        )
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        tail = b""
        with suppress(OSError):  # EIO once the client has gone
            while not self._closing:
                if not select.select([self._fd], [], [], 0.1)[0]:
                    continue
                chunk = os.read(self._fd, 1 << 16)
                data = tail + chunk
                if not self._seen.is_set() and self._marker in data:
                    self._seen_at = time.perf_counter()
                    self._seen.set()
                if b"\x1b" in data:
                    for query in self.QUERY.finditer(data):
                        if query.end() > len(tail):
                            os.write(self._fd, self.REPLIES[query[0]])
                tail = data[-16:]

    def marker_time(self, timeout: float) -> float:
        """When the awaited marker arrived, or infinity."""
        return self._seen_at if self._seen.wait(timeout) else math.inf

    def echo_seconds(self, key: bytes, marker: str, timeout: float) -> float:
        self._marker = marker.encode()
        self._seen.clear()
        start = time.perf_counter()
        os.write(self._fd, key)
        return self.marker_time(timeout) - start

    def close(self) -> None:
        """Hang up, as closing a terminal window does."""
        if not self._closing:
            self._closing = True
            self._reader.join()
            os.close(self._fd)
