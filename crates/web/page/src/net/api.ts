// Requests, and the token that they carry.
import { effect, signal } from "@preact/signals";
import type { Code, Error as Problem, Method, Params, Remedy, Result } from "../protocol";

// Not a cookie: that would also go to every other port of the same host.
export const token = signal(localStorage.getItem("token"));

effect(() => {
  if (token.value === null) localStorage.clear();
  else localStorage.setItem("token", token.value);
});

addEventListener("storage", () => (token.value = localStorage.getItem("token")));

export class Failure extends Error {
  readonly code: Code;
  readonly hint: string;
  readonly remedy: Remedy | null | undefined;
  readonly advice: string | undefined;

  constructor({ code, message, hint, remedy, advice }: Problem) {
    super(message);
    this.code = code;
    this.hint = hint;
    this.remedy = remedy;
    this.advice = advice;
  }

  static of(thrown: unknown): Failure {
    if (thrown instanceof Failure) return thrown;
    const message = thrown instanceof Error ? thrown.message : String(thrown);
    return new Failure({ code: "failed", message, hint: "" });
  }

  /** The request may or may not have arrived. */
  get isLost(): boolean {
    return this.code === "server_lost";
  }
}

const LOST: Problem = {
  code: "server_lost",
  message: "Rekindle cannot be reached",
  hint: "try again when it is back",
};

export async function request<T>(
  verb: string,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<T> {
  const sent = token.peek();
  const headers = { "content-type": "application/json", authorization: `Bearer ${sent ?? ""}` };
  const outcome = await fetch(`/api/${path}`, {
    method: verb,
    headers,
    body: JSON.stringify(body),
    signal,
  })
    .then((response) => response.json() as Promise<{ result: T } | { error: Problem }>)
    // A proxy answers with a page of its own while the server is away.
    .catch(() => ({ error: LOST }));
  if ("result" in outcome) return outcome.result;
  if (outcome.error.code === "unauthorized" && path !== "pair" && token.peek() === sent)
    token.value = null;
  throw new Failure(outcome.error);
}

export function call<M extends Method>(
  method: M,
  params: Params<M>,
  signal?: AbortSignal,
): Promise<Result<M>> {
  return request("POST", `call/${method}`, params, signal);
}
