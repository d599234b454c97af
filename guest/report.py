"""Tells of each fault as it comes, and sums them up."""

import statistics
import textwrap
import time
from collections import Counter, defaultdict

from .ledger import Ledger, Pane, Turn


class Report:
    def __init__(self, ledger: Ledger, seed: int) -> None:
        self.ledger = ledger
        self.seed = seed
        self.kvm = False
        self.began = time.monotonic()
        self.faults: Counter[str] = Counter()
        self.losses: defaultdict[Turn, set[str]] = defaultdict(set)
        self.panes_not_back = 0
        self.problems = 0
        self.stages: defaultdict[str, list[float]] = defaultdict(list)

    @property
    def failed(self) -> bool:
        return bool(self.losses or self.panes_not_back or self.problems)

    def begin(self, fault: str, detail: str = "") -> None:
        elapsed = time.monotonic() - self.began
        print(f"{elapsed:5.0f} s  {fault}{detail and f' ({detail})'}", flush=True)

    def struck(self, fault: str) -> None:
        self.faults[fault] += 1

    def reached(self, stage: str, uptime: float) -> None:
        self.stages[stage].append(uptime)

    def lost(self, turn: Turn, place: str, detail: str) -> None:
        # A loss stays one after every later fault, and is told of only the first time.
        if place not in self.losses[turn]:
            self.losses[turn].add(place)
            tell(f"LOST {detail}")

    def not_back(self, pane: Pane, why: str) -> None:
        self.panes_not_back += 1
        tell(f"NOT BACK {pane.agent} {pane.id}: {why}")

    def problem(self, what: str) -> None:
        self.problems += 1
        tell(f"WRONG {what}")

    def summary(self) -> str:
        rows = {
            "Seed": self.seed,
            "KVM": "used" if self.kvm else "not used: software emulation",
            "Faults": self.faults.total(),
            **{f"  {fault}": count for fault, count in sorted(self.faults.items())},
            "Turns announced": sum(len(it.announced) for it in self.ledger.conversations),
            "Turns lost": len(self.losses),
            "Panes that did not come back": self.panes_not_back,
            "Anything else wrong": self.problems,
            **{f"From power on until {stage}": spread(it) for stage, it in self.stages.items()},
            "The whole run": f"{time.monotonic() - self.began:.0f} s",
        }
        width = max(map(len, rows))
        return "".join(f"\n{name:{width}}  {value}" for name, value in rows.items())


def tell(text: str) -> None:
    print(textwrap.indent(text.rstrip(), " " * 9), flush=True)


def spread(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"
