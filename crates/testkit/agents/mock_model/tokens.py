"""What the model says that a request has used, in each dialect."""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass
from typing import Any

REQUESTS = itertools.count()
HOUR, WEEK = 3600, 7 * 24 * 3600


@dataclass(frozen=True)
class Tokens:
    """`input` includes `cached`, and `output` includes `reasoning`."""

    input: int = 120
    cached: int = 0
    output: int = 12
    reasoning: int = 0

    @classmethod
    def of_next_request(cls) -> Tokens:
        """The counts differ, so that a sum shows a request that is missed or counted twice."""
        n = next(REQUESTS) % 100
        return cls(input=20_000 + 101 * n, cached=4000 + 13 * n, output=40 + n, reasoning=1 + n % 7)

    def for_chat(self) -> dict[str, Any]:
        return {
            "prompt_tokens": self.input,
            "prompt_tokens_details": {"cached_tokens": self.cached},
            "completion_tokens": self.output,
            "completion_tokens_details": {"reasoning_tokens": self.reasoning},
            "total_tokens": self.input + self.output,
        }

    def for_responses(self) -> dict[str, Any]:
        return {
            "input_tokens": self.input,
            "input_tokens_details": {"cached_tokens": self.cached},
            "output_tokens": self.output,
            "output_tokens_details": {"reasoning_tokens": self.reasoning},
            "total_tokens": self.input + self.output,
        }

    def for_messages(self) -> dict[str, Any]:
        written = (self.input - self.cached) // 3
        return {
            "input_tokens": self.input - self.cached - written,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": self.cached,
            "output_tokens": self.output,
        }

    def for_gemini(self) -> dict[str, Any]:
        return {
            "promptTokenCount": self.input,
            "cachedContentTokenCount": self.cached,
            "candidatesTokenCount": self.output - self.reasoning,
            "thoughtsTokenCount": self.reasoning,
            "totalTokenCount": self.input + self.output,
        }


def quota_headers() -> dict[str, int]:
    """How much of its plan the account has used, as Codex is told with each reply."""
    hour = int(time.time()) // HOUR * HOUR
    headers = {}
    for name, percent, seconds in [("primary", 25, 5 * HOUR), ("secondary", 40, WEEK)]:
        headers[f"x-codex-{name}-used-percent"] = percent
        headers[f"x-codex-{name}-window-minutes"] = seconds // 60
        headers[f"x-codex-{name}-reset-at"] = hour + seconds
    return headers
