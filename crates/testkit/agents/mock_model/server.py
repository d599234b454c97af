"""The HTTP server, which picks a dialect by the request's path."""

import argparse
import json
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from . import chat, gemini, messages, responses, scenes
from .refusals import REFUSING, Accounts
from .script import Json, Step, settings_of
from .tokens import Tokens, quota_headers


class Handler(BaseHTTPRequestHandler):
    log_path: Path | None = None
    accounts = Accounts()

    def do_GET(self) -> None:
        self.record({})
        if self.path.partition("?")[0].endswith("/models"):
            self.reply(200, {"object": "list", "data": [{"id": "mock", "object": "model"}]})
        else:
            self.fail(404)

    def do_DELETE(self) -> None:
        self.accounts.refused.clear()
        self.reply(200, {})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        tokens = Tokens.of_next_request()
        self.record(request, tokens=asdict(tokens))
        route = self.path.partition("?")[0]
        settings = settings_of(route)
        model, tools = settings.get("model", {}), settings.get("tools", {})
        time.sleep(model.get("latency_seconds", 0))

        def with_tools(step: Step) -> Step:
            step = scenes.next_step(request) or step
            if text := tools.get(step.verb, {}).get("text"):
                return Step("say", text.replace("{arg}", step.arg), tokens=tokens)
            return replace(step, tools=tools, tokens=tokens)

        if route.endswith("/messages/count_tokens"):
            self.reply(200, {"input_tokens": Tokens().input})
        elif route.endswith("/messages"):
            step = with_tools(messages.next_step(request))
            if request.get("stream") or step.verb in ("error", *REFUSING):
                self.play(step, messages.events(request, step))
            else:
                self.reply(200, messages.whole(request, step))
        elif route.endswith("/responses"):
            step = with_tools(responses.next_step(request))
            self.play(step, responses.events(request, step))
        elif route.endswith("/chat/completions"):
            step = with_tools(chat.next_step(request, model.get("has_tools", True)))
            if request.get("stream") or step.verb in ("error", *REFUSING):
                self.play(step, chat.events(request, step), trailer=b"data: [DONE]\n\n")
            else:
                self.reply(200, chat.whole(request, step))
        elif route.endswith(":countTokens"):
            self.reply(200, {"totalTokens": Tokens().input})
        elif route.endswith(":generateContent"):
            self.reply(200, gemini.whole(with_tools(gemini.next_step(request))))
        elif route.endswith(":streamGenerateContent"):
            step = with_tools(gemini.next_step(request))
            self.play(step, gemini.events(request, step))
        else:
            self.fail(404)

    def play(self, step: Step, events: Iterator[Json], trailer: bytes = b"") -> None:
        if step.verb == "error":
            self.fail(int(step.arg))
            return
        if refusal := self.accounts.refusal(self.path.partition("?")[0], step):
            self.reply(refusal.status, refusal.body, refusal.headers)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        for header, value in quota_headers().items():
            self.send_header(header, str(value))
        self.end_headers()
        try:
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            self.wfile.write(trailer)
        except ConnectionError:
            pass  # the turn was interrupted

    def fail(self, status: int) -> None:
        kind = "api_error" if status >= 500 else "invalid_request_error"
        self.reply(status, {"type": "error", "error": {"type": kind, "message": "mock failure"}})

    def reply(self, status: int, body: Json, headers: Json | None = None) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def record(self, request: Json, **more: Json) -> None:
        if self.log_path:
            with self.log_path.open("a") as log:
                has_tools = settings_of(self.path).get("model", {}).get("has_tools", True)
                entry = {"time": time.time(), "path": self.path, "has_tools": has_tools}
                log.write(json.dumps(entry | more | {"body": request}) + "\n")

    def log_message(self, format: str, *args: Any) -> None:
        """Keep stderr quiet."""


def main() -> None:
    parser = argparse.ArgumentParser("mock_model", description="Scriptable mock model server.")
    parser.add_argument("--port", type=int, default=0, help="0 picks a free port")
    parser.add_argument("--log", type=Path, help="append every request to this JSONL file")
    args = parser.parse_args()
    Handler.log_path = args.log
    with ThreadingHTTPServer(("127.0.0.1", args.port), Handler) as server:
        print(server.server_address[1], flush=True)
        server.serve_forever()
