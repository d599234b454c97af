#!/usr/bin/env python3
"""Measure `rekindle search` beside `rg`, and what the first indexing costs.

    bench/searchbench.py target/release/rekindle

It writes the transcripts to a temporary HOME, and needs a third as much room again for the index.
Each time is that of a whole command, with all files in the page cache.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from itertools import islice

import transcripts
from measures import milliseconds
from measures.output import echo_seconds
from muxes import Rekindle
from processes import isolate, mib
from session import Program, Session

TIMES_AS_FAST = 10
MOST_MIB = 100
QUERIES = {
    "A rare word": "pelican",
    "The commonest word": "the",
    "An identifier of common parts": "read_file_list",
    "A path of common parts": "src/test/main.py",
    "Chinese": "迁移",
    "Three common words": "file error return",
    "A common and a rare word": "the pelican",
    "A word that is nowhere": "xylophonist",
}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def percentiles(seconds: list[float]) -> str:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return f"{1000 * cuts[49]:.2f}, {1000 * cuts[98]:.2f}"


def first_pass(session: Session) -> None:
    mux = session.mux
    session.panes[0].work("echo")
    time.sleep(1)
    keys = echo_seconds(session)
    at_rest, meanwhile = list(islice(keys, 300)), list[float]()
    start = time.perf_counter()
    while json.loads(mux.run("--json", "search", "--no-wait", "pelican"))["indexing"]:
        meanwhile.extend(islice(keys, 100))
    seconds = time.perf_counter() - start
    server = json.loads(mux.run("--json", "server", "status"))["pid"]
    peak = mib(server, "status", "VmHWM")
    index = sum(it.stat().st_size for it in (mux.home / "rekindle/state/index").iterdir())
    row("The first indexing", "", "Target")
    row("---", "--:", "---")
    row("Time, s", f"{seconds:.0f}", "")
    row("The index, MB", f"{index / 1e6:.0f}", "")
    row("The server's peak, MiB", f"{peak:.0f}", f"{MOST_MIB}: {verdict(peak < MOST_MIB)}")
    row("The server afterwards, MiB", f"{mib(server, 'status', 'VmRSS'):.0f}", "")
    row("Key to echo before, median and p99, ms", percentiles(at_rest), "")
    row("The same meanwhile", percentiles(meanwhile) if meanwhile else "over too soon", "")


def compare(
    session: Session, label: str, words: str, runs: int, prepare: Callable[[], object]
) -> None:
    """`rg` counts the lines that have the last word. Stopping at the first would miss the newest."""
    mux = session.mux
    rg = ["rg", "--count", "--ignore-case", "--fixed-strings", words.split()[-1]]
    rg += [str(mux.home / it) for it in (".claude/projects", ".codex/sessions")]
    ours, theirs = [], []
    for _ in range(runs):
        prepare()
        ours.append(milliseconds(lambda: mux.run("search", words)))
        theirs.append(milliseconds(lambda: subprocess.call(rg, stdout=subprocess.DEVNULL)))
    our, their = statistics.median(ours), statistics.median(theirs)
    ratio = their / our
    row(label, f"{our:.1f}", f"{their:.0f}", f"{ratio:.1f}", verdict(ratio >= TIMES_AS_FAST))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("--conversations", type=int, default=5000)
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=11)
    args = parser.parse_args()

    isolate()
    with Session(Program(Rekindle, args.binary)) as session:
        mux = session.mux
        *_, last = transcripts.write(mux.home, args.conversations, args.megabytes * 1_000_000)
        os.sync()
        first_pass(session)

        def say_more() -> None:
            transcripts.append(last, last.prompt("one more pelican"), time.time())

        def begin_another() -> None:
            new = transcripts.Claude(last.author, mux.home, "/work/project0", time.time())
            transcripts.append(new, new.prompt("another pelican"), time.time())

        print()
        row("Search", "Rekindle, ms", "rg, ms", "Times as fast", f"Target: {TIMES_AS_FAST}")
        row("---", "--:", "--:", "--:", "---")
        for label, words in QUERIES.items():
            compare(session, label, words, args.runs, lambda: None)
        compare(session, "A word that was just said", "pelican", args.runs, say_more)
        compare(session, "The same in a new conversation", "pelican", args.runs, begin_another)
        restart = ("server", "restart")
        compare(session, "A new server's first", "pelican", args.runs, lambda: mux.run(*restart))


if __name__ == "__main__":
    main()
