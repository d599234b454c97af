"""Each measure yields named figures for one program. Less is better in all of them."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from inputs import Inputs

Figures = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Plan:
    megabytes: int
    keys: int
    idle_seconds: float
    inputs: Inputs


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)
