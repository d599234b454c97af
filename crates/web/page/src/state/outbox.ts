// Prompts on their way to the server's queue, or back from it. Each is stored with a key before it is
// first sent, and the server takes a key's prompt only once, so it can be sent until there is an answer.
import { signal } from "@preact/signals";
import { call, Failure } from "../net/api";
import { pause } from "../net/pause";
import type { Error as Problem, Queued } from "../protocol";
import { backToDraft } from "./drafts";
import { type Attached, dropUnnamed, newKey, upload } from "./files";
import { isDown } from "./world";

export interface Letter {
  key: string;
  pane: string;
  text: string;
  files?: Attached[];
  replace?: boolean;
  /** It goes ahead of a queue that a limit holds. */
  isUrgent?: boolean;
  /** It is certain that the server does not have it. */
  isUntried?: boolean;
  /** It is being taken back from the server, and this is then to become of it. */
  fate?: Fate;
  /** It stands for a prompt of which only the server has the whole text. */
  isExcerpt?: boolean;
  /** Why it was not sent, or not taken back. It stays until the user has dealt with it. */
  refusal?: Problem;
}

export type Fate = "edit" | "send" | "now" | "replace" | "discard";

/** Each has an entry of its own, so that two tabs lose none of each other's. */
const PREFIX = "prompt.";

const IN_DOUBT: Problem = {
  code: "unauthorized",
  message: "the pairing ended while this was on its way, so the agent may have it",
  hint: "take it back to find out",
};

export const outbox = signal(read());
/** The lanes in which a request is under way. */
const busy = new Set<string>();

addEventListener("storage", () => (outbox.value = read()));
dropUnnamed();

export function post(pane: string, text: string, replace = false, files: Attached[] = []): void {
  begin({ key: newKey(), pane, text, files, replace, isUntried: true });
}

export function discard({ key }: Pick<Letter, "key">): void {
  localStorage.removeItem(PREFIX + key);
  outbox.value = read();
  dropUnnamed();
}

/** Moves it to its pane's draft, with its files, and asks the server nothing. */
function giveBack(letter: Letter): void {
  backToDraft(letter.pane, letter.text, letter.files);
  discard(letter);
}

/** For when the pairing has ended. It is not sent after the next one, unless its user says so. */
export function setAside(letter: Letter): void {
  if (letter.isUntried) giveBack(letter);
  else save({ ...letter, refusal: IN_DOUBT });
}

/** One that may have arrived is the user's again only once the server has said so. */
export function takeBack({ key }: Letter): void {
  const letter = stored(key);
  if (letter?.isUntried) giveBack(letter);
  else if (letter) begin({ ...letter, fate: "edit", refusal: undefined });
}

export function takeFromQueue(pane: string, { key, text, attachments }: Queued, fate: Fate): void {
  begin({ pane, key, text, files: attachments, isExcerpt: true, fate });
}

/** For a new connection. */
export function sendAgain(): void {
  outbox.value = read();
  for (const letter of outbox.peek()) void work(laneOf(letter));
}

function begin(letter: Letter): void {
  save(letter);
  void work(laneOf(letter));
}

/** A pane's prompts are sent in order. Taking one back waits for none of them. */
function laneOf({ pane, key, fate }: Letter): string {
  return fate ? `${pane} ${key}` : pane;
}

async function work(lane: string): Promise<void> {
  if (busy.has(lane)) return;
  busy.add(lane);
  const next = () => read().find((it) => laneOf(it) === lane && !it.refusal);
  // What is not tried during an outage can be taken back at once. The next connection sends it.
  for (let letter = next(), failures = 0; letter && !isDown.peek(); letter = next()) {
    try {
      await (letter.fate ? fetchBack(letter) : send(letter));
    } catch (thrown) {
      const { code, message, hint, remedy, advice, isLost } = Failure.of(thrown);
      const refusal = { code, message, hint, remedy, advice };
      if (isLost) await pause(failures++);
      else if (!isCurrent(letter)) continue;
      else if (code === "unauthorized") setAside(stored(letter.key) ?? letter);
      else save({ ...letter, refusal });
    }
  }
  busy.delete(lane);
}

async function send(letter: Letter): Promise<void> {
  const { pane, key, text, replace, files = [] } = letter;
  for (const file of files) await upload(pane, file, () => isCurrent(letter));
  if (!isCurrent(letter)) return;
  save({ ...letter, isUntried: false });
  const attachments = files.map((it) => it.id);
  await call(letter.isUrgent ? "pane.prompt" : "pane.queue", {
    pane,
    key,
    text,
    replace,
    attachments,
  });
  if (isCurrent(letter)) discard(letter);
}

async function fetchBack(letter: Letter): Promise<void> {
  const { pane, key, fate } = letter;
  const { text, attachments } = await call("pane.unqueue", { pane, key }).catch(
    (thrown: unknown) => {
      const isGone = ["unknown_prompt", "unknown_pane"].includes(Failure.of(thrown).code);
      if (isGone && !letter.isExcerpt) return { text: letter.text, attachments: letter.files };
      throw thrown;
    },
  );
  if (!isCurrent(letter)) return;
  if (fate === "edit") backToDraft(pane, text, attachments);
  else if (fate === "now")
    begin({ key: newKey(), pane, text, files: attachments ?? [], isUrgent: true, isUntried: true });
  else if (fate !== "discard") post(pane, text, fate === "replace", attachments);
  discard(letter);
}

/** The user, or another tab, may have dealt with it while a request was under way. */
function isCurrent({ key, fate }: Letter): boolean {
  const now = stored(key);
  return now !== undefined && now.fate === fate;
}

function save(letter: Letter): void {
  localStorage.setItem(PREFIX + letter.key, JSON.stringify(letter));
  outbox.value = read();
}

function stored(key: string): Letter | undefined {
  return read().find((it) => it.key === key);
}

/** Oldest first. */
function read(): Letter[] {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  return names.sort().map((name) => JSON.parse(localStorage.getItem(name) ?? "") as Letter);
}
