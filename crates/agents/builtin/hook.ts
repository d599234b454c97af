// Runs `rekindle hook`, one event after another, and swallows every failure.

import { execFile, spawn, spawnSync } from "node:child_process";
import { existsSync as exists } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** A hook that has not recorded its event by then is killed, to let the next one through. */
const HOOK_TIMEOUT_MS = 10_000;
/** Events beyond this backlog are dropped. */
const MAX_QUEUED = 100;

const state = process.env.REKINDLE_PANE_STATE;
const program = state && join(state, "bin", "rekindle");
const noteFile = state && join(state, "panes", process.env.REKINDLE_PANE ?? "", "note.txt");

export interface Answer {
  /** `allow`, `always`, `deny`, or the options that `answers` has. */
  choice: string;
  reason?: string;
  /** One for each question. */
  answers?: { options: string[]; text: string | null }[];
}

/** For a hook that stays behind to wait for a remote answer. */
export interface Waiter {
  signal: AbortSignal;
  onAnswer(answer: Answer): void;
}

/** Resolves once the event is recorded. Never rejects. */
export type Report = (event: string, payload: object, waiter?: Waiter) => Promise<void>;

// Pi evaluates this module again for each conversation, and the order must hold across them.
const shared = globalThis as {
  rekindleHooks?: { last: Promise<void>; length: number };
  rekindleEnding?: { wasSignalled: boolean };
};
const queue = (shared.rekindleHooks ??= { last: Promise.resolve(), length: 0 });

/** Returns nothing outside a Rekindle pane. */
export function reporter(agent: string): Report | undefined {
  if (!program) return undefined;
  return (event, payload, waiter) => {
    if (queue.length >= MAX_QUEUED) return Promise.resolve();
    queue.length++;
    queue.last = queue.last
      .then(() => run(program, ["hook", agent, event], payload, waiter))
      .catch(ignore)
      .finally(() => queue.length--);
    return queue.last;
  };
}

/**
 * Takes what the model is to be told with this prompt, such as that a turn has been undone. No hook
 * runs unless there is such a note. Never rejects.
 */
export async function takeNote(
  agent: string,
  prompt: string | undefined,
  timeout = HOOK_TIMEOUT_MS,
): Promise<string | undefined> {
  if (!program || !noteFile || !exists(noteFile)) return undefined;
  const printed = new Promise<string>((resolve) => {
    const args = ["hook", agent, "NoteWanted"];
    const child = execFile(program, args, { timeout }, (_, output) => resolve(output));
    child.stdin?.on("error", ignore).end(JSON.stringify({ prompt }));
  });
  const note = (await printed.catch(() => "")).trim();
  return note === "" ? undefined : note;
}

/**
 * Reports a quit if the process exits with 0 and no signal came first. Both agents leave in good
 * order on a signal too, and what they tell a plugin then is the same as for a quit.
 */
export function reportQuit(agent: string, isAsked: () => boolean): void {
  if (!program || shared.rekindleEnding) return;
  const ending = (shared.rekindleEnding = { wasSignalled: false } as { wasSignalled: boolean });
  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"] as const) {
    process.prependOnceListener(signal, () => {
      ending.wasSignalled = true;
      // Listening must not keep a signal from ending an agent that does not handle it.
      if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
    });
  }
  onceAtExit((status) => {
    if (status !== 0 || ending.wasSignalled || !isAsked()) return;
    const options = { input: "{}", stdio: "pipe", timeout: HOOK_TIMEOUT_MS } as const;
    spawnSync(program, ["hook", agent, "SessionEnd"], options);
  });
}

/** An agent that is built with Bun 1.3 may exit with no event, so the call is watched there too. */
function onceAtExit(listener: (status: number) => void): void {
  process.once("exit", listener);
  if (!process.versions.bun) return;
  const exit = process.exit.bind(process);
  process.exit = (status) => {
    process.off("exit", listener);
    listener(Number(status ?? process.exitCode ?? 0));
    return exit(status);
  };
}

export function ignore(): void {
  // There is nowhere to complain: the terminal belongs to the agent.
}

function run(program: string, args: string[], payload: object, waiter?: Waiter): Promise<void> {
  return new Promise((resolve) => {
    const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      resolve();
    }, HOOK_TIMEOUT_MS);
    const recorded = () => {
      clearTimeout(timer);
      resolve();
    };
    child.on("error", recorded).on("exit", recorded);
    child.stdin.on("error", ignore).end(JSON.stringify(payload));

    const lines = createInterface(child.stdout).on("error", ignore);
    if (!waiter) return;
    lines.once("line", () => {
      recorded();
      if (waiter.signal.aborted) child.kill();
      else waiter.signal.addEventListener("abort", () => child.kill());
    });
    lines.on("line", (line) => {
      const answer = answerIn(line);
      if (answer && !waiter.signal.aborted) waiter.onAnswer(answer);
    });
  });
}

function answerIn(line: string): Answer | undefined {
  try {
    const answer = JSON.parse(line) as Partial<Answer>;
    return typeof answer.choice === "string" ? (answer as Answer) : undefined;
  } catch {
    return undefined;
  }
}
