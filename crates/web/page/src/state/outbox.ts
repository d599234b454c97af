// Prompts on their way to the server's queue. Each is stored with a key before it is first sent, and
// the server takes a key's prompt only once, so it can be sent until there is an answer.
import { signal } from "@preact/signals";
import { call, Failure } from "../net/api";
import { pause } from "../net/pause";
import type { Error as Problem } from "../protocol";

export interface Letter {
  key: string;
  pane: string;
  text: string;
  replace?: boolean;
  /** Why it was not sent. It stays until the user has dealt with it. */
  refusal?: Problem;
}

/** Each has an entry of its own, so that two tabs lose none of each other's. */
const PREFIX = "prompt.";

export const outbox = signal(read());
/** The panes that are being sent to. */
const busy = new Set<string>();
let connection = new AbortController();

addEventListener("storage", () => (outbox.value = read()));

export function post(pane: string, text: string, replace = false): void {
  const key = `${Date.now()}-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
  save({ key, pane, text, replace });
  void sendAllTo(pane);
}

export function discard({ key }: Letter): void {
  localStorage.removeItem(PREFIX + key);
  outbox.value = read();
}

/** For a new connection. A request on the old one may never be answered. */
export function sendAgain(): void {
  connection.abort();
  connection = new AbortController();
  outbox.value = read();
  for (const { pane } of outbox.peek()) void sendAllTo(pane);
}

async function sendAllTo(pane: string): Promise<void> {
  if (busy.has(pane)) return;
  busy.add(pane);
  const next = () => read().find((it) => it.pane === pane && !it.refusal);
  for (let letter = next(), failures = 0; letter; letter = next()) {
    try {
      await call("pane.queue", letter, connection.signal);
      discard(letter);
    } catch (thrown) {
      const { code, message, hint, remedy, advice, isLost } = Failure.of(thrown);
      if (isLost) await pause(failures++);
      else if (code === "unauthorized") discard(letter);
      else save({ ...letter, refusal: { code, message, hint, remedy, advice } });
    }
  }
  busy.delete(pane);
}

function save(letter: Letter): void {
  localStorage.setItem(PREFIX + letter.key, JSON.stringify(letter));
  outbox.value = read();
}

/** Oldest first. */
function read(): Letter[] {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  return names.sort().map((name) => JSON.parse(localStorage.getItem(name) ?? "") as Letter);
}
