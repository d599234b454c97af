"""Loopback stand-in for the model APIs that the agents speak, one module each.

    python3 -m mock_model [--port N] [--log requests.jsonl]

Prints the port it listens on. The newest user message scripts the reply:

    @say TEXT        answer TEXT (a prompt with no directive gets "mock reply")
    @think TEXT      a reasoning block, then TEXT
    @run COMMAND     a shell tool call that asks for approval
    @tool NAME JSON  a call to any tool; NAME may be NAMESPACE.NAME (Responses)
    @patch FILE      create FILE with the agent's file editing tool
    @ask QUESTION    ask the user, with the options Red and Blue. After " | " comes a second
                     question (Small, Large), and then a third (Cat, Dog). One that ends in
                     "(several)" takes several options, by the fields of `tools.several`
                     or by the call in `tools.ask_several`
    @task PROMPT     hand PROMPT, which may hold a directive, to a subagent
    @code SCRIPT     a Codex code-mode call running SCRIPT (JavaScript)
    @slow SECONDS    stream one line every half second
    @gate FIFO       answer with what is written to FIFO, once something is
    @error STATUS    fail with that HTTP status
    @throttle SECONDS, @overload SECONDS, @limit SECONDS
                     refuse every turn at this address for so long, as its provider does: with a
                     plain 429, as overloaded, or with a usage limit that says when it resets.
                     The same text does so only once. `DELETE /limits` ends them all

An address may start with an agent's name, as in /NAME/v1. The `[tools]` table of that agent's
`mock.toml` then gives its call for each directive, in which `{arg}` is the directive's text.
Its `model.latency_seconds` delays each reply, for an agent whose turns only its screen shows.
For an agent that reads its calls out of the reply, `model.has_tools` is false and each has a `text`.

Each request in the log has the `tokens` that its reply reports. A reply that is an error reports none.

A directive runs to the end of its line. A tool result is answered with
"tool finished", so every scripted turn ends.

`%` may stand for `@`, which agents also take for a file mention: Gemini CLI
turns `@say` into `@essay.txt` if the project has such a file, and OpenCode
reads `/run` into a subagent's prompt unless it is written `@task %run ...`.
"""
