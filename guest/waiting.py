"""Waits for conditions."""

import time
from collections.abc import Callable
from typing import TypeVar

from .errors import GuestError

T = TypeVar("T")

# Under emulation on a busy host, a boot alone may take minutes.
PATIENCE_SECONDS = 600


def until(what: str, probe: Callable[[], T | None], pause: float = 0.5) -> T:
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise GuestError(f"waited {PATIENCE_SECONDS} s in vain for {what}")
        time.sleep(pause)
    return value
