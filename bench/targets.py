"""The targets, and the table that holds a run against them."""

from collections.abc import Iterator
from dataclasses import dataclass

# By program, then by figure.
Results = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Target:
    """Rekindle's figure is at most `limit` times the reference's, or with none, `limit`."""

    label: str
    figure: str
    limit: float | None
    program: str | None = "tmux"
    reference: str | None = None


def drains(kind: str, label: str) -> list[Target]:
    modes = ("attached", "detached")
    return [Target(f"Drain {label}, {mode}, s", f"{kind}, {mode}", 0.7) for mode in modes]


def growth(label: str, figure: str, large: str, small: str) -> Target:
    return Target(label, f"{figure}, {large}", 1.3, "rekindle", f"{figure}, {small}")


def peak(label: str, figure: str) -> Target:
    return Target(f"Peak of any process for {label}, MiB", figure, 64, None)


TARGETS = [
    Target("Drain a log, attached, s", "log, attached", 1.1, "bare"),
    Target("Drain a log, detached, s", "log, detached", 1.2, "bare", "log, attached"),
    *drains("agents", "agents' recordings"),
    *drains("colour", "dense colour"),
    *drains("cjk", "CJK"),
    Target("Key to echo, median, ms", "echo, p50", 0.9),
    Target("The same beside a hidden flood, p99", "echo, hidden flood, p99", 1.5),
    Target("The same beside a visible flood, p99", "echo, visible flood, p99", 0.7),
    Target("Memory of 50 idle panes, MiB", "memory", 25, None),
    Target("The same with 10,000 lines in each", "memory, full", 0.1),
    Target("CPU of 50 idle panes, % of a core", "idle", 0.1, None),
    Target("The same among 3,000 other processes", "idle in a crowd", 0.1, None),
    Target("Files written meanwhile", "files written", 0, None),
    Target("CPU of 30 hidden spinners, % of a core", "spinners", 1),
    Target("The same for agents that report no status", "spinners, unreported", 1),
    Target("Memory of those 30 agents, with their launchers, MiB", "memory, agents", None),
    Target("List 50 panes, ms", "list", 1),
    Target("Start to first frame, ms", "first frame", 1),
    Target("A hook, ms", "hook", 3, "rekindle", "cat"),
    Target("Restart the server with 100 agents, ms", "restart", 1, "tmux", "20 windows"),
    Target("Restore 100 agents, ms", "restore", 3, "tmux", "100 windows"),
    growth("Open 500 panes, ms each", "open", "500", "50"),
    growth("List 500 panes, ms each", "list", "500", "50"),
    growth("Restart with 500 panes, ms each", "restart", "500", "50"),
    growth("Memory of 500 panes, MiB each", "memory", "500", "50"),
    growth("Fill 100,000 lines of history, ms per 10,000", "fill", "10x", "1x"),
    growth("Read its last 500 lines, ms", "page", "10x", "1x"),
    growth("Memory with that history, MiB a pane", "memory", "10x", "1x"),
    peak("1 GB with no newline", "no newline"),
    peak("a title of 1 GB", "endless command"),
    peak("a control sequence of 1 GB", "endless sequence"),
    peak("100 MB of random bytes", "random bytes"),
    peak("100 MB of marks on one letter", "endless marks"),
    peak("200,000 different links", "new links"),
    peak("5 million different colours", "new colours"),
    peak("a request of 1 GB", "endless request"),
]


def shown(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def verdict(target: Target, results: Results) -> list[str]:
    ours, name = results["rekindle"][target.figure], target.reference or target.figure
    if target.limit is None:
        return ["", "", ""]
    if target.program is None:
        return ["", f"{target.limit}", "met" if ours <= target.limit else "**missed**"]
    theirs = results.get(target.program, {}).get(name)
    if theirs is None:
        return ["", "", ""]
    against = f"{name} ({shown(theirs)})" if target.reference else ""
    against = against if target.program == "rekindle" else f"{target.program} {against}".strip()
    is_met = ours <= target.limit * theirs
    return [
        f"{ours / theirs:.2f}",
        f"{target.limit} × {against}",
        "met" if is_met else "**missed**",
    ]


def table(results: Results) -> Iterator[str]:
    def row(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    yield row(["", *results, "Ratio", "Target", ""])
    yield row(["---", *["--:"] * (len(results) + 1), "---", "---"])
    for target in TARGETS:
        if target.figure in results.get("rekindle", {}):
            figures = [shown(figures.get(target.figure)) for figures in results.values()]
            yield row([target.label, *figures, *verdict(target, results)])
