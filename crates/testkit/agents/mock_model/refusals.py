"""How each provider turns a request away for a while, and for how long that holds."""

import math
import time
from dataclasses import dataclass, field

from .script import Json, Step

REFUSING = ("throttle", "overload", "limit")
# What a provider that throttles asks for, however long it will go on.
LONGEST_RETRY_AFTER = 8


@dataclass(frozen=True)
class Refusal:
    status: int
    body: Json
    headers: Json = field(default_factory=dict)


class Accounts:
    """Each address is an account. A refusal holds for all its requests, whatever they ask."""

    def __init__(self) -> None:
        self.begun: set[tuple[str, str, str]] = set()
        self.refused: dict[str, tuple[str, int]] = {}

    def refusal(self, route: str, step: Step) -> Refusal | None:
        """A directive begins its refusal only once, so a retry that repeats it gets through."""
        if step.verb in REFUSING and (route, step.verb, step.arg) not in self.begun:
            self.begun.add((route, step.verb, step.arg))
            self.refused[route] = step.verb, int(time.time()) + int(step.arg.split()[0])
        verb, reset = self.refused.get(route, ("", 0))
        left = math.ceil(reset - time.time())
        if left <= 0:
            return None
        if route.endswith("/messages"):
            return anthropic(verb, reset, left)
        if route.endswith("Content"):
            return google(verb, left)
        return openai(verb, reset, left)


def anthropic(verb: str, reset: int, left: int) -> Refusal:
    def body(kind: str, message: str) -> Json:
        return {"type": "error", "error": {"type": kind, "message": message}}

    if verb == "overload":
        return Refusal(529, body("overloaded_error", "Overloaded"), {"x-should-retry": "true"})
    message = "This request would exceed your account's rate limit. Please try again later."
    if verb == "throttle":
        headers: Json = {"retry-after": min(left, LONGEST_RETRY_AFTER), "x-should-retry": "true"}
        return Refusal(429, body("rate_limit_error", message), headers)
    window, claim = ("5h", "five_hour") if left <= 5 * 3600 else ("7d", "seven_day")
    unified = {
        "status": "rejected",
        "reset": reset,
        "representative-claim": claim,
        "overage-status": "rejected",
        f"{window}-status": "rejected",
        f"{window}-reset": reset,
        f"{window}-utilization": 1.0,
    }
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in unified.items()}
    return Refusal(429, body("rate_limit_error", message), headers | {"retry-after": left})


def openai(verb: str, reset: int, left: int) -> Refusal:
    if verb == "overload":
        message = "Our servers are currently overloaded. Please try again later."
        error: Json = {"type": "server_error", "code": "server_is_overloaded", "message": message}
        return Refusal(503, {"error": error})
    if verb == "throttle":
        pause = min(left, LONGEST_RETRY_AFTER)
        message = f"Rate limit reached on tokens per min (TPM). Please try again in {pause}s."
        error = {"type": "tokens", "code": "rate_limit_exceeded", "message": message}
        return Refusal(429, {"error": error}, {"retry-after": pause})
    error = {
        "type": "usage_limit_reached",
        "message": "The usage limit has been reached",
        "plan_type": "plus",
        "resets_at": reset,
        "resets_in_seconds": left,
    }
    window = {"used-percent": 100, "window-minutes": 300, "reset-at": reset}
    headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
    return Refusal(429, {"error": error}, headers | {"retry-after": left})


def google(verb: str, left: int) -> Refusal:
    if verb == "overload":
        message = "The model is overloaded. Please try again later."
        return Refusal(503, {"error": {"code": 503, "message": message, "status": "UNAVAILABLE"}})
    pause = min(left, LONGEST_RETRY_AFTER) if verb == "throttle" else left
    message = f"You exceeded your current quota. Please retry in {pause}s."
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{pause}s"}]
    error = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Refusal(429, {"error": error})
