// What has been chosen and typed for a request. It outlasts the card, as when its user looks at the
// terminal, and is never stored.
import { signal } from "@preact/signals";
import { call, Failure } from "../net/api";
import type { Params, QuestionAnswer } from "../protocol";
import { connection, unlessOver } from "./world";

export interface Attempt {
  /** By the question's index. */
  answers: Record<number, QuestionAnswer>;
  /** That of the request that those answers are for. */
  digest?: string | null;
  reason?: string;
  /** The field for the reason is open. */
  isExplaining?: boolean;
  isSending?: boolean;
  failure?: Failure;
  /** The connection that it was last sent on. */
  sentOn?: number;
  /** A reply was lost, so the agent may have this answer. */
  mayHaveArrived?: boolean;
}

/** By the pane, and then by the decision. */
const attempts = signal<Record<string, Record<string, Attempt>>>({});

export function attemptsIn(pane: string): Record<string, Attempt> {
  return attempts.value[pane] ?? {};
}

export function attemptAt(pane: string, decision: string): Attempt {
  return attemptsIn(pane)[decision] ?? { answers: {} };
}

export function amend(pane: string, decision: string, changes: Partial<Attempt>): void {
  const attempt = { ...attemptAt(pane, decision), ...changes };
  attempts.value = { ...attempts.value, [pane]: { ...attemptsIn(pane), [decision]: attempt } };
}

export function forget(pane: string, decision: string): void {
  const others = Object.entries(attemptsIn(pane)).filter(([id]) => id !== decision);
  attempts.value = { ...attempts.value, [pane]: Object.fromEntries(others) };
}

/** Options that were chosen for another wording of the request are dropped. Words stay. */
export function fittedTo(digest: string | null, attempt: Attempt): Attempt {
  if (attempt.digest === digest) return attempt;
  const words = Object.entries(attempt.answers).map(([at, { text }]) => [at, { text }] as const);
  return { ...attempt, digest, answers: Object.fromEntries(words) };
}

export function failureOf({ failure, sentOn = 0 }: Attempt): Failure | undefined {
  return unlessOver(failure, sentOn);
}

export function wordsOf({ answers, reason }: Attempt): string {
  return [...Object.values(answers).map((it) => it.text), reason].filter(Boolean).join("\n");
}

export type Reply = Omit<Params<"pane.answer">, "pane" | "decision">;

/** What the parts of a card need in order to answer. */
export interface Answering {
  attempt: Attempt;
  /** All of the request is here, and has been for long enough to be noticed. */
  isReady: boolean;
  change: (changes: Partial<Attempt>) => void;
  reply: (reply: Reply) => void;
}

/** It is never tried again unasked. */
export function send(pane: string, decision: string, reply: Reply): void {
  const { isSending, mayHaveArrived = false } = attemptAt(pane, decision);
  if (isSending) return;
  amend(pane, decision, { isSending: true, failure: undefined, sentOn: connection.peek() });
  call("pane.answer", { pane, decision, ...reply }).then(
    () => forget(pane, decision),
    (thrown: unknown) => {
      const failure = Failure.of(thrown);
      const outcome = { failure, mayHaveArrived: mayHaveArrived || failure.isLost };
      amend(pane, decision, { isSending: false, ...outcome });
    },
  );
}
