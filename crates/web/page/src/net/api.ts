// Requests, and the token that they carry.
import { batch, effect, type Signal, signal } from "@preact/signals";
import type { Code, Error as Problem, Method, Params, Remedy, Result } from "../protocol";

// Not a cookie: that would also go to every other port of the same host.
export const token = stored("token");
/** The token that the server last refused. With it, the page can ask why. */
export const formerToken = stored("former-token");

/** Every tab has the same value. */
function stored(name: string): Signal<string | null> {
  const value = signal(localStorage.getItem(name));
  effect(() => {
    if (value.value === null) localStorage.removeItem(name);
    else localStorage.setItem(name, value.value);
  });
  addEventListener("storage", () => (value.value = localStorage.getItem(name)));
  return value;
}

/** Ends the pairing, unless this tab or another has a newer token by now. */
export function retire(refused: string | null): void {
  if (refused === null || (localStorage.getItem("token") ?? refused) !== refused) return;
  batch(() => {
    formerToken.value = refused;
    token.value = null;
  });
}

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

let unanswered = new AbortController();

/** For a new connection. A request from before it may never be answered, so it counts as lost. */
export function abandonRequests(): void {
  unanswered.abort();
  unanswered = new AbortController();
}

/** With no `signal` of its own, it lasts until the next connection. */
export async function request<T>(
  verb: string,
  path: string,
  body?: unknown,
  signal = unanswered.signal,
): Promise<T> {
  const sent = token.peek();
  try {
    return await requestAs<T>(sent, verb, path, body, signal);
  } catch (thrown) {
    if (Failure.of(thrown).code === "unauthorized") retire(sent);
    throw thrown;
  }
}

/** For where a refusal does not mean that this device's pairing has ended. */
export async function requestAs<T>(
  bearer: string | null,
  verb: string,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<T> {
  const headers = { "content-type": "application/json", authorization: `Bearer ${bearer ?? ""}` };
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
  throw new Failure(outcome.error);
}

export function call<M extends Method>(
  method: M,
  params: Params<M>,
  signal?: AbortSignal,
): Promise<Result<M>> {
  return request("POST", `call/${method}`, params, signal);
}
