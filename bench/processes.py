"""The driver's descendants, and what they cost."""

import ctypes
import os
import re
import resource
import signal
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
USUAL_OPEN_FILES = 1024


def isolate() -> None:
    """Re-execute in an empty network namespace, then adopt any orphaned descendants."""
    if os.environ.get("MUXBENCH_PID") != str(os.getpid()):
        os.environ["MUXBENCH_PID"] = str(os.getpid())
        flags = "-n" if os.geteuid() == 0 else "-rn"
        os.execvp("unshare", ["unshare", flags, sys.executable, *sys.argv])
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "prctl(PR_SET_CHILD_SUBREAPER)")
    resource.setrlimit(resource.RLIMIT_NOFILE, (USUAL_OPEN_FILES, USUAL_OPEN_FILES))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))


def stat_fields(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the state onwards."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def descendants(prune: Collection[int] = ()) -> list[int]:
    """Parents first, less the subtrees rooted in `prune`. Daemons are found too."""
    children: dict[int, list[int]] = {}
    for pid in (int(entry) for entry in os.listdir("/proc") if entry.isdigit()):
        with suppress(OSError):
            state, parent = stat_fields(pid)[:2]
            if state != "Z" and pid not in prune:
                children.setdefault(int(parent), []).append(pid)
    found = list(children.get(os.getpid(), []))
    for pid in found:
        found.extend(children.get(pid, []))
    return found


def end_descendants() -> None:
    """As a power cut would: none of them sees another go."""
    while True:
        pids = descendants()
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, number)
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        time.sleep(0.02)


def cpu_seconds(pids: list[int]) -> float:
    """Including the helpers that they have spawned and reaped."""
    total = 0.0
    for pid in pids:
        with suppress(OSError):
            total += time.clock_gettime((~pid << 3) | 2)  # clock_getcpuclockid(pid)
            total += sum(map(int, stat_fields(pid)[13:15])) / os.sysconf("SC_CLK_TCK")
    return total


def cpu_percent(pids: list[int], seconds: float) -> float:
    before = cpu_seconds(pids)
    time.sleep(seconds)
    return 100 * (cpu_seconds(pids) - before) / seconds


def mib(pid: int, file: str, key: str) -> float:
    with suppress(OSError):
        text = Path(f"/proc/{pid}/{file}").read_text()
        return sum(map(int, re.findall(rf"^{key}:\s+(\d+)", text, re.MULTILINE))) / 1024
    return 0


def pss_mib(pids: list[int]) -> float:
    return sum(mib(pid, "smaps_rollup", "Pss") for pid in pids)


def peak_mib(pids: list[int]) -> float:
    return max(mib(pid, "status", "VmHWM") for pid in pids)


def wait_until(condition: Callable[[], object], what: str, timeout: float = 60) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out waiting for {what}")
        time.sleep(0.005)
